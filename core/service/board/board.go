// Package board holds the records that the ladder's tools share: a board's
// memory, its saved arguments and its log.
package board

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

const (
	// Keep is how long a log entry lasts, and a board that nobody watches.
	Keep = 35 * 24 * time.Hour
	// DefaultName is the board of a call that names none.
	DefaultName = "default"

	kind = "board"
)

// Record is all that a quiet watch needs, so that it costs one read.
type Record struct {
	Name string `json:"name"`
	// Plan is the plan under which the ladders were climbed, and PlanChanges the account's count at the time.
	Plan        tool.Plan     `json:"plan"`
	PlanChanges int           `json:"plan_changes,omitzero"`
	Memory      ladder.Memory `json:"memory"`
	Snapshot    Snapshot      `json:"snapshot,omitzero"`
	// LastSettings are those that the last call gave, masked.
	LastSettings Settings `json:"last_settings,omitzero"`
	// LastCommand says that the last call had a command that sees every step.
	LastCommand bool `json:"last_command,omitzero"`
	// Gives wait for the next pass, oldest first.
	Gives []Give `json:"gives,omitempty"`
	// Subscriptions are oldest first.
	Subscriptions []Subscription `json:"subscriptions,omitempty"`
	// Schedule is nil unless the board is swept.
	Schedule *Schedule `json:"schedule,omitzero"`
	// History is what the report and the page need to know of the board.
	History History `json:"tally,omitzero"`
	// Notice is what the person was told about the board as a whole, until that is over.
	Notice Notice `json:"notice,omitzero"`
}

// Board is a Record as it was read. Its maps and slices may be shared: replace them, and never change them.
// Only Boards.Update stores it.
type Board struct {
	Record
	Meta store.Meta
	// Caller is who read it, brought up to date if its plan was stale.
	Caller tool.Caller
	// Agents is stored beside the Record, so that a check-in does not rewrite the board.
	Agents Agents
	// stored is the Record as it was read.
	stored Record
	// account is the account as it was read for a board that is not stored yet.
	account store.Meta
}

// Accounts is what boards need to know of accounts.
type Accounts interface {
	// Lookup may answer from a cache.
	Lookup(ctx context.Context, now time.Time, account string) (tool.Caller, error)
	// Fresh reads the store. Both refuse a deleted account as Unauthorized.
	Fresh(ctx context.Context, now time.Time, account string) (tool.Caller, store.Meta, error)
}

// Boards reads and writes boards.
type Boards struct {
	records  store.Records
	accounts Accounts
	cache    *cache
}

// New makes a Boards. It does no I/O.
func New(records store.Records, accounts Accounts) *Boards {
	return &Boards{records: records, accounts: accounts, cache: newCache()}
}

func key(account, name string) store.Key { return store.AccountKey(account, kind, store.Digest(name)) }

// Load reads a board, or starts one that is not stored yet.
func (s *Boards) Load(ctx context.Context, now time.Time, caller tool.Caller, name string) (*Board, error) {
	board := &Board{Meta: store.Meta{Key: key(caller.Account, name)}, Caller: caller}
	// The keys of its inbox and its sessions begin with the board's, so one request reads them all.
	items, err := s.records.Query(ctx, now, store.Query{Partition: board.Meta.Partition, Prefix: board.Meta.Sort})
	if err != nil {
		return nil, fmt.Errorf("read board %q: %w", name, err)
	}
	if len(items) > 0 && items[0].Key == board.Meta.Key {
		if board.Record, board.Meta, err = s.open(ctx, now, items[0]); err != nil {
			return nil, err
		}
		items = items[1:]
	}
	if board.Agents, err = s.openAgents(ctx, now, board.Meta.Key, items, &View{}); err != nil {
		return nil, err
	}
	if !board.Meta.Found() {
		// A new board has no plan count to expose a stale cache. Starting under an old plan would repeat its first steps.
		if board.account, err = s.refreshPlan(ctx, now, &board.Caller); err != nil {
			return nil, err
		}
		board.Record = Record{Name: name, Plan: board.Caller.Plan, PlanChanges: board.Caller.PlanChanges}
	}
	board.History.start(&board.Snapshot)
	board.stored = board.Record
	return board, s.followPlan(ctx, now, board)
}

// Forget removes a board with its agents and its schedule's records. It decodes none of them, so it also removes damaged ones.
func (s *Boards) Forget(ctx context.Context, now time.Time, account, name string) error {
	board := key(account, name)
	sessions, err := s.records.Query(ctx, now, store.Query{Partition: board.Partition, Prefix: board.Sort + sessionMarker})
	if err != nil {
		return fmt.Errorf("list the sessions of board %q: %w", name, err)
	}
	// The board goes in the first commit, so that nothing judges it by only some of its sessions.
	keys := append(scheduleKeys(account, name), board, beside(board, inboxSuffix))
	for len(keys)+len(sessions) > 0 {
		some := sessions[:min(len(sessions), removedAtOnce)]
		err := store.Retry(ctx, func() error {
			var batch store.Batch
			if err := s.remove(ctx, now, &batch, keys...); err != nil {
				return err
			}
			for _, session := range some {
				batch.Delete(store.Meta{Key: session.Key, Version: store.Always})
			}
			return s.records.Commit(ctx, now, &batch)
		})
		if err != nil {
			return err
		}
		keys, sessions = nil, sessions[len(some):]
	}
	return nil
}

func (s *Boards) remove(ctx context.Context, now time.Time, batch *store.Batch, keys ...store.Key) error {
	for _, key := range keys {
		meta, err := s.records.Load(ctx, now, key, nil)
		if fault.Is(err, fault.Internal) {
			meta, err = store.Meta{Key: key, Version: store.Always}, nil // Even its header is damaged.
		}
		if err != nil {
			return err
		}
		batch.Delete(meta)
	}
	return nil
}

func ofKind(account, kind string) store.Query {
	return store.Query{Partition: store.AccountPartition(account), Prefix: kind + "#"}
}
