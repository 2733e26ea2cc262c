package rest_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"handoffwatch/core/api/rest"
	"handoffwatch/scripts/test/env/apitest"
)

func TestADocumentIsCompressedAndCacheable(t *testing.T) {
	text := strings.Repeat("the same for everyone ", 1000)
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { rest.WriteJSON(w, r, http.StatusOK, text) })
	handler := rest.Handler(rest.Options{},
		rest.Route{Method: http.MethodGet, Path: "/openapi.json", Handler: serve},
		rest.Route{Method: http.MethodGet, Path: "/v1/own", Handler: serve})
	for accepts, packed := range map[string]bool{"": false, "br": false, "gzip;q=0.0": false, "br, GZIP": true, "gzip; q=0.5": true} {
		reply := apitest.Send(handler, http.MethodGet, "/openapi.json", nil, "Accept-Encoding", accepts)
		header, size := reply.Header(), reply.Body.Len()
		var body io.Reader = reply.Body
		if header.Get("Content-Encoding") == "gzip" {
			var err error
			if body, err = gzip.NewReader(body); err != nil {
				t.Fatal(err)
			}
		}
		whole, err := io.ReadAll(body)
		if err != nil || apitest.Read[string](t, whole) != text || size < 1000 != packed ||
			!strings.Contains(header.Get("Cache-Control"), "max-age") {
			t.Errorf("accepting %q: %d bytes, %v, %v", accepts, size, header, err)
		}
		again := apitest.Send(handler, http.MethodGet, "/openapi.json", nil, "Accept-Encoding", accepts, "If-None-Match", header.Get("ETag"))
		if again.Code != http.StatusNotModified || again.Body.Len() > 0 {
			t.Errorf("accepting %q again: %d", accepts, again.Code)
		}
	}
	if own := apitest.Send(handler, http.MethodGet, "/v1/own", nil); own.Header().Get("Cache-Control") != "no-store" {
		t.Errorf("a caller's own reply has %v", own.Header())
	}
}
