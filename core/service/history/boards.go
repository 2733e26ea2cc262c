package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

const (
	maxBoardsPage = 1000
	// sessionsInAPage ends a page early, which bounds the memory that a list of crowded boards takes.
	sessionsInAPage = 5 * board.MaxSessions
	// shownAside is how many tasks that were set aside a board shows.
	shownAside = 20
)

// BoardList is what boards returns.
type BoardList struct {
	// Boards is sorted by name within a page. Pages follow the store's order.
	Boards []Board `json:"boards"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitzero"`
	Note       string `json:"note,omitzero"`
	// Omitted counts the findings, and then boards, left out for size. Ask for one board to see its own.
	Omitted int   `json:"omitted,omitzero"`
	Live    *Live `json:"live,omitzero" arg:"hidden"`
	tool.Warned
}

// Board is a board as it looked at AsOf: when it last changed, or at its first call of the day.
type Board struct {
	Board string `json:"board"`
	// AsOf is zero for a scheduled board that has had no list yet.
	AsOf   time.Time     `json:"as_of,omitzero"`
	Counts ladder.Counts `json:"counts"`
	// Findings holds the first 20.
	Findings []Finding `json:"findings"`
	// NeedsPerson counts all the tasks that wait for the person's answer.
	NeedsPerson int `json:"needs_person"`
	// SetAside holds the first 20 tasks that a snooze or an answer keeps quiet.
	SetAside []ladder.Aside `json:"set_aside,omitempty"`
	// Agents holds those that check in, by name.
	Agents []Agent `json:"agents"`
	// NudgesBeforeReassign is how many rungs of each ladder are nudges.
	NudgesBeforeReassign int `json:"nudges_before_reassign"`
	// Rules are the settings in force that say who is told, and when.
	Rules Rules `json:"rules,omitzero"`
	// Warnings holds the first few about its list.
	Warnings  []fault.Field        `json:"warnings,omitempty"`
	Schedule  *board.ShownSchedule `json:"schedule,omitzero"`
	LastSweep time.Time            `json:"last_sweep,omitzero"`
	LastError string               `json:"last_error,omitzero"`
	// Notice is what is wrong with the board as a whole, until it is over.
	Notice ladder.Why `json:"notice,omitzero"`
	// Problem is set while the board itself needs the person.
	Problem *Problem `json:"problem,omitzero"`

	cursor string
}

// Rules is part of a board's settings.
type Rules struct {
	DefaultHolder string   `json:"default_holder,omitzero"`
	BackupAgent   string   `json:"backup_agent,omitzero"`
	People        []string `json:"people,omitempty"`
	PersonHours   string   `json:"person_hours,omitzero"`
	AgentHours    string   `json:"agent_hours,omitzero"`
	Timezone      string   `json:"timezone,omitzero"`
}

// Finding is a finding with its place on its ladder.
type Finding struct {
	ladder.Finding
	Ladder ladder.Place `json:"ladder"`
	// LastStep is nil before the first step of this climb.
	LastStep    *LastStep `json:"last_step,omitzero"`
	NeedsPerson bool      `json:"needs_person,omitzero"`
}

// LastStep is a task's latest step, as it was taken.
type LastStep struct {
	Action ladder.Action `json:"action"`
	To     string        `json:"to,omitzero"`
	// Shadow says that it only would have been taken. ByCaller says that it had no route, and was handed to the caller.
	Shadow   bool `json:"shadow,omitzero"`
	ByCaller bool `json:"by_caller,omitzero"`
	// Lost says that it never arrived.
	Lost bool `json:"lost,omitzero"`
}

// Shrink leaves out details from the last board backwards, and then boards. The cursor leads on to those.
func (r *BoardList) Shrink(excess int) bool {
	before := r.Omitted
	for i := range slices.Backward(r.Boards) {
		b := &r.Boards[i]
		r.Omitted += tool.DropLast(&b.Findings, 0, &excess) + tool.DropLast(&b.SetAside, 0, &excess) + tool.DropLast(&b.Agents, 0, &excess)
	}
	slices.SortFunc(r.Boards, func(a, b Board) int { return strings.Compare(a.cursor, b.cursor) })
	if dropped := tool.DropLast(&r.Boards, 1, &excess); dropped > 0 {
		r.Omitted += dropped
		r.NextCursor = r.Boards[len(r.Boards)-1].cursor
	}
	if r.Live != nil && excess > 0 {
		r.Omitted += len(r.Live.Boards) + tool.DropLast(&r.Live.NeedsPerson, 1, &excess)
		clear(r.Live.Boards)
	}
	r.sortByName()
	return r.Omitted > before
}

