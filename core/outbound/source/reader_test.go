package source

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/tracker"
)

const (
	secretPath  = "/hushhush"
	secretToken = "opensesame"
)

var now = time.Date(2047, time.March, 4, 9, 0, 0, 0, time.UTC)

var headers = map[string]string{"Authorization": "Bearer " + secretToken}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + secretPath
}

func read(ctx context.Context, s spec.Source) (tracker.Board, error) {
	s.Headers = headers
	return NewReader(outbound.NewClient(true)).Read(ctx, s, tracker.Options{Now: now, MaxRows: 10_000, MaxUnfinished: 2000})
}

func row(id string) string { return `{"id":"` + id + `","status":"in_progress","idle_minutes":5}` }

func wantTasks(t *testing.T, s spec.Source, want string) {
	t.Helper()
	board, err := read(t.Context(), s)
	var ids []string
	for _, task := range board.Tasks {
		ids = append(ids, task.ID)
	}
	if got := strings.Join(ids, " "); err != nil || got != want || board.MorePages {
		t.Errorf("got %q (more pages: %t), %v; want %q", got, board.MorePages, err, want)
	}
}

func wantCause(ctx context.Context, t *testing.T, s spec.Source, want string) {
	t.Helper()
	board, err := read(ctx, s)
	if err == nil || !strings.Contains(err.Error(), want) || len(board.Tasks) > 0 {
		t.Fatalf("got %d tasks and %v; want none and %q", len(board.Tasks), err, want)
	}
	if code := fault.From(err).Code; (code == fault.TooLarge) != strings.Contains(want, "limit") || errors.Unwrap(err) != nil {
		t.Errorf("code %s, cause %v", code, errors.Unwrap(err))
	}
	for _, secret := range []string{secretPath[1:], secretToken, "127.0.0.1"} {
		if strings.Contains(strings.ToLower(err.Error()), secret) {
			t.Errorf("%q shows %q", err, secret)
		}
	}
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// thenPage2 answers a good first page.
func thenPage2(second http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			answer(http.StatusOK, "["+row("A")+"]", "Link", `<?page=2>; rel="next"`)(w, r)
		} else {
			second(w, r)
		}
	}
}

func endless(contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for text := start; ; text = strings.Repeat(" ", 1<<16) {
			if _, err := io.WriteString(w, text); err != nil {
				return
			}
		}
	}
}

func TestPagesAreOneBoardAndEachCarriesTheCredentials(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.Header.Get("Authorization") != headers["Authorization"] && password != secretToken {
			w.WriteHeader(http.StatusUnauthorized)
		}
		switch r.URL.RawQuery {
		case "":
			answer(http.StatusOK, `{"has_more":true,"todos":[`+row("A")+`]}`, "Link", `<?last>; rel=last`, "Link", `<?labels=a,b>; rel="next"`)(w, r)
		case "labels=a,b":
			answer(http.StatusOK, `{"has_more":true,"todos":[]}`, "Link", `<http://`+r.Host+`/other?last>; rel=next`)(w, r)
		default:
			answer(http.StatusOK, `{"todos":[`+row("B")+`]}`, "Link", `<?>; rel="prev"`)(w, r)
		}
	})
	wantTasks(t, spec.Source{URL: address}, "A B")

	withPassword := spec.Source{URL: strings.Replace(address, "//", "//me:"+secretToken+"@", 1)}
	if board, err := NewReader(outbound.NewClient(true)).Read(t.Context(), withPassword, tracker.Options{}); len(board.Tasks) != 2 {
		t.Errorf("with a password in the URL: %d tasks, %v", len(board.Tasks), err)
	}
}

func TestBoardsInOtherForms(t *testing.T) {
	for body, want := range map[string]string{
		"[]":                          "",
		"id,status\nA,open\n":         "A",
		"# Cart\n\n- [-] 2.1 Sum\n":   "2.1",
		"tasks:\n  - id: A\n":         "A",
		row("A") + "\n" + row("B"):    "A B",
		fill(row("A"), args.MaxBytes): "A",
	} {
		wantTasks(t, spec.Source{URL: serve(t, answer(http.StatusOK, body))}, want)
	}
}

