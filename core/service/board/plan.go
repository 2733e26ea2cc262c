package board

import (
	"context"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

func (s *Boards) refreshPlan(ctx context.Context, now time.Time, caller *tool.Caller) (store.Meta, error) {
	fresh, account, err := s.accounts.Fresh(ctx, now, caller.Account)
	if err == nil {
		caller.Plan, caller.PlanChanges = fresh.Plan, fresh.PlanChanges
	}
	return account, err
}

// followPlan drops the ladders after a change of plan: steps in shadow mode must not count as taken.
func (s *Boards) followPlan(ctx context.Context, now time.Time, board *Board) error {
	// Another process has seen a newer plan. Going back to ours would drop its ladders and nudge twice.
	if board.PlanChanges > board.Caller.PlanChanges {
		if _, err := s.refreshPlan(ctx, now, &board.Caller); err != nil {
			return err
		}
	}
	// A change that has been undone counts too, since the deliveries that fell due meanwhile were dropped.
	if board.Plan != board.Caller.Plan || board.PlanChanges != board.Caller.PlanChanges {
		board.Memory, board.Notice = board.memoryAfterPlanChange(), Notice{}
		board.Gives = nil
		board.Plan, board.PlanChanges = board.Caller.Plan, board.Caller.PlanChanges
	}
	return nil
}

// memoryAfterPlanChange starts the ladders afresh, and keeps the questions that were really asked.
func (r *Record) memoryAfterPlanChange() ladder.Memory {
	if r.Plan == tool.Pro {
		return r.Memory.LeavingMode(ladder.Acting)
	}
	return r.Memory.LeavingMode(ladder.Shadow)
}

// ReliesOnPro reports whether the person has reason to think that the board is watched for them:
// it has a schedule that they did not pause, or a question that they were sent is open.
func (r *Record) ReliesOnPro() bool {
	if r.Schedule != nil && !r.Schedule.Paused {
		return true
	}
	for _, id := range r.Memory.NeedPerson() {
		if r.Memory.Tasks[id].Ladder.HeldOver {
			return true
		}
	}
	return false
}
