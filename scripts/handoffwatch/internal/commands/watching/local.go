package watching

import (
	"context"
	"slices"
	"strings"

	"handoffwatch/core/api/page"
	"handoffwatch/core/fault"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/watcher"
)

// local gives the page what only this machine knows.
func (h *host) local() *page.Local {
	read := func(prompting []string) any {
		boards := map[string]watcher.Live{}
		for _, w := range h.watchers.All() {
			name := strings.ToLower(strings.TrimSpace(w.Board))
			boards[name] = w.Live(slices.Contains(prompting, name))
		}
		return boards
	}
	decide := func(ctx context.Context, d page.Decision) error {
		w := h.watchers.Of(d.Board)
		if w == nil {
			return fault.New(fault.NotFound, "This watcher no longer has that project. Please answer in the session itself.")
		}
		return hook.Decide(ctx, w.Survey.Boards, w.Board, d.Request, hook.Decision{Allow: d.Choice == "allow", Note: d.Note}, h.s.Now())
	}
	return &page.Local{Key: h.key, Read: read, Decide: decide}
}
