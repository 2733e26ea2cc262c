package board

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// Limits is how much a plan takes.
type Limits struct {
	// Bytes is zero where the limit of a request is the only one.
	Bytes, Rows, Unfinished, Boards int
}

// LimitsOf returns a plan's limits.
func LimitsOf(plan tool.Plan) Limits {
	if plan == tool.Pro {
		return Limits{Rows: 10_000, Unfinished: 2000, Boards: 1000}
	}
	return Limits{Rows: 10_000, Unfinished: 200, Boards: 5}
}

// lifted is the end of a refusal at a limit that Pro raises, or "".
func lifted(limit, onPro int) string {
	if limit >= onPro {
		return ""
	}
	return fmt.Sprintf(". Pro lifts the limit to %d, and usage says how to get it", onPro)
}

func (l Limits) pastUnfinished() string { return lifted(l.Unfinished, LimitsOf(tool.Pro).Unfinished) }

// LimitsFor returns a caller's limits. The local command reads larger lists than a deployment does.
func LimitsFor(caller tool.Caller) Limits {
	limits := LimitsOf(caller.Plan)
	if caller.Local {
		limits.Bytes, limits.Rows = tracker.LocalMaxBytes, tracker.LocalMaxRows
	}
	return limits
}

// boardCount is an upper bound on an account's boards. Boards expire without telling it,
// so they are counted anew when it reaches the limit. Its version orders racing creations.
type boardCount struct {
	Boards int `json:"boards"`
}

// CheckRoom refuses a board that Update would refuse, and stores nothing.
func (s *Boards) CheckRoom(ctx context.Context, now time.Time, board *Board) error {
	if board.Meta.Found() {
		return nil
	}
	_, _, err := s.room(ctx, now, board.Caller, board.Meta.Key)
	return err
}

// CheckRoomFor is CheckRoom for a board that has not been read. A tool calls it before the call is metered.
func (s *Boards) CheckRoomFor(ctx context.Context, now time.Time, caller tool.Caller, name string) error {
	meta, err := s.records.Load(ctx, now, key(caller.Account, name), nil)
	if err != nil {
		return err
	}
	return s.CheckRoom(ctx, now, &Board{Meta: meta, Caller: caller})
}

func (s *Boards) room(ctx context.Context, now time.Time, caller tool.Caller, wanted store.Key) (boardCount, store.Meta, error) {
	var count boardCount
	meta, err := s.records.Load(ctx, now, store.AccountKey(caller.Account, "boardcount"), &count)
	limit := LimitsOf(caller.Plan).Boards
	if err != nil || count.Boards < limit {
		return count, meta, err
	}
	count.Boards = 0
	err = s.records.Each(ctx, now, ofKind(caller.Account, kind), func(item store.Item) (bool, error) {
		// Another call may just have made this same board. That ends in a version conflict, and must not count against the limit.
		if item.Key != wanted && isBoardKey(item.Key) {
			count.Boards++
		}
		return true, nil
	})
	if err == nil && count.Boards >= limit {
		err = fault.At(fault.TooLarge, "board", "would be past the limit of %d boards on the %s plan. Use one that you have, or forget one%s",
			limit, caller.Plan, lifted(limit, LimitsOf(tool.Pro).Boards))
	}
	return count, meta, err
}

func (s *Boards) admit(ctx context.Context, now time.Time, batch *store.Batch, board *Board) error {
	count, meta, err := s.room(ctx, now, board.Caller, board.Meta.Key)
	if err != nil {
		return err
	}
	batch.Put(meta, boardCount{count.Boards + 1})
	// The account must still be there, and on the plan that the board starts under.
	batch.Check(board.account)
	return nil
}

// Trim forgets the longest-absent tasks while the board is past 300 KB, and says how many.
func (b *Board) Trim(listed []task.Task) (int, error) {
	const maxBytes, surelySmall = 300_000, 100
	if len(b.Memory.Tasks) <= surelySmall {
		return 0, nil
	}
	present := make(map[string]bool, len(listed))
	for i := range listed {
		present[listed[i].ID] = true
	}
	for total := 0; ; {
		size, err := store.Size(&b.Record)
		if err != nil || size <= maxBytes {
			return total, err
		}
		// Aim a little under the limit, so that the next call need not trim again.
		excess := len(b.Memory.Tasks) * (size - maxBytes*95/100) / size
		memory, dropped := b.Memory.WithoutOldest(excess+1, func(id string) bool { return present[id] })
		if dropped == 0 {
			return total, nil
		}
		b.Memory, total = memory, total+dropped
	}
}
