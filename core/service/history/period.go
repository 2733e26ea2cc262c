package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
)

// period adds up the totals of a span of time, one board after another.
type period struct {
	from, to time.Time
	// seen says that anything at all was recorded in it.
	seen   bool
	totals Totals
	// days is indexed from the date of from.
	days    []DayTotals
	boards  []BoardTotals
	agents  map[string]*AgentTotals
	carried Carried
	// recoveries holds how long each took, and recoveredAfter counts them by board.RecoverySteps.
	recoveries     []time.Duration
	recoveredAfter [len(board.RecoverySteps)]int
	// aided counts the recoveries in which a person had a hand but not the last step, and relapses those that did not last.
	aided, relapses int
	// left counts the tasks that went missing from their list while in trouble.
	left    int
	gates   Gates
	reasons map[string]int
	// partial names the boards whose totals have rows missing.
	partial []string
}

func newPeriod(from, to time.Time) *period {
	p := &period{from: from, to: to, agents: map[string]*AgentTotals{}, reasons: map[string]int{}}
	for date := from.Truncate(day); !date.After(to); date = date.Add(day) {
		p.days = append(p.days, DayTotals{Date: date.UTC().Format(time.DateOnly)})
	}
	return p
}

// boardSum is one board's part of a period while it is being added. Task hashes mean nothing beyond it.
type boardSum struct {
	*period
	share  Totals
	active bool
	tasks  map[uint32]*taskSum
	// byAgent holds the facts that have been counted for an agent, as bits.
	byAgent map[agentTask]uint8
}

// taskSum holds the facts that have been counted for a task, as bits: in all, and on the date being added.
type taskSum struct {
	facts, factsOfDay uint8
	date              int
	// leftAt and listedAt are the last times at which it went missing, and at which it was seen.
	leftAt, listedAt time.Time
}

type agentTask struct {
	agent *AgentTotals
	task  uint32
}

// once sets a fact's bit, and reports whether it was clear.
func once(bits *uint8, fact board.Fact) bool {
	was := *bits
	*bits |= 1 << fact
	return *bits != was
}

// addBoard adds a board's days. troubles is nil unless the board had a list in the period.
func (p *period) addBoard(name string, days []*board.Day, troubles []board.Row) {
	sum := boardSum{period: p, active: troubles != nil, tasks: map[uint32]*taskSum{}, byAgent: map[agentTask]uint8{}}
	slices.SortStableFunc(days, func(a, b *board.Day) int { return b.Start.Compare(a.Start) })
	for _, d := range days {
		sum.addDay(d)
	}
	// An earlier release marked a trouble only on days with a step, so one that still goes on may be in no day's totals.
	for _, trouble := range troubles {
		if once(&sum.task(trouble.Value).facts, trouble.Fact) {
			sum.share.countTask(trouble.Fact)
			p.totals.countTask(trouble.Fact)
		}
	}
	for _, t := range sum.tasks {
		if !t.leftAt.IsZero() && !t.listedAt.After(t.leftAt) {
			p.left++
		}
	}
	if sum.active {
		p.boards = append(p.boards, BoardTotals{Board: name, Totals: sum.share})
	}
}

func (s *boardSum) task(hash uint32) *taskSum {
	if s.tasks[hash] == nil {
		s.tasks[hash] = &taskSum{date: -1}
	}
	return s.tasks[hash]
}

func (s *boardSum) addDay(d *board.Day) {
	date := int(d.Start.Sub(s.from.Truncate(day)) / day)
	if date < 0 || date >= len(s.days) {
		return
	}
	if d.Partial && !slices.Contains(s.partial, d.Board) {
		s.partial = append(s.partial, d.Board)
	}
	first, last := int(s.from.Truncate(time.Minute).Sub(d.Start)/time.Minute), int(s.to.Truncate(time.Minute).Sub(d.Start)/time.Minute)
	agents := make([]*AgentTotals, len(d.Names)+1)
	for _, row := range d.Rows {
		if int(row.First) > last || int(row.Last) < first || int(row.Name) >= len(agents) {
			continue
		}
		s.seen = true
		if row.Name > 0 && agents[row.Name] == nil && row.Fact != board.FactGateReason {
			agents[row.Name] = s.agent(d.NameOf(row))
		}
		s.addRow(d, date, row, agents[row.Name])
	}
	for _, stop := range d.Stops {
		if !stop.At.Before(s.from.Truncate(time.Minute)) && !stop.At.After(s.to) {
			s.addStop(stop)
		}
	}
}

func (p *period) agent(name string) *AgentTotals {
	key := task.NameKey(name)
	if p.agents[key] == nil {
		p.agents[key] = &AgentTotals{Agent: name}
	}
	return p.agents[key]
}

