package rest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// IsDocument reports whether the GET of a route's path is the same for everyone. Such a route needs no key, so nobody pays for it.
func IsDocument(path string) bool {
	return path == "/" || path == "/{$}" || path == "/openapi.json" ||
		strings.HasPrefix(path, "/assets/") || strings.HasPrefix(path, "/.well-known/")
}

// draft is a ResponseWriter that keeps the reply back.
type draft struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (d *draft) WriteHeader(status int)         { d.status = cmp.Or(d.status, status) }
func (d *draft) Write(data []byte) (int, error) { return d.body.Write(data) }

// document makes a handler's reply compressed and cacheable. A Cache-Control that the handler sets stands.
func document(next http.Handler) http.Handler {
	const files = 64
	packed, _ := lru.New[string, []byte](files) // Only a size below one fails.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole := r.Clone(r.Context())
		whole.Method, whole.Header = http.MethodGet, http.Header{"X-Forwarded-Proto": r.Header["X-Forwarded-Proto"]}
		reply := &draft{ResponseWriter: w}
		next.ServeHTTP(reply, whole)
		body, header := reply.body.Bytes(), w.Header()
		if status := cmp.Or(reply.status, http.StatusOK); status != http.StatusOK {
			w.WriteHeader(status)
			_, _ = w.Write(body) // It fails only when the caller has gone.
			return
		}
		tag := fmt.Sprintf("%.12x", sha256.Sum256(body))
		if takesGzip(r) {
			small, found := packed.Get(tag)
			if !found {
				small = compress(body)
				packed.Add(tag, small)
			}
			body, tag = small, tag+"-gzip"
			header.Set("Content-Encoding", "gzip")
		}
		if header.Get("Cache-Control") == "no-store" {
			header.Set("Cache-Control", "public, max-age=300")
		}
		header.Add("Vary", "Accept-Encoding, X-Forwarded-Proto")
		header.Set("ETag", strconv.Quote(tag))
		header.Del("Content-Length")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	})
}

func takesGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		name, weight, weighed := strings.Cut(strings.ReplaceAll(coding, " ", ""), ";q=")
		if name == "gzip" {
			return !weighed || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}

func compress(body []byte) []byte {
	var small bytes.Buffer
	writer := gzip.NewWriter(&small)
	// Neither fails on a buffer.
	_, _ = writer.Write(body)
	_ = writer.Close()
	return small.Bytes()
}
