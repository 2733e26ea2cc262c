package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

const (
	day     = 24 * time.Hour
	maxDays = int(board.Keep / day)
	// migrateFor is how long one report works on a first-release log. It leaves time to answer inside API Gateway's limit.
	migrateFor = 15 * time.Second
	// maxOpen is how many tasks that need the person a report lists.
	maxOpen = 2000
)

// ReportArgs are the arguments of report. Its days reach back as far as the log does.
type ReportArgs struct {
	Days int `json:"days" arg:"min=1,max=35" default:"7" doc:"At most 35."`
	board.Only
}

func init() { tools.Add((*Service).reportTool) }

func (s *Service) reportTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "report", Title: "Report on the week", Set: tool.Watch, Function: "report", ReadOnly: true, Idempotent: true,
		Description: "The last days in a few sentences to forward: what stalled, what was done, what recovered and what still " +
			"needs the person, with totals by day, board and agent.",
	}, func(ctx context.Context, call tool.Call, a *ReportArgs) (*Report, error) {
		r := &reporting{days: a.Days, only: a.Board, watched: map[string][]board.Row{}}
		return &r.Report, s.report(ctx, call, r)
	})
}

// reporting is a report in the making.
type reporting struct {
	Report
	days int
	plan tool.Plan
	// only is the one board that was asked for, or "".
	only    string
	current *period
	// watched holds the boards that had a list in the period, with a mark for each present trouble, until their totals are added.
	watched map[string][]board.Row
	// known counts the boards that exist, stuck the tasks in trouble on those in watched, and open those that need the person.
	known, stuck, open int
	// noticed names the boards with a sweep's notice that are not silent yet.
	noticed []string
	// down names the boards whose fleet is down.
	down []string
	// oldUntil is when the first release last changed a board.
	oldUntil time.Time
}

func (s *Service) report(ctx context.Context, call tool.Call, r *reporting) error {
	now := call.Now
	r.plan = call.Caller.Plan
	r.current = newPeriod(now.Add(-time.Duration(r.days)*day), now)
	r.From, r.To = r.current.from.Truncate(time.Second), now.Truncate(time.Second)
	if call.Caller.Keyless() {
		r.Text, r.Note = keylessNote, keylessNote
		return nil
	}
	view := board.NewView(call.Caller)
	listing := board.Listing{Board: r.only, Expected: maxBoardsPage, Agents: true, Unwatched: true}
	if err := s.boards.Each(ctx, now, view, listing, r.addBoard); err != nil {
		return err
	}
	if err := s.quoteQuestions(ctx, now, view, r.NeedsPerson); err != nil {
		return err
	}
	if err := s.addTotals(ctx, now, view, r); err != nil {
		return err
	}
	slices.Sort(r.noticed)
	slices.Sort(r.down)
	slices.Sort(r.ProEnded)
	slices.SortFunc(r.SilentBoards, func(a, b SilentBoard) int { return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.Board, b.Board)) })
	r.Omitted = r.open - len(r.NeedsPerson)
	r.Text = r.text()
	if r.only != "" && r.known == 0 && !r.current.seen {
		r.Warn(fault.Field{Path: "board", Message: "has not been watched. " + s.boards.Hint(ctx, now, call.Caller.Account)})
	}
	r.Warn(s.boards.Damage(ctx, now, view)...)
	return nil
}

// addBoard takes what the totals cannot show: how a board stands now.
func (r *reporting) addBoard(listed *board.Listed) bool {
	open := openQuestions(listed, r.current.to)
	r.open += len(open)
	r.NeedsPerson = addQuestions(r.NeedsPerson, open)
	if !listed.Watched() {
		return true
	}
	asOf := listed.Snapshot.AsOf
	r.known++
	if listed.History.OldUntil.After(r.oldUntil) {
		r.oldUntil = listed.History.OldUntil
	}
	if proEnded(&listed.Record, r.plan) {
		r.ProEnded = append(r.ProEnded, listed.Name)
	}
	if silent(asOf, r.current.to) {
		r.SilentBoards = append(r.SilentBoards, SilentBoard{Board: listed.Name, Since: asOf})
	} else if why := listed.Notice.Why; why == board.WhySourceDown || why == board.WhyBoardSilent {
		r.noticed = append(r.noticed, listed.Name)
	} else if fleetDown(&listed.Record) {
		r.down = append(r.down, listed.Name)
	}
	if asOf.After(r.current.to) || asOf.Before(r.From) {
		return true
	}
	troubles := []board.Row{}
	for id, remembered := range listed.Memory.Tasks {
		fact, _ := board.TroubleFact(remembered.Trouble.State)
		if remembered.Trouble.Active() {
			troubles = append(troubles, board.Row{Fact: fact, Value: board.TaskHash(id)})
		}
	}
	r.watched[listed.Name] = troubles
	// Those that need the person, or that the person has set aside, are not counted as stuck.
	known := map[string]bool{}
	for i := range open {
		known[open[i].TaskID] = true
	}
	for _, aside := range listed.Memory.SetAside(r.current.to) {
		known[aside.ID] = true
	}
	r.stuck += len(troubles)
	for id := range known {
		if listed.Memory.Tasks[id].Trouble.Active() {
			r.stuck--
		}
	}
	return true
}

func (s *Service) addTotals(ctx context.Context, now time.Time, view *board.View, r *reporting) error {
	deadline := time.Now().Add(migrateFor)
	migrated, err := s.boards.MigrateTotals(ctx, now, view, r.oldUntil, func() bool { return time.Now().Before(deadline) })
	if err != nil {
		return err
	}
	if !migrated {
		r.Warn(fault.Field{Path: "totals", Message: "are too low: an earlier release's log is still being counted. Call again to go on"})
	}
	current, span := r.current, r.current.to.Sub(r.current.from)
	// Totals are kept by the minute, and the minute at the border belongs to the later period.
	previous := newPeriod(current.from.Add(-span), current.from.Add(-time.Minute))
	stillKept := 2*span <= board.Keep
	read := board.Period{From: current.from, To: now, Board: r.only}
	if stillKept {
		read.From = previous.from
	}
	err = s.boards.EachTotals(ctx, now, view, read, func(days []*board.Day) {
		name := days[0].Board
		current.addBoard(name, days, r.watched[name])
		previous.addBoard(name, days, nil)
		delete(r.watched, name)
	})
	for name, troubles := range r.watched {
		current.addBoard(name, nil, troubles)
	}
	current.fill(&r.Report)
	if stillKept && previous.seen {
		r.Previous = &Previous{From: previous.from.Truncate(time.Second), To: r.From, Totals: previous.totals}
	}
	if len(current.partial) > 0 {
		slices.Sort(current.partial)
		r.Warn(fault.Field{Path: "totals", Message: "may be too low for " + ladder.List(current.partial, named) +
			": a day had more tasks than its totals can hold, or they were damaged"})
	}
	return err
}
