// Package page serves the page at / and its files under /assets/. They are embedded as
// they were written, with no build step, and load nothing from elsewhere.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
)

//go:embed index.html
var index []byte

//go:embed assets
var assets embed.FS

// policy allows this origin's own files and API and nothing else. Trusted Types with no
// policy make the browser refuse every way of turning a string, such as a title, into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes does not come from the machine's tables, which on Windows can call a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// asset returns one of the page's files. kinds.js is written from the service's own table of steps.
func asset(name string) ([]byte, error) {
	if name != "assets/kinds.js" {
		return assets.ReadFile(name)
	}
	var kinds []map[string]any
	for _, kind := range board.Kinds {
		kinds = append(kinds, map[string]any{
			"action": kind.Action, "asksPerson": kind.AsksPerson, "key": kind.Key, "noun": kind.Noun, "taken": kind.Taken, "thing": kind.Thing,
		})
	}
	list, err := json.Marshal(kinds, json.Deterministic(true))
	return fmt.Appendf(nil, "export const KINDS = %s;\n", list), err
}

// Handler serves GET / and GET /assets/. On a public deployment the page also offers a free key.
func Handler(public bool) http.Handler {
	if public {
		return handler("public")
	}
	return handler("private")
}

// handler tells the page's scripts what kind of deployment serves them.
func handler(deployment string) http.Handler {
	home := bytes.Replace(index, []byte(`data-deployment="private"`), []byte(`data-deployment="`+deployment+`"`), 1)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, content := "index.html", home
		if r.URL.Path != "/" {
			var err error
			name = strings.TrimPrefix(r.URL.Path, "/")
			if content, err = asset(name); err != nil {
				rest.WriteError(w, r, fault.New(fault.NotFound, "The page has no such file."))
				return
			}
		}
		header := w.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		// The browser asks each time, so an upgrade never mixes old scripts with new ones.
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
