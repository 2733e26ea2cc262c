package app_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/scripts/test/env"
)

func TestOpenAPIDescribesWhatIsServed(t *testing.T) {
	s := open(app.Config{Items: env.SQLite(t)})
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	document := result[struct {
		Paths      map[string]map[string]any `json:"paths"`
		Components map[string]map[string]any `json:"components"`
	}](t, reply)
	for _, reference := range regexp.MustCompile(`"#/components/(\w+)/(\w+)"`).FindAllStringSubmatch(reply.Body.String(), -1) {
		if document.Components[reference[1]][reference[2]] == nil {
			t.Errorf("%s leads nowhere", reference[0])
		}
	}
	if len(document.Paths) != len(app.Declarations())+len([]string{"/healthz", "/v1/keys", ownKeys, ownKeys + "/{id}"}) {
		t.Errorf("%d paths", len(document.Paths))
	}
	for path, described := range document.Paths {
		for _, method := range []string{"GET", "POST", "DELETE"} {
			reply := httptest.NewRecorder()
			s.handler.ServeHTTP(reply, httptest.NewRequest(method, path, nil))
			if served := !slices.Contains([]int{404, 405}, reply.Code); served != (described[strings.ToLower(method)] != nil) {
				t.Errorf("%s %s answers %d", method, path, reply.Code)
			}
		}
	}
	key := s.key(t, pro).Key
	for _, call := range samples(t, "ops", "text") {
		fits(t, call.tool, document.Components["schemas"][call.tool+"_result"],
			result[any](t, s.post("/v1/"+call.tool, key, call.arguments)))
	}
	fits(t, "a refusal", document.Components["schemas"]["Error"], decode(t, s.post("/v1/watch", key, "{}").Body.String()))
}
