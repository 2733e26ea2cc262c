package board

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// Arrival says when the last list came. It is kept apart, so that a list that did not change is not written again.
type Arrival struct {
	At     time.Time `json:"at"`
	Digest string    `json:"digest"`
	// Partial says that the list was known to be cut short.
	Partial bool `json:"partial,omitzero"`
}

// row is a task as the last list stores it, with absolute times.
type row struct {
	ID           string      `json:"id"`
	Title        string      `json:"title,omitzero"`
	Status       task.Status `json:"status,omitzero"`
	Assignee     string      `json:"assignee,omitzero"`
	UpdatedAt    time.Time   `json:"updated_at,omitzero"`
	Failures     int         `json:"failures,omitzero"`
	Backup       string      `json:"backup,omitzero"`
	BlockedBy    []string    `json:"blocked_by,omitempty"`
	Parent       string      `json:"parent,omitzero"`
	DeferUntil   time.Time   `json:"defer_until,omitzero"`
	StallNanos   *int64      `json:"stall_ns,omitzero"`
	Unreadable   bool        `json:"unreadable,omitzero"`
	Others       []string    `json:"others,omitempty"`
	HeldByPerson bool        `json:"held_by_person,omitzero"`
	HandedOver   bool        `json:"handed_over,omitzero"`
	Running      bool        `json:"running,omitzero"`
	Waits        bool        `json:"waits,omitzero"`
	List         *task.List  `json:"list,omitzero"`
}

func listKeys(account, name string) (arrival, list store.Key) {
	return store.AccountKey(account, "arrival", store.Digest(name)), store.AccountKey(account, "list", store.Digest(name))
}

// KeepsList reports whether the board's sweeps work from its last list.
func (r *Record) KeepsList() bool {
	return r.Schedule != nil && r.Schedule.Source == nil && !r.Schedule.Paused
}

// KeepLastList stores a list as the board's last. It is a commit of its own, since a list and
// a call's steps together can exceed a transaction. It fails if the board has changed.
func (s *Boards) KeepLastList(ctx context.Context, now time.Time, board *Board, last tracker.Board) error {
	rows := make([]row, len(last.Tasks))
	for i := range last.Tasks {
		t := &last.Tasks[i]
		rows[i] = row{
			t.ID, task.Cut(t.Title, task.MaxTitle), t.Status, t.Assignee, t.UpdatedAt.UTC(), t.Failures,
			t.Backup, t.BlockedBy, t.Parent, t.DeferUntil.UTC(), (*int64)(t.Stall), t.Unreadable,
			t.Others, t.HeldByPerson, t.HandedOver, t.Running, t.Waits, t.List,
		}
	}
	text, err := json.Marshal(rows, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	before, meta, err := s.Arrival(ctx, now, board)
	if err != nil {
		return err
	}
	var batch store.Batch
	arrival := Arrival{At: now, Digest: store.Digest(string(text)), Partial: last.MorePages}
	if arrival.Digest != before.Digest {
		_, listKey := listKeys(board.Caller.Account, board.Name)
		list, err := s.records.Load(ctx, now, listKey, nil)
		if err != nil {
			return err
		}
		batch.Put(list, jsontext.Value(text))
	}
	batch.Put(meta, arrival)
	batch.Check(board.Meta)
	if err := s.records.Commit(ctx, now, &batch); err != nil {
		return fmt.Errorf("save the last list of board %q: %w", board.Name, err)
	}
	return nil
}

// Arrival reads when the board's last list came.
func (s *Boards) Arrival(ctx context.Context, now time.Time, board *Board) (Arrival, store.Meta, error) {
	var arrival Arrival
	key, _ := listKeys(board.Caller.Account, board.Name)
	meta, err := s.records.Load(ctx, now, key, &arrival)
	return arrival, meta, err
}

// LastList reads the board's last list.
func (s *Boards) LastList(ctx context.Context, now time.Time, board *Board) ([]task.Task, error) {
	var rows []row
	_, key := listKeys(board.Caller.Account, board.Name)
	if _, err := s.records.Load(ctx, now, key, &rows); err != nil {
		return nil, fmt.Errorf("read the last list of board %q: %w", board.Name, err)
	}
	tasks := make([]task.Task, len(rows))
	for i, r := range rows {
		tasks[i] = task.Task{
			ID: r.ID, Title: r.Title, Status: r.Status, Assignee: r.Assignee, UpdatedAt: r.UpdatedAt, Failures: r.Failures, Backup: r.Backup,
			BlockedBy: r.BlockedBy, Parent: r.Parent, DeferUntil: r.DeferUntil, Stall: (*time.Duration)(r.StallNanos),
			Unreadable: r.Unreadable,
			Others:     r.Others, HeldByPerson: r.HeldByPerson, HandedOver: r.HandedOver, Running: r.Running, Waits: r.Waits, Row: i, List: r.List,
		}
	}
	return tasks, nil
}

// DropList adds the removal of the board's last list to a batch.
func (s *Boards) DropList(ctx context.Context, now time.Time, batch *store.Batch, board *Board) error {
	arrival, list := listKeys(board.Caller.Account, board.Name)
	return s.remove(ctx, now, batch, arrival, list)
}