func (s *boardSum) addRow(d *board.Day, date int, row board.Row, agent *AgentTotals) {
	count := int(row.Value)
	switch row.Fact {
	case board.FactHeld:
		s.markAgent(agent, row)
	case board.FactStalled, board.FactFailing, board.FactRecovered, board.FactCancelled, board.FactLeft:
		s.markTask(date, row, d.Start.Add(time.Duration(row.Last)*time.Minute))
		s.markAgent(agent, row)
	case board.FactRecovery:
		s.recoveries = append(s.recoveries, time.Duration(count)*time.Second)
		s.recoveredAfter[min(int(row.Detail), len(s.recoveredAfter)-1)]++
	case board.FactAided:
		s.aided += count
	case board.FactRelapse:
		s.relapses += count
	case board.FactUndelivered:
		s.carried.Undelivered += count
	case board.FactGatePassed:
		s.gates.Passed += count
	case board.FactGateStopped:
		s.gates.Stopped += count
	case board.FactGateReason:
		s.reasons[cmp.Or(d.NameOf(row), "other")] += count
	default:
		if row.Fact.Kind() != nil {
			s.addSteps(date, row, agent)
		}
	}
}

func (s *boardSum) addSteps(date int, row board.Row, agent *AgentTotals) {
	s.active = true
	carried := &s.carried.Sent
	switch row.Detail {
	case board.CarriedByCaller:
		carried = &s.carried.ByCaller
	case board.CarriedInShadow:
		carried = &s.carried.Shadow
	}
	sums := []*board.StepCounts{carried, &s.totals.StepCounts, &s.share.StepCounts, &s.days[date].StepCounts}
	if agent != nil {
		sums = append(sums, &agent.StepCounts)
	}
	for _, sum := range sums {
		*row.Fact.Kind().In(sum) += int(row.Value)
	}
}

func (s *boardSum) markTask(date int, row board.Row, at time.Time) {
	s.active = true
	t := s.task(row.Value)
	latest := &t.listedAt
	if row.Fact == board.FactLeft {
		latest = &t.leftAt
	}
	if at.After(*latest) {
		*latest = at
	}
	if once(&t.facts, row.Fact) {
		s.totals.countTask(row.Fact)
		s.share.countTask(row.Fact)
	}
	if t.date != date {
		t.date, t.factsOfDay = date, 0
	}
	if once(&t.factsOfDay, row.Fact) {
		s.days[date].countTask(row.Fact)
	}
}

func (s *boardSum) markAgent(agent *AgentTotals, row board.Row) {
	const trouble = 1<<board.FactStalled | 1<<board.FactFailing
	if agent == nil {
		return
	}
	key := agentTask{agent, row.Value}
	facts, held := s.byAgent[key]
	if !held {
		agent.Held++
	}
	if facts&trouble == 0 && 1<<row.Fact&trouble != 0 {
		agent.Troubled++
	}
	if once(&facts, row.Fact) {
		agent.countTask(row.Fact)
		s.byAgent[key] = facts
	}
}

func (p *period) addStop(stop board.Stop) {
	latest := p.gates.Latest
	// Of two at one instant, the one that was added later comes first.
	at := slices.IndexFunc(latest, func(other board.Stop) bool { return !other.At.After(stop.At) })
	if at < 0 {
		at = len(latest)
	}
	latest = slices.Insert(latest, at, stop)
	p.gates.Latest = latest[:min(len(latest), board.LatestStops)]
}

func (t *Totals) countTask(fact board.Fact) {
	switch fact {
	case board.FactStalled:
		t.Stalled++
	case board.FactFailing:
		t.Failing++
	case board.FactRecovered:
		t.Recovered++
	case board.FactCancelled:
		t.Cancelled++
	default:
	}
}

// fill puts the period's figures into a report, each list with the most troubled first.
func (p *period) fill(report *Report) {
	report.Totals, report.Days, report.Boards = p.totals, p.days, p.boards
	report.Carried, report.Gates = p.carried, p.gates
	slices.SortFunc(report.Boards, func(a, b BoardTotals) int {
		return cmp.Or(b.Stalled+b.Failing-a.Stalled-a.Failing, strings.Compare(a.Board, b.Board))
	})
	for agent := range maps.Values(p.agents) {
		report.Agents = append(report.Agents, *agent)
	}
	slices.SortFunc(report.Agents, func(a, b AgentTotals) int {
		return cmp.Or(b.Stalled+b.Failing-a.Stalled-a.Failing, strings.Compare(a.Agent, b.Agent))
	})
	for reason, count := range p.reasons {
		report.Gates.Reasons = append(report.Gates.Reasons, ReasonCount{reason, count})
	}
	slices.SortFunc(report.Gates.Reasons, func(a, b ReasonCount) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Reason, b.Reason)) })
	for i := range report.Gates.Latest {
		stop := &report.Gates.Latest[i]
		stop.At = stop.At.Truncate(time.Second)
	}
	after := p.recoveredAfter
	report.RecoveredAfter = RecoveredAfter{
		Nothing: after[0], Nudge1: after[1], Nudge2: after[2], Reassign: after[3], Person: after[4], Revive: after[5],
	}
	// The recovery that a relapse takes back may lie before the period.
	report.Relapses = min(p.relapses, report.RecoveredAfter.Revive)
	if ended := len(p.recoveries) - report.Relapses; ended > 0 {
		alone := max(ended-report.RecoveredAfter.Person-p.aided, 0)
		report.WithoutPerson = &Share{Count: alone, Of: ended, Percent: 100 * alone / ended}
	}
}
