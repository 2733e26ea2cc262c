package watching

import (
	"context"
	"slices"
	"strings"

	"handoffwatch/core/api/page"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/answers"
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
	decide := func(ctx context.Context, d page.Decision) (any, error) {
		w := h.watchers.Of(d.Board)
		if w == nil {
			return nil, fault.New(fault.NotFound, "This watcher no longer has that project. Please answer in the session itself.")
		}
		decision := answers.Decision{Request: d.Request, Choice: ladder.Choice(d.Choice), By: d.By, Note: d.Note}
		return h.service.Answers.Decide(ctx, h.s.Now(), w.Board, decision)
	}
	return &page.Local{Key: h.key, Read: read, Decide: decide}
}
