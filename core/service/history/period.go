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

// boardFold is one board's part of a period while it is being added. Task hashes mean nothing beyond it.
type boardFold struct {
	*period
	share  Totals
	active bool
	tasks  map[uint32]*taskFold
	// byAgent holds the facts that have been counted for an agent, as bits.
	byAgent map[agentTask]uint8
}

// taskFold holds the facts that have been counted for a task, as bits: in all, and on the date being added.
type taskFold struct {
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

// addBoard adds a board's days. watched is nil unless the board had a list in the period.
func (p *period) addBoard(name string, days []*board.Day, watched *watchedBoard) {
	fold := boardFold{period: p, active: watched != nil, tasks: map[uint32]*taskFold{}, byAgent: map[agentTask]uint8{}}
	slices.SortStableFunc(days, func(a, b *board.Day) int { return b.Start.Compare(a.Start) })
	for _, d := range days {
		fold.addDay(d)
	}
	if watched != nil {
		// A trouble that has gone on all through the period without a step is in no day's totals.
		for _, trouble := range watched.troubles {
			if once(&fold.task(trouble.Value).facts, trouble.Fact) {
				fold.share.count(trouble.Fact, 1)
				p.totals.count(trouble.Fact, 1)
			}
		}
	}
	for _, t := range fold.tasks {
		if !t.leftAt.IsZero() && !t.listedAt.After(t.leftAt) {
			p.left++
		}
	}
	if fold.active {
		p.boards = append(p.boards, BoardTotals{Board: name, Totals: fold.share})
	}
}

func (f *boardFold) task(hash uint32) *taskFold {
	if f.tasks[hash] == nil {
		f.tasks[hash] = &taskFold{date: -1}
	}
	return f.tasks[hash]
}

func (f *boardFold) addDay(d *board.Day) {
	date := int(d.Start.Sub(f.from.Truncate(day)) / day)
	if date < 0 || date >= len(f.days) {
		return
	}
	if d.Partial && !slices.Contains(f.partial, d.Board) {
		f.partial = append(f.partial, d.Board)
	}
	first, last := int(f.from.Truncate(time.Minute).Sub(d.Start)/time.Minute), int(f.to.Truncate(time.Minute).Sub(d.Start)/time.Minute)
	agents := make([]*AgentTotals, len(d.Names)+1)
	for _, row := range d.Rows {
		if int(row.First) > last || int(row.Last) < first || int(row.Name) >= len(agents) {
			continue
		}
		f.seen = true
		if row.Name > 0 && agents[row.Name] == nil && row.Fact != board.FactGateReason {
			agents[row.Name] = f.agent(d.NameOf(row))
		}
		f.addRow(d, date, row, agents[row.Name])
	}
	for _, stop := range d.Stops {
		if !stop.At.Before(f.from.Truncate(time.Minute)) && !stop.At.After(f.to) {
			f.addStop(stop)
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

func (f *boardFold) addRow(d *board.Day, date int, row board.Row, agent *AgentTotals) {
	count := int(row.Value)
	switch row.Fact {
	case board.FactHeld:
		f.markAgent(agent, row)
	case board.FactStalled, board.FactFailing, board.FactRecovered, board.FactCancelled, board.FactLeft:
		f.markTask(date, row, d.Start.Add(time.Duration(row.Last)*time.Minute))
		f.markAgent(agent, row)
	case board.FactRecovery:
		f.recoveries = append(f.recoveries, time.Duration(count)*time.Second)
		f.recoveredAfter[min(int(row.Detail), len(f.recoveredAfter)-1)]++
	case board.FactUndelivered:
		f.carried.Undelivered += count
	case board.FactGatePassed:
		f.gates.Passed += count
	case board.FactGateStopped:
		f.gates.Stopped += count
	case board.FactGateReason:
		f.reasons[cmp.Or(d.NameOf(row), "other")] += count
	default:
		if row.Fact.Kind() != nil {
			f.addSteps(date, row, agent)
		}
	}
}

func (f *boardFold) addSteps(date int, row board.Row, agent *AgentTotals) {
	f.active = true
	carried := &f.carried.Sent
	switch row.Detail {
	case board.CarriedByCaller:
		carried = &f.carried.ByCaller
	case board.CarriedInShadow:
		carried = &f.carried.Shadow
	}
	sums := []*board.StepCounts{carried, &f.totals.StepCounts, &f.share.StepCounts, &f.days[date].StepCounts}
	if agent != nil {
		sums = append(sums, &agent.StepCounts)
	}
	for _, sum := range sums {
		*row.Fact.Kind().In(sum) += int(row.Value)
	}
}

func (f *boardFold) markTask(date int, row board.Row, at time.Time) {
	f.active = true
	t := f.task(row.Value)
	latest := &t.listedAt
	if row.Fact == board.FactLeft {
		latest = &t.leftAt
	}
	if at.After(*latest) {
		*latest = at
	}
	if once(&t.facts, row.Fact) {
		f.totals.count(row.Fact, 1)
		f.share.count(row.Fact, 1)
	}
	if t.date != date {
		t.date, t.factsOfDay = date, 0
	}
	if once(&t.factsOfDay, row.Fact) {
		f.days[date].count(row.Fact, 1)
	}
}

func (f *boardFold) markAgent(agent *AgentTotals, row board.Row) {
	const trouble = 1<<board.FactStalled | 1<<board.FactFailing
	if agent == nil {
		return
	}
	key := agentTask{agent, row.Value}
	facts, held := f.byAgent[key]
	if !held {
		agent.Held++
	}
	if facts&trouble == 0 && 1<<row.Fact&trouble != 0 {
		agent.Troubled++
	}
	if once(&facts, row.Fact) {
		agent.count(row.Fact, 1)
		f.byAgent[key] = facts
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

func (t *Totals) count(fact board.Fact, count int) {
	switch fact {
	case board.FactStalled:
		t.Stalled += count
	case board.FactFailing:
		t.Failing += count
	case board.FactRecovered:
		t.Recovered += count
	case board.FactCancelled:
		t.Cancelled += count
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
	report.RecoveredAfter = RecoveredAfter{Nothing: after[0], Nudge1: after[1], Nudge2: after[2], Reassign: after[3], Person: after[4]}
}
