package watch

import (
	"context"

	"handoffwatch/core/service/tool"
)

// Forgotten is what forget returns.
type Forgotten struct {
	Forgotten bool `json:"forgotten"`
	tool.Warned
}

// ForgetArgs are the arguments of forget.
type ForgetArgs struct {
	Board string `json:"board" arg:"required,board" doc:"The board's name."`
}

func init() { tools.Add((*Service).forgetTool) }

func (s *Service) forgetTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "forget", Title: "Forget a board", Set: tool.Watch, NeedsKey: true, Supervisor: true, Destructive: true, Idempotent: true,
		Description: "Remove a board's ladders, snoozes, agents, schedule and pending deliveries. Its log stays. " +
			"The next watch starts afresh, and may nudge at once.",
	}, s.forget)
}

func (s *Service) forget(ctx context.Context, call tool.Call, a *ForgetArgs) (*Forgotten, error) {
	// They are listed first, so that a watch just after the board has gone keeps its own.
	// A log that cannot be read must not keep the board from going.
	waiting, _ := s.Deliveries.Waiting(ctx, call.Now, call.Caller.Account, a.Board)
	if err := s.Boards.Forget(ctx, call.Now, call.Caller.Account, a.Board); err != nil {
		return nil, err
	}
	// With the ladders gone, a retry would drop these anyway. Doing it now also removes their URLs.
	return &Forgotten{Forgotten: true}, s.Deliveries.Drop(ctx, call.Now, waiting)
}
