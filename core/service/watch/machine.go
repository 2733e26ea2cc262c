package watch

import (
	"slices"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// MaxLists is the most lists that a call takes beside its tracker: two for each session that a board keeps.
const MaxLists = 2000

// Machine is what up sees of a project besides its tracker. It names no path or process, and has none of an agent's words.
type Machine struct {
	// Lists join the tracker's tasks. A task that the tracker has too replaces the tracker's.
	Lists []List `json:"lists,omitempty" arg:"entries=2000"`
	// RestingPlans are those of ladder.Policy.
	RestingPlans []string `json:"resting_plans,omitempty" arg:"name,entries=2000"`
	// Slept are the latest times for which the machine was asleep.
	Slept []ladder.Sleep `json:"slept,omitempty" arg:"entries=50"`
	// FileTime is that of the tracker's file, if it has no times of its own.
	FileTime time.Time `json:"file_time,omitzero"`
	// NoTracker says that tasks is empty because the project has none.
	NoTracker bool `json:"no_tracker,omitzero"`
	// Partial says that some list could not be read.
	Partial bool `json:"partial,omitzero"`
	// Processes, Launchable and Starts are those of ladder.Policy.
	Processes  []ladder.Process `json:"processes,omitempty" arg:"entries=1000"`
	Launchable []string         `json:"launchable,omitempty" arg:"name,entries=50"`
	Starts     []ladder.Start   `json:"starts,omitempty" arg:"entries=1000"`
}

// inform gives a policy what only the machine knows.
func (m *Machine) inform(policy *ladder.Policy) {
	policy.NoTracker = m.NoTracker
	policy.RestingPlans = m.RestingPlans
	policy.Processes = m.Processes
	policy.Launchable = m.Launchable
	policy.Starts = m.Starts
}

// List is tasks that have been read on the machine. Its own members are those of task.List.
type List struct {
	Name    string    `json:"name,omitzero" arg:"name"`
	Changed time.Time `json:"changed,omitzero"`
	Agent   string    `json:"agent,omitzero" arg:"name"`
	Session string    `json:"session,omitzero" arg:"name"`
	Turn    bool      `json:"turn,omitzero"`
	Rows    []Row     `json:"tasks" arg:"entries=10000"`
}

// Row is a task.Task, as far as a list on a machine can state one.
type Row struct {
	ID         string    `json:"id" arg:"required,id"`
	Title      string    `json:"title,omitzero" arg:"max=200"`
	Status     string    `json:"status,omitzero" arg:"name"`
	Assignee   string    `json:"assignee,omitzero" arg:"name"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
	Failures   int       `json:"failures,omitzero" arg:"max=1e9"`
	Backup     string    `json:"backup,omitzero" arg:"name"`
	BlockedBy  []string  `json:"blocked_by,omitempty" arg:"entries=10000"`
	Parent     string    `json:"parent,omitzero"`
	DeferUntil time.Time `json:"defer_until,omitzero"`
	Stall      *float64  `json:"stall_minutes,omitzero" arg:"minutes"`
	Others     []string  `json:"others,omitempty" arg:"name,entries=10"`
	Waits      bool      `json:"waits,omitzero"`
	Unreadable bool      `json:"unreadable,omitzero"`
	AsOf       time.Time `json:"as_of,omitzero"`
}

// Check refuses a status that is not one of ours.
func (r *Row) Check(c *args.Checker) {
	if status, _ := tracker.ParseStatus(r.Status); r.Status != "" && r.Status != string(status) {
		c.Field(&r.Status).Fail("is not a status")
	}
}

// ListOf makes a List of tasks. It leaves out those with no id.
func ListOf(of task.List, tasks []task.Task) List {
	list := List{Name: of.Name, Changed: of.Changed, Agent: of.Agent, Session: of.Session, Turn: of.Turn}
	for i := range tasks {
		t := &tasks[i]
		row := Row{
			t.ID, task.Cut(t.Title, task.MaxTitle), string(t.Status), t.Assignee, t.UpdatedAt, t.Failures, t.Backup,
			t.BlockedBy, t.Parent, t.DeferUntil, nil, t.Others, t.Waits, t.Unreadable, t.AsOf,
		}
		if t.Stall != nil {
			row.Stall = new(t.Stall.Minutes())
		}
		if t.ID != "" {
			list.Rows = append(list.Rows, row)
		}
	}
	return list
}

func (r *Row) task(of *task.List) task.Task {
	t := task.Task{
		ID: r.ID, Title: r.Title, Status: task.Status(r.Status), Assignee: r.Assignee, UpdatedAt: r.UpdatedAt, Failures: r.Failures,
		Backup: r.Backup, BlockedBy: r.BlockedBy, Parent: r.Parent, DeferUntil: r.DeferUntil, Others: r.Others, Waits: r.Waits,
		Unreadable: r.Unreadable, AsOf: r.AsOf, List: of,
	}
	if r.Stall != nil {
		t.Stall = new(board.Minutes(*r.Stall))
	}
	return t
}

// Join adds the machine's lists to the tracker's. The limits hold for all of them together, but for sessions' turns.
func (m *Machine) Join(all *tracker.Board, limits tracker.Options) error {
	all.MorePages = all.MorePages || m.Partial
	if len(m.Lists) == 0 {
		return nil
	}
	places := make(map[string]int, len(all.Tasks))
	for i := range all.Tasks {
		places[all.Tasks[i].ID] = i
	}
	for _, list := range m.Lists {
		of := &task.List{Name: list.Name, Changed: list.Changed, Agent: list.Agent, Session: list.Session, Turn: list.Turn}
		for i := range list.Rows {
			t := list.Rows[i].task(of)
			if place, listed := places[t.ID]; listed {
				t.Row = all.Tasks[place].Row
				all.Tasks[place] = t
				continue
			}
			t.Row, places[t.ID] = len(all.Tasks), len(all.Tasks)
			all.Tasks = append(all.Tasks, t)
		}
	}
	// A session that begins a turn must not stop the watch of a full board, so turns have some room of their own.
	turns := 0
	for i := range all.Tasks {
		if t := &all.Tasks[i]; t.List != nil && t.List.Turn {
			turns++
		}
	}
	room := min(turns, limits.MaxUnfinished, board.MaxSessions)
	if len(all.Tasks) > limits.MaxRows+room {
		return fault.At(fault.TooLarge, "tasks", "and the sessions' lists have more than the limit of %d rows together", limits.MaxRows)
	}
	return tracker.CheckUnfinished(all.Tasks, limits.MaxUnfinished+room, limits.PastUnfinished)
}

// onlyAgent names the one agent that checks in on a board. It is "" if there are none, or several.
func onlyAgent(sessions []*board.Session) string {
	isOther := func(s *board.Session) bool { return task.NameKey(s.Agent) != task.NameKey(sessions[0].Agent) }
	if len(sessions) == 0 || slices.ContainsFunc(sessions, isOther) {
		return ""
	}
	return sessions[0].Agent
}
