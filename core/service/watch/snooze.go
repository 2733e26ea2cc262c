package watch

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Snoozed is what snooze returns.
type Snoozed struct {
	// TaskID is the whole id, if a shorter one was given.
	TaskID string `json:"task_id,omitzero"`
	// Until is nil when the snooze was cancelled.
	Until *time.Time `json:"until"`
	tool.Warned
}

// SnoozeArgs are the arguments of snooze.
type SnoozeArgs struct {
	board.Named
	TaskID  string  `json:"task_id" arg:"required,id" doc:"The task's id."`
	Minutes float64 `json:"minutes" arg:"required,max=10080" doc:"How long, at most 10080 (a week). 0 cancels the snooze."`
}

func init() { tools.Add((*Service).snoozeTool) }

func (s *Service) snoozeTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "snooze", Title: "Snooze a task", Set: tool.Watch, NeedsKey: true, Supervisor: true,
		Description: "Leave one task alone for a while, such as during a long build. Afterwards it has a full stall time. " +
			"The task need not have been seen yet.",
	}, s.prepareSnooze)
}

func (s *Service) prepareSnooze(ctx context.Context, call tool.Call, a *SnoozeArgs) (tool.Work[Snoozed], error) {
	if a.Minutes > 0 {
		if err := s.Boards.CheckRoomFor(ctx, call.Now, call.Caller, a.Board); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (*Snoozed, error) { return s.snooze(ctx, call, a) }, nil
}

func (s *Service) snooze(ctx context.Context, call tool.Call, a *SnoozeArgs) (*Snoozed, error) {
	result := &Snoozed{}
	span := board.Minutes(a.Minutes)
	if span > 0 {
		result.Until = new(call.Now.Add(span).Truncate(time.Second))
	}
	var unseen fault.Field
	err := s.Boards.UpdateByName(ctx, call.Now, call.Caller, a.Board, func(b *board.Board, _ *store.Batch) (*board.Entry, error) {
		id, err := board.OneTask("task_id", a.TaskID, b.Memory.Meant(a.TaskID))
		if err != nil {
			return nil, err
		}
		if id != a.TaskID {
			result.TaskID = id
		}
		unseen = unseenBy(b, id)
		// Cancelling is no reason to make a board.
		if span > 0 || b.Meta.Found() {
			b.Memory = b.Memory.Snooze(id, span, call.Now)
		}
		return nil, nil
	})
	if err == nil && unseen.Path != "" {
		unseen.Message += " " + s.Boards.Hint(ctx, call.Now, call.Caller.Account)
		result.Warn(unseen)
	}
	return result, err
}

// unseenBy warns of a board or task that may have been mistyped. The zero Field means that both are known.
func unseenBy(b *board.Board, id string) fault.Field {
	switch {
	case !b.Watched():
		return fault.Field{Path: "board", Message: fmt.Sprintf("%q has never been watched.", b.Name)}
	case !b.Memory.Knows(id):
		return fault.Field{Path: "task_id", Message: fmt.Sprintf("%q was not under way when the board %q was last watched.", id, b.Name)}
	}
	return fault.Field{}
}
