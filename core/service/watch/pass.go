package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// Pass is one run of the ladder over a list.
type Pass struct {
	Now   time.Time
	Board *board.Board
	List  tracker.Board
	// ListAge is zero for a list that shows the board as it is now.
	ListAge time.Duration
	// FromSource says that List was read from the source of the board's schedule.
	FromSource bool
	// Settings are the call's own. The board's saved ones fill the gaps.
	Settings board.Settings
	// Unattended says that no caller will pass messages on, so only steps that have a way can be taken.
	Unattended bool
	// Notices are steps about the board as a whole, to commit with the ladder's.
	Notices []board.Step
	Mode
}

func (p *Pass) stores() bool { return !p.DryRun && !p.Board.Caller.Keyless() }

func (p *Pass) acts() bool { return p.stores() && p.Board.Caller.Plan == tool.Pro }

// Run decides, commits together with what is in batch, and then delivers.
// After store.ErrConflict nothing has happened: read the board and run again.
func (s *Service) Run(ctx context.Context, pass *Pass, batch *store.Batch) (*Result, error) {
	settings := pass.settings()
	ways := s.Deliveries.Ways(pass.Now, pass.Board, &settings)
	policy := pass.policy(&settings, ways)
	gives := pass.takeGives(ways, &policy)
	outcome, err := s.decide(ctx, pass, policy)
	if err != nil {
		return nil, err
	}
	result := resultOf(pass, &outcome)
	if pass.Explain != "" {
		result.saySettings(pass, &settings)
	}
	if !pass.stores() {
		return result, nil
	}
	steps := loggedSteps(outcome.Steps())
	if settings.OffersToBackup() {
		withholdCalls(result.Findings, &outcome.Memory, ways)
	}
	if b := pass.Board; !pass.Unattended && b.LastCommand != ways.HasCommand() {
		b.LastCommand, b.Dirty = ways.HasCommand(), true
	}
	if err := remember(pass, &outcome, &settings, result); err != nil || !pass.Board.Dirty {
		return result, err
	}
	entry := board.NewEntry(pass.Now, pass.Board.Name)
	entry.Sweep = pass.Unattended
	entry.OfferToBackup = settings.OffersToBackup()
	entry.Steps = slices.Concat(steps, pass.Notices, gives)
	entry.Changes = outcome.Changes
	sent, err := s.Deliveries.Commit(ctx, batch, pass.Board, entry, &settings)
	if err != nil {
		return nil, err
	}
	for i := range steps {
		result.Findings[i].Delivery = string(entry.Status(i, sent))
	}
	withholdGivenCalls(result.Findings, entry.Steps[len(entry.Steps)-len(gives):], pass.Board.Gives)
	result.Warn(delivery.Misses(entry, sent)...)
	return result, nil
}

// decide reads done criteria and deliveries only for the tasks that turn out to need them, which keeps a quiet call at one read.
func (s *Service) decide(ctx context.Context, pass *Pass, policy ladder.Policy) (outcome ladder.Outcome, err error) {
	outcome = ladder.Decide(pass.List.Tasks, pass.Board.Memory, policy, pass.Now)
	if pass.acts() {
		if policy.Criteria, err = s.criteria(ctx, pass, outcome.Steps()); err != nil {
			return outcome, err
		}
	}
	if policy.Unarrived, err = s.Boards.Unarrived(ctx, pass.Now, pass.Board, creditedOrBlamed(&outcome)); err != nil {
		return outcome, err
	}
	if len(policy.Criteria)+len(policy.Unarrived) > 0 {
		outcome = ladder.Decide(pass.List.Tasks, pass.Board.Memory, policy, pass.Now)
	}
	return outcome, nil
}

// creditedOrBlamed lists the tasks whose earlier steps an outcome speaks of: those that recovered, and those that go to the person.
func creditedOrBlamed(outcome *ladder.Outcome) (ids []string) {
	for _, change := range outcome.Changes {
		if change.Kind == ladder.Recovered && !change.Cancelled && change.After != "nothing" {
			ids = append(ids, change.TaskID)
		}
	}
	for _, step := range outcome.Steps() {
		if step.Action.Rung() == ladder.AskPerson {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// settings fills the gaps in the call's own. An explanation is of what the last call would do, so it takes that call's first.
func (p *Pass) settings() board.Settings {
	settings := p.Settings
	if p.Explain != "" {
		settings = settings.Or(&p.Board.LastSettings)
	}
	return settings.Over(&p.Board.Record)
}

func (p *Pass) policy(settings *board.Settings, ways delivery.Ways) ladder.Policy {
	caller := &p.Board.Caller
	policy := settings.Policy()
	policy.DryRun = p.DryRun
	policy.Explain = p.Explain
	policy.Paused = caller.Paused
	policy.CheckIns = p.Board.Agents.CheckIns
	policy.Routed = ways.Wakes
	policy.Partial = p.List.MorePages
	switch {
	case caller.Keyless():
		policy.Mode = ladder.Projected
	case caller.Plan != tool.Pro:
		policy.Mode = ladder.Shadow
	}
	if p.Unattended {
		policy.Sweep = &ladder.Sweep{Reaches: ways.Agent, Person: ways.Person(), ListAge: p.ListAge}
	}
	return policy
}

// remember puts an outcome on the board. If nothing changed, the board stays clean and is not written.
func remember(pass *Pass, outcome *ladder.Outcome, settings *board.Settings, result *Result) error {
	b := pass.Board
	b.Memory = outcome.Memory
	b.Dirty = b.Dirty || outcome.Changed
	if pass.ListAge > 0 {
		return nil // An old list says nothing of how the board looks now, or of which tasks have left.
	}
	if !pass.Unattended {
		b.RememberSettings(&pass.Settings)
	}
	b.Show(pass.Now, outcome, result.Warnings, settings.Policy().Nudges)
	if !b.Dirty {
		return nil
	}
	b.SeeList(pass.Now, pass.List.Tasks, outcome, settings.DefaultHolder)
	dropped, err := b.Trim(pass.List.Tasks)
	if dropped > 0 {
		result.Warn(fault.Field{Path: "board", Message: fmt.Sprintf(
			"has more to remember than 300 KB, so %s that left the list longest ago were forgotten", ladder.Count(dropped, "task"))})
	}
	return err
}

// withholdCalls keeps from the caller each call that goes to its backup. One that cannot reach the backup stays with the caller.
func withholdCalls(findings []ladder.Finding, memory *ladder.Memory, ways delivery.Ways) {
	for i := range findings {
		f := &findings[i]
		if f.Call != nil && ways.Agent(f.To) {
			f.Call = nil
		}
		climb := memory.Tasks[f.ID].Ladder
		if f.PendingCall != nil && ways.Agent(f.PendingCall.Arguments.AssignedTo) && (climb == nil || !climb.LostOffer) {
			f.PendingCall = nil
		}
	}
}

func loggedSteps(findings []ladder.Finding) []board.Step {
	steps := make([]board.Step, len(findings))
	for i := range findings {
		f := &findings[i]
		steps[i] = board.Step{
			TaskID: f.ID, Title: f.Title, Assignee: f.Assignee, State: f.State, Reason: f.Reason,
			Action: f.Action, To: f.To, Nudge: f.Nudge, Why: f.Why, Message: f.Message, Call: f.Call,
		}
		if f.Assignee == "" {
			steps[i].Holder = f.Holder
		}
	}
	return steps
}
