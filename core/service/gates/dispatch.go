package gates

import (
	"context"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/gate/dispatch"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/task"
)

// Dispatch is the result of check_dispatch.
type Dispatch struct {
	dispatch.Decision
	tool.Warned
}

// DispatchArgs are the arguments of check_dispatch.
type DispatchArgs struct {
	Agent string `json:"agent" arg:"name" doc:"The agent's name, as the board has it."`
	dispatch.Request
}

// Check refuses a name that could be nobody's, such as "@".
func (a *DispatchArgs) Check(c *args.Checker) {
	if a.Agent != "" && task.NameKey(a.Agent) == "" {
		c.Field(&a.Agent).Fail("must name an agent")
	}
}

func init() { tools.Add((*Service).dispatchTool) }

func (s *Service) dispatchTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "check_dispatch", Title: "Check that an agent can take work", Set: tool.Gates, Idempotent: true,
		Description: "Call before giving an agent work. allow is false when its budget says PAUSE, or its model is BELOW the tier or " +
			"UNBOUND. With a supervisor key and agent, watch stops nudging a paused agent until its window resets. " +
			"It cannot know that the usage or the model is true.",
	}, s.checkDispatch)
}

func (s *Service) checkDispatch(ctx context.Context, call tool.Call, a *DispatchArgs) (*Dispatch, error) {
	result := &Dispatch{Decision: dispatch.Check(call.Now, a.Request)}
	switch {
	case a.Agent == "" || result.Budget == dispatch.BudgetStale:
	case call.Caller.Keyless() || call.Caller.Role != tool.Supervisor:
		// An agent that could pause itself could hide its own stall.
		result.Warn(fault.Field{Path: "agent", Message: "the budget was judged but not recorded: only a supervisor key records it"})
	default:
		return result, s.recordBudget(ctx, call, a, result.PausedUntil)
	}
	return result, nil
}

// recordBudget writes only on a change. A hook calls before every dispatch, and each write conflicts with the account's other commits.
func (s *Service) recordBudget(ctx context.Context, call tool.Call, a *DispatchArgs, pausedUntil time.Time) error {
	account, _, err := s.accounts.Fresh(ctx, call.Now, call.Caller.Account)
	if err != nil || account.Paused[task.NameKey(a.Agent)].Equal(pausedUntil) {
		return err
	}
	return s.accounts.SetBudget(ctx, call.Now, call.Caller.Account, a.Agent, pausedUntil, a.MeasuredAt)
}
