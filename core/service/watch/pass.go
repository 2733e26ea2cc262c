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
)

// Pass is one run of the pipeline on a board. Every way from a list to a step is one: watch, watch_source, a sweep and up.
type Pass struct {
	Now   time.Time
	Board *board.Board
	Sight
	// Settings are the call's own. The board's saved ones fill the gaps.
	Settings board.Settings
	// Unattended says that no caller will pass messages on, so only steps that have a way can be taken.
	Unattended bool
	Mode
	// Machine is nil unless the list comes from up.
	Machine *Machine
	// Wake is set to when the first step that waits for its hours can be taken. Zero means that none waits.
	Wake time.Time
}

// WakeAt brings Wake forward to a moment that is still to come.
func (p *Pass) WakeAt(moment time.Time) {
	if moment.After(p.Now) && (p.Wake.IsZero() || moment.Before(p.Wake)) {
		p.Wake = moment
	}
}

func (p *Pass) stores() bool { return !p.DryRun && !p.Board.Caller.Keyless() }

func (p *Pass) acts() bool { return p.stores() && p.Board.Caller.Plan == tool.Pro }

// Run takes a pass from what its source saw through the other stages: judge, commit, deliver.
// After a version conflict it judges again, on the board as it then is.
func (s *Service) Run(ctx context.Context, pass *Pass) (*Result, error) {
	if !pass.stores() {
		judged, err := s.judge(ctx, pass)
		return judged.result.shown(pass), err
	}
	var judged judgment
	change := func(b *board.Board, batch *store.Batch) (*board.Entry, *board.Settings, error) {
		pass.Board = b
		err := s.see(ctx, pass, batch)
		if err == nil {
			judged, err = s.judge(ctx, pass)
		}
		if err != nil {
			return nil, nil, err
		}
		entry, err := pass.remember(&judged)
		return entry, &judged.settings, err
	}
	sent, err := s.Deliveries.Update(ctx, pass.Now, pass.Board, change)
	if err != nil {
		return nil, err
	}
	result := judged.result
	for i := range judged.outcome.Steps() {
		result.Findings[i].Delivery = string(sent.Status(i, sent.Deliveries))
	}
	for i := range result.Notices {
		result.Notices[i].Delivery = string(sent.Status(len(judged.outcome.Steps())+i, sent.Deliveries))
	}
	for i := range result.Findings {
		if finding := &result.Findings[i]; finding.Why == ladder.WhyOffHours {
			pass.WakeAt(finding.NextAt)
		}
	}
	withholdGivenCalls(result.Findings, sent.Steps[len(sent.Steps)-len(judged.gives):], pass.Board.Gives)
	result.Warn(delivery.Misses(sent)...)
	return result.shown(pass), nil
}

// judgment is what a pass made of its list, before any of it is stored.
type judgment struct {
	settings board.Settings
	ways     delivery.Ways
	outcome  ladder.Outcome
	// notices are the steps about the board as a whole.
	notices []board.Step
	// gives are the person's waiting gives that the pass is to deliver.
	gives  []board.Step
	result *Result
}

