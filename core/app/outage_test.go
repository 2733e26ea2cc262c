package app_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// Each tool is called with the store going down at its first key, then its second, and so on until the call gets through.
func TestAStoreThatFailsGives503(t *testing.T) {
	items := &tapped{Items: env.SQLite(t)}
	key := open(app.Config{Items: items}).key(t, pro).Key
	// The day's first call also notes the key's use, which may fail unseen.
	result[any](t, open(app.Config{Items: items}).post("/v1/boards", key, ""))
	for _, call := range samples(t, "ops", "text") {
		for healthy := 0; ; healthy++ {
			seen := 0
			items.listen(func(store.Key) error {
				if seen++; seen > healthy {
					return errOutage
				}
				return nil
			})
			// A new process each time, so that no cache hides a request.
			var log strings.Builder
			reply := open(app.Config{Items: items, Log: slog.New(slog.NewTextHandler(&log, nil))}).post("/v1/"+call.tool, key,
				call.arguments)
			// The charge comes after the work, whose result must not be lost for it.
			onlyTheCharge := seen == healthy+1 && strings.Contains(log.String(), "request not charged")
			if seen <= healthy || onlyTheCharge {
				result[any](t, reply)
				break
			}
			shown := reply.Body.String()
			if reply.Code != http.StatusServiceUnavailable || strings.Contains(shown, errOutage.Error()) ||
				!strings.Contains(log.String(), errOutage.Error()) {
				t.Errorf("%s, failing at key %d: %d %.300s\nlog: %s", call.tool, healthy+1, reply.Code, shown, &log)
			}
		}
	}
}
