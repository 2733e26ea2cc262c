package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/scripts/test/env"
)

// BenchmarkQuietWatch is the hot path without its socket: 200 tasks, a tenth of them stalled and in cooldown.
func BenchmarkQuietWatch(b *testing.B) {
	config := app.Config{Items: env.SQLite(b)}
	config.Accounts.ProLimit = new(1 << 30)
	s := open(config)
	key, body := s.key(b, pro).Key, `{"tasks":`+board(200, 10, "in_progress")+`}`
	b.ReportAllocs()
	for b.Loop() {
		if reply := s.post("/v1/watch", key, body); reply.Code != http.StatusOK {
			b.Fatal(reply.Body)
		}
	}
}

// BenchmarkFanOut is a board's first call, which nudges 20 agents at 20 URLs.
func BenchmarkFanOut(b *testing.B) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	var tasks, webhooks []string
	for i := range 20 {
		tasks = append(tasks, fmt.Sprintf(`{"id":"T-%d","title":"Move the importer","assignee":"agent-%[1]d","idle_minutes":120}`, i))
		webhooks = append(webhooks, fmt.Sprintf(`"agent-%d":"%s/%[1]d"`, i, receiver.URL))
	}
	s := open(app.Config{Items: env.SQLite(b), AllowLocalURLs: true})
	arguments, key := `"tasks":[`+strings.Join(tasks, ",")+`],"webhooks":{`+strings.Join(webhooks, ",")+`}`, ""
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%500 == 0 { // An account has room for only so many boards.
			key = s.key(b, pro).Key
		}
		reply := s.post("/v1/watch", key, fmt.Sprintf(`{"board":"%d",%s}`, i, arguments))
		if strings.Count(reply.Body.String(), `"delivered"`) != 20 {
			b.Fatal(reply.Body)
		}
	}
}