func (r *BoardList) sortByName() {
	slices.SortFunc(r.Boards, func(a, b Board) int { return strings.Compare(a.Board, b.Board) })
}

// BoardsArgs are the arguments of boards.
type BoardsArgs struct {
	board.Only
	TaskID string `json:"task_id" arg:"id" doc:"Only boards on which this task is under way."`
	Limit  int    `json:"limit" arg:"min=1,max=1000" doc:"By default all that fit."`
	Cursor string `json:"cursor" arg:"max=100" doc:"The next_cursor of the page before."`
	// Live is for the page. Such a call is not one of the day's, or a tab that was left open would use them up.
	Live bool `json:"live" arg:"hidden"`
}

// Check refuses a cursor that we did not give.
func (a *BoardsArgs) Check(c *args.Checker) {
	if a.Cursor != "" && !board.IsCursor(a.Cursor) {
		c.Field(&a.Cursor).Fail("must be the next_cursor of an earlier page")
	}
}

func init() { tools.Add((*Service).boardsTool) }

func (s *Service) boardsTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "boards", Title: "List the boards", Set: tool.Watch, ReadOnly: true, Idempotent: true,
		Description: "Each board as last seen: counts, first 20 findings, agents, schedule and last error.",
	}, func(_ context.Context, call tool.Call, a *BoardsArgs) (tool.Work[BoardList], error) {
		call.Quota.Waived = a.Live && !call.Caller.Keyless()
		return func(ctx context.Context) (*BoardList, error) { return s.showBoards(ctx, call, a) }, nil
	})
}

func (s *Service) showBoards(ctx context.Context, call tool.Call, a *BoardsArgs) (*BoardList, error) {
	list := &BoardList{Note: noteFor(call.Caller)}
	if call.Caller.Keyless() {
		return list, nil
	}
	if a.Live {
		list.Live = &Live{Now: call.Now.Truncate(time.Second), Boards: map[string]LiveBoard{}}
	}
	return list, s.listBoards(ctx, call, a, list)
}

func (s *Service) listBoards(ctx context.Context, call tool.Call, a *BoardsArgs, list *BoardList) error {
	limit := cmp.Or(a.Limit, maxBoardsPage)
	// One more board tells whether there is a next page, and the item after that completes it.
	listing := board.Listing{Board: a.Board, After: a.Cursor, Expected: limit + 2, Agents: true, Unwatched: a.Live}
	view := board.NewView(call.Caller)
	schedules := map[string]*board.Schedule{}
	var scheduled []string
	sessions := 0
	err := s.boards.Each(ctx, call.Now, view, listing, func(listed *board.Listed) bool {
		if a.TaskID != "" && len(listed.Memory.Meant(a.TaskID)) == 0 {
			return true
		}
		if a.Live {
			list.Live.NeedsPerson = addQuestions(list.Live.NeedsPerson, openQuestions(listed, call.Now))
		}
		if !listed.Watched() && len(listed.Agents.Sessions) == 0 {
			return true
		}
		if len(list.Boards) == limit || sessions >= sessionsInAPage {
			list.NextCursor = list.Boards[len(list.Boards)-1].cursor
			return a.Live
		}
		sessions += len(listed.Agents.Sessions)
		list.Boards = append(list.Boards, showBoard(listed, call.Caller.Plan, call.Now))
		if a.Live {
			list.Live.add(listed, &list.Boards[len(list.Boards)-1])
		}
		if listed.Schedule != nil {
			schedules[listed.Name] = listed.Schedule
			scheduled = append(scheduled, listed.Cursor)
		}
		return true
	})
	if err == nil && a.Live {
		err = s.quoteQuestions(ctx, call.Now, view, list.Live.NeedsPerson)
	}
	if err != nil {
		return err
	}
	timers, err := s.boards.Timers(ctx, call.Now, view, scheduled)
	for i := range list.Boards {
		shown := &list.Boards[i]
		if schedule := schedules[shown.Board]; schedule != nil {
			shown.addSchedule(schedule, timers[shown.Board], call)
		}
	}
	list.sortByName()
	list.Warn(s.boards.Damage(ctx, call.Now, view)...)
	return err
}

