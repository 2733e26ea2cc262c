package board

import (
	"context"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// Verdict is what a gate made of a piece of work.
type Verdict struct {
	Board string `json:"board"`
	// TaskID is empty for work that is tied to no task.
	TaskID string `json:"task_id,omitzero"`
	// HandoffID names the work of check_evidence.
	HandoffID string `json:"handoff_id,omitzero"`
	// Gate is the tool's name.
	Gate    string   `json:"gate"`
	Passed  bool     `json:"passed"`
	Reasons []string `json:"reasons,omitempty"`
	// NeedsReview says that every finding is one that a person may accept.
	NeedsReview bool `json:"needs_review,omitzero"`
	// Findings are the first few, a short line each, for the nudge.
	Findings []string `json:"findings,omitempty"`
	// Vacuous says that it passed with nothing to check.
	Vacuous bool `json:"vacuous,omitzero"`
}

// AddVerdict is Update for a gate, which commits the batch itself, inside store.Retry. The verdict goes to the history,
// and to its task's memory, where watch finds it without a further read. One with no task needs no board.
func (s *Boards) AddVerdict(ctx context.Context, now time.Time, caller tool.Caller, batch *store.Batch, verdict Verdict) error {
	entry := NewEntry(now, verdict.Board)
	entry.Verdict = &verdict
	if verdict.TaskID == "" {
		if err := s.record(ctx, now, batch, caller, entry); err != nil {
			return err
		}
		return s.CheckAccount(ctx, now, caller, batch)
	}
	b, err := s.Load(ctx, now, caller, verdict.Board)
	if err != nil {
		return err
	}
	return s.stage(ctx, now, batch, b, func(b *Board, _ *store.Batch) (*Entry, error) {
		b.Memory = b.Memory.Judged(verdict.TaskID, ladder.GateVerdict{
			Passed: verdict.Passed, NeedsReview: verdict.NeedsReview, Vacuous: verdict.Vacuous, Findings: verdict.Findings,
		}, now)
		return entry, nil
	})
}

// CheckAccount makes a batch depend on the caller's account, so that a cached key stores nothing for a deleted one.
func (s *Boards) CheckAccount(ctx context.Context, now time.Time, caller tool.Caller, batch *store.Batch) error {
	_, account, err := s.accounts.Fresh(ctx, now, caller.Account)
	if err == nil {
		batch.Check(account)
	}
	return err
}

// Criteria is a task's done criteria, from the newest contract that names it.
type Criteria struct {
	RequestID string `json:"request_id"`
	Markdown  string `json:"markdown"`
	// MustPass are globs of test cases, and MustNotTouch of paths, by which verify_done judges the work.
	MustPass     []string `json:"must_pass,omitempty"`
	MustNotTouch []string `json:"must_not_touch,omitempty"`
}

// Cut returns at most limit characters of the criteria, and says where the rest is.
func (c *Criteria) Cut(limit int) string {
	short := task.Cut(c.Markdown, limit)
	if short != c.Markdown {
		short += "\n\nThe rest is in the contract " + c.RequestID + "."
	}
	return short
}

// CriteriaKey names a task's Criteria.
func CriteriaKey(account, board, taskID string) store.Key {
	return store.AccountKey(account, "criteria", store.Digest(board, taskID))
}