func (s *Service) judge(ctx context.Context, pass *Pass) (j judgment, err error) {
	j.settings = pass.settings()
	j.ways = s.Deliveries.Ways(pass.Now, pass.Board, &j.settings)
	j.notices = pass.Notices
	if pass.Trouble.Why != "" {
		j.notices = slices.Concat(pass.announce(j.ways.NextAsk()), pass.Notices)
	}
	if pass.List == nil {
		j.result = &Result{}
		return j, nil
	}
	if pass.Machine != nil {
		pass.Board.Memory = pass.Board.Memory.AfterSleep(pass.Machine.Slept, pass.Now)
	}
	policy := pass.policy(&j.settings, j.ways)
	j.gives = pass.takeGives(j.ways, &policy)
	if j.outcome, err = s.decide(ctx, pass, policy); err != nil {
		return j, err
	}
	j.result = resultOf(pass, &j.outcome)
	if pass.Explain != "" {
		j.result.saySettings(pass, &j.settings)
	}
	return j, nil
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
		if board.KindOf(step.Action).AsksPerson {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// settings fills the gaps in the call's own. An explanation is of what the last call would do, so it takes that call's first.
func (p *Pass) settings() board.Settings {
	settings := p.Settings
	if p.Explain != "" {
		settings = settings.FilledFrom(&p.Board.LastSettings)
	}
	settings = settings.OnBoard(&p.Board.Record)
	if p.Machine != nil && settings.DefaultHolder == "" {
		settings.DefaultHolder = onlyAgent(p.Board.Agents.Sessions)
	}
	return settings
}

func (p *Pass) policy(settings *board.Settings, ways delivery.Ways) ladder.Policy {
	caller := &p.Board.Caller
	policy := settings.Policy()
	policy.DryRun = p.DryRun
	policy.Explain = p.Explain
	policy.Paused, policy.RefusedUntil = caller.Paused, caller.RefusedUntil
	p.Board.Agents.Inform(&policy)
	policy.Routed = ways.Wakes
	policy.Partial = p.List.MorePages
	policy.Tracker = p.List.Format
	if p.Machine != nil {
		p.Machine.inform(&policy)
	}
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

// remember puts a judgment on the board, and returns its events.
func (p *Pass) remember(j *judgment) (*board.Entry, error) {
	b := p.Board
	entry := board.NewEntry(p.Now, b.Name)
	entry.Sweep = p.Unattended
	entry.OfferToBackup = j.settings.OffersToBackup()
	entry.Steps = slices.Concat(loggedSteps(&j.outcome), j.notices, j.gives)
	entry.Changes = j.outcome.Changes
	if p.List == nil {
		return entry, nil
	}
	if entry.OfferToBackup {
		withholdCalls(j.result.Findings, &j.outcome.Memory, j.ways)
	}
	if j.outcome.Changed {
		b.Memory = j.outcome.Memory
	}
	if !p.Unattended {
		b.RememberSettings(&p.Settings)
		b.LastCommand = j.ways.HasCommand()
	}
	// An old list says nothing of how the board looks now, or of which tasks have left.
	if p.ListAge > 0 || !b.Show(p.Now, &j.outcome, j.result.Warnings, j.settings.Policy().Nudges) {
		return entry, nil
	}
	b.Snapshot.Format = p.List.Format
	entry.Seen = b.SeeList(p.Now, p.List.Tasks, &j.outcome, j.settings.DefaultHolder)
	dropped, err := b.Trim(p.List.Tasks)
	if dropped > 0 {
		j.result.Warn(fault.Field{Path: "board", Message: fmt.Sprintf(
			"has more to remember than 300 KB, so %s that left the list longest ago were forgotten", ladder.Count(dropped, "task"))})
	}
	return entry, err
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

func loggedSteps(outcome *ladder.Outcome) []board.Step {
	findings := outcome.Steps()
	steps := make([]board.Step, 0, len(findings)+len(outcome.Notices))
	for i := range findings {
		f := &findings[i]
		step := board.Step{
			TaskID: f.ID, Title: f.Title, Assignee: f.Assignee, State: f.State, Reason: f.Reason,
			Action: f.Action, To: f.To, Nudge: f.Nudge, Why: f.Why, Message: f.Message, Call: f.Call, Session: f.Session,
			How: f.How, Handover: f.Handover,
		}
		// A launch with no call carries out the person's give, of which the holder has heard.
		step.Skip.Holder = f.How == ladder.HowLaunch && f.Call == nil
		if f.Assignee == "" {
			step.Holder = f.Holder
		}
		steps = append(steps, step)
	}
	for _, notice := range outcome.Notices {
		steps = append(steps, board.Step{Action: notice.Action, Why: notice.Why, Message: notice.Message, Resumable: notice.Resumable})
	}
	return steps
}