func fill(row string, size int) string { return "[" + row + strings.Repeat(" ", size-len(row)-2) + "]" }

func TestASourceThatFailsGivesItsCauseAndNoBoard(t *testing.T) {
	var strayed atomic.Int32
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Add(1) })
	list := "[" + row("B") + "]"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"error":          {answer(500, list), "HTTP 500 Internal Server Error"},
		"unauthorized":   {answer(401, secretToken), "HTTP 401 Unauthorized; check the source's headers"},
		"redirect":       {answer(302, list, "Location", elsewhere), "redirects are not followed"},
		"partial":        {answer(206, list), "only a part"},
		"no content":     {answer(204, ""), "is empty"},
		"blank":          {answer(200, " \n"), "is empty"},
		"short":          {answer(200, row("A")+"\n", "Content-Length", "999"), "cut off"},
		"cut JSON":       {answer(200, list[:20]), "cut off"},
		"login":          {answer(200, "<!DOCTYPE html><p>Log in to "+secretPath), "its reply is an HTML"},
		"error reply":    {answer(200, `{"error":"Rate exceeded"}`), `error reply, not a list of tasks: "Rate exceeded"`},
		"echoed header":  {answer(200, `{"error":"Opensesame is wrong"}`), "error reply"},
		"echoed path":    {answer(200, `{"error":"no board hushhush"}`), "error reply"},
		"too large":      {answer(200, fill(row("A"), args.MaxBytes+1)), "limit of 4 MiB"},
		"endless":        {endless("application/json", "["), "limit of 4 MiB"},
		"bomb":           {bomb, "limit of 4 MiB"},
		"deep":           {answer(200, strings.Repeat("[", 100)+strings.Repeat("]", 100)), "64 levels"},
		"page 2 fails":   {thenPage2(answer(503, "")), "on page 2, it answered HTTP 503"},
		"page 2 empty":   {thenPage2(answer(200, "")), "on page 2, its reply is empty"},
		"page 2 login":   {thenPage2(answer(200, "<html></html>")), "HTML"},
		"large in all":   {thenPage2(answer(200, fill(row("B"), args.MaxBytes))), "limit of 4 MiB"},
		"loop":           {thenPage2(answer(200, list, "Link", "<?page=2#again>; rel=next")), "loop"},
		"other origin":   {answer(200, list, "Link", "<"+elsewhere+">; rel=next"), "another origin"},
		"malformed link": {answer(200, list, "Link", "?page=2; rel=next"), "cannot be read"},
		"endless pages": {func(w http.ResponseWriter, r *http.Request) {
			page, _ := strconv.Atoi(r.URL.RawQuery)
			answer(200, "[]", "Link", fmt.Sprintf("<?%d>; rel=next", page+1))(w, r)
		}, "limit of 200 pages"},
	} {
		t.Run(name, func(t *testing.T) { wantCause(t.Context(), t, spec.Source{URL: serve(t, c.handler)}, c.want) })
	}
	if strayed.Load() > 0 {
		t.Error("a request left the source's origin")
	}
}

func bomb(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	packed := gzip.NewWriter(w)
	defer packed.Close()
	fmt.Fprint(packed, fill(row("A"), args.MaxBytes+1))
}

func bothKinds(address string) []spec.Source {
	return []spec.Source{{URL: address}, {MCPURL: address, Tool: "list_todos"}}
}

func TestASourceThatHangsEndsWithTheContext(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	for _, s := range bothKinds(address) {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		wantCause(ctx, t, s, "did not answer in time")
		cancel()
	}
}

func TestBothKindsGoThroughTheGuard(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the guard let a request through") })
	for _, s := range bothKinds(strings.Replace(address, "http:", "https:", 1)) {
		_, err := NewReader(outbound.NewClient(false)).Read(t.Context(), s, tracker.Options{})
		if err == nil || !strings.Contains(err.Error(), "only public ones") {
			t.Errorf("%+v: %v", s, err)
		}
	}
}
