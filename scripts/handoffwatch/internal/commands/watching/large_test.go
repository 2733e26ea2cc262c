package watching_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"handoffwatch/core/args"
	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func TestALargeBoardIsWatchedLocallyAndOnADeployment(t *testing.T) {
	var board strings.Builder
	board.WriteString(`{"id":"A","issue_type":"bug","status":"in_progress","assignee":"ada","updated_at":"2047-03-04T07:25:00Z"}` + "\n")
	for i := range 12_000 {
		fmt.Fprintf(&board, `{"id":"D%d","status":"closed","description":"%0400d"}`+"\n", i, 0)
	}
	sh := shell.New(t)
	shell.MustContain(t, sh.OK(board.String(), "watch", "-", "--json", "--dry-run"), `"would_nudge"`, "12000")

	// The stand-in for a deployment passes the body to call, which has a deployment's limit on it.
	deployment := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, args.MaxBytes+1))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, sh.Run(string(body), "call", "watch", "-").Stdout)
	}))
	defer deployment.Close()
	remote := shell.New(t)
	remote.Env = map[string]string{"HANDOFFWATCH_URL": deployment.URL}
	got := remote.Run(board.String(), "watch", "-")
	shell.MustContain(t, got.Stdout, "ada", "silent", "9999")
	shell.MustContain(t, got.Stderr, "2001 rows")
}