func (b *Board) addSchedule(schedule *board.Schedule, timer board.ShownTimer, call tool.Call) {
	b.Schedule = new(schedule.Shown(b.Board, call.Caller.Plan, timer.Due))
	b.LastSweep = timer.LastSweep.Truncate(time.Second)
	b.LastError = timer.LastError
	if overdue := overdueSweep(b.Schedule, call.Now); overdue != nil {
		b.Problem = overdue
	}
}

func showBoard(listed *board.Listed, plan tool.Plan, now time.Time) Board {
	snapshot, last := &listed.Snapshot, listed.LastSettings.OnBoard(&listed.Record)
	needed, aside := listed.Questions(&listed.Agents, now), listed.Memory.SetAside(now)
	shown := Board{
		Board: listed.Name, AsOf: snapshot.AsOf, Counts: snapshot.Counts, NeedsPerson: len(needed),
		SetAside: slices.Clone(aside[:min(len(aside), shownAside)]), Agents: showAgents(&listed.Agents, new(last.Policy()), now),
		NudgesBeforeReassign: snapshot.Nudges, Warnings: snapshot.Warnings, Notice: listed.Notice.Why,
		Problem: problemOf(&listed.Record, plan, now), cursor: listed.Cursor,
		Rules: Rules{
			DefaultHolder: last.DefaultHolder, BackupAgent: last.BackupAgent, People: last.People,
			PersonHours: last.PersonHours, AgentHours: last.AgentHours, Timezone: last.Timezone,
		},
	}
	for i, quiet := range shown.SetAside {
		shown.SetAside[i].Title = cmp.Or(quiet.Title, snapshot.TitleOf(quiet.ID))
	}
	for _, found := range snapshot.Findings {
		// The snapshot is of the last list, and a task may have been set aside since.
		if slices.ContainsFunc(aside, func(a ladder.Aside) bool { return a.ID == found.ID }) {
			shown.countAsWaiting(found.State)
			continue
		}
		if reply := listed.Memory.Tasks[found.ID].Reply; reply != nil && !reply.At.Before(snapshot.AsOf) {
			found.NextAt = time.Time{} // The answer has changed what comes next.
		}
		shown.Findings = append(shown.Findings, Finding{
			Finding: found, Ladder: listed.Memory.Place(found.ID),
			LastStep:    lastStep(listed, found.ID),
			NeedsPerson: slices.ContainsFunc(needed, func(q board.Question) bool { return q.TaskID == found.ID }),
		})
	}
	return shown
}

func (b *Board) countAsWaiting(state ladder.State) {
	b.Counts.Waiting++
	if state == ladder.Failing {
		b.Counts.Failing--
	} else {
		b.Counts.Stalled--
	}
}

func lastStep(listed *board.Listed, id string) *LastStep {
	climbed := listed.Climbed.Tasks[id].Ladder
	if climbed == nil {
		return nil
	}
	last, revival := climbed.LastStep(), listed.Climbed.Tasks[id].Revival
	switch {
	case revival != nil && revival.Last.After(last.At):
		last = ladder.Step{Action: ladder.Revive, Lost: revival.Failure != ""}
		last.To = cmp.Or(listed.Climbed.Question(id, revival.Last).Assignee, climbed.DefaultHolder)
	case climbed.Began.IsZero():
		return nil
	}
	return &LastStep{
		Action: last.Action, To: last.To, Lost: last.Lost,
		Shadow: listed.Plan != tool.Pro && !climbed.HeldOver, ByCaller: slices.Contains(listed.History.ByCaller, id),
	}
}
