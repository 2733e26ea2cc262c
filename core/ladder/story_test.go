package ladder_test

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

const day = 24 * 60

var start = time.Date(2047, time.March, 4, 9, 0, 0, 0, time.UTC)

func at(minute float64) time.Time { return start.Add(time.Duration(minute * float64(time.Minute))) }

type edit = func(*task.Task)

// job is in progress with ada, and stalled at minute 0 unless edited.
func job(id string, edits ...edit) task.Task {
	t := task.Task{ID: id, Title: "Job " + id, Status: task.InProgress, Assignee: "ada", UpdatedAt: at(-90)}
	for _, edit := range edits {
		edit(&t)
	}
	return t
}

func since(minute float64) edit  { return func(t *task.Task) { t.UpdatedAt = at(minute) } }
func is(status task.Status) edit { return func(t *task.Task) { t.Status = status } }
func by(holder string) edit      { return func(t *task.Task) { t.Assignee = holder } }
func after(ids ...string) edit   { return func(t *task.Task) { t.BlockedBy = ids } }
func under(parent string) edit   { return func(t *task.Task) { t.Parent = parent } }
func failed(times int) edit      { return func(t *task.Task) { t.Failures = times } }
func titled(title string) edit   { return func(t *task.Task) { t.Title = title } }
func backup(name string) edit    { return func(t *task.Task) { t.Backup = name } }
func until(minute float64) edit  { return func(t *task.Task) { t.DeferUntil = at(minute) } }
func timeless(t *task.Task)      { t.UpdatedAt = time.Time{} }
func unheld(t *task.Task)        { t.Assignee, t.Status = "", task.Open }
func unreadable(t *task.Task)    { t.Unreadable = true }

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// team is a board whose memory goes through JSON between calls, as it does in a store.
type team struct {
	t      fataler
	policy ladder.Policy
	memory ladder.Memory
}

func newTeam(t fataler, edits ...func(*ladder.Policy)) *team {
	policy := ladder.DefaultPolicy()
	for _, edit := range edits {
		edit(&policy)
	}
	return &team{t: t, policy: policy}
}

func withBackup(p *ladder.Policy) { p.Backup = "cy" }
func noNudges(p *ladder.Policy)   { p.Nudges = 0 }

func (m *team) encoded(memory ladder.Memory) string {
	text, err := json.Marshal(memory, json.Deterministic(true))
	if err != nil {
		m.t.Fatalf("%v", err)
	}
	return string(text)
}

func (m *team) watch(minute float64, tasks ...task.Task) ladder.Outcome {
	m.t.Helper()
	before := m.encoded(m.memory)
	outcome := ladder.Decide(tasks, m.memory, m.policy, at(minute))
	if m.encoded(m.memory) != before {
		m.t.Fatalf("Decide changed the memory that it was given")
	}
	stored := m.encoded(outcome.Memory)
	if m.policy.Mode != ladder.Projected && outcome.Changed != (stored != before) {
		m.t.Fatalf("Changed is %v, but the memory went from %s to %s", outcome.Changed, before, stored)
	}
	m.memory = ladder.Memory{}
	if err := json.Unmarshal([]byte(stored), &m.memory); err != nil {
		m.t.Fatalf("%v", err)
	}
	return outcome
}

// say records a check-in as the service does, and returns it for further edits.
func (m *team) say(minute float64, agent string, state ladder.AgentState) *ladder.CheckIn {
	return m.sayIn(minute, agent, "", state)
}

// sayIn is say for a named session, which comes to hold some tasks.
func (m *team) sayIn(minute float64, agent, session string, state ladder.AgentState, holds ...string) *ladder.CheckIn {
	for _, id := range holds {
		m.policy.Holds = append(m.policy.Holds, ladder.Hold{TaskID: id, Agent: agent, Session: session, At: at(minute)})
	}
	checkIn := ladder.CheckIn{Agent: agent, Session: session, State: state, Since: at(minute), At: at(minute)}
	var others []ladder.CheckIn
	for _, last := range m.policy.CheckIns {
		if last.Agent != agent || last.Session != session {
			others = append(others, last)
		} else if last.State == state {
			checkIn.Since = last.Since
		}
	}
	others = append(others, checkIn)
	m.policy.CheckIns = others
	return &others[len(others)-1]
}

func hours(t fataler, text string) ladder.Hours {
	t.Helper()
	parsed, err := ladder.ParseHours(text, time.UTC)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return parsed
}

type said = map[string]string

func states(outcome ladder.Outcome) said {
	got := said{}
	for _, wait := range outcome.Waiting {
		got[wait.ID] = "waiting/" + string(wait.Reason)
	}
	for _, finding := range outcome.Findings {
		got[finding.ID] = fmt.Sprintf("%s/%s", finding.State, finding.Reason)
	}
	return got
}

func steps(outcome ladder.Outcome) said {
	got := said{}
	for _, finding := range outcome.Findings {
		got[finding.ID] = fmt.Sprintf("%s %s%s", finding.Action, finding.To, finding.Why)
	}
	return got
}

func same[T any](t fataler, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// expect watches one task, and names the step that it should get.
func (m *team) expect(minute float64, want string, tasks ...task.Task) ladder.Finding {
	m.t.Helper()
	outcome := m.watch(minute, tasks...)
	if got := steps(outcome)[tasks[0].ID]; got != want {
		m.t.Fatalf("minute %v: %s got %q, want %q", minute, tasks[0].ID, got, want)
	}
	for _, finding := range outcome.Findings {
		if finding.ID == tasks[0].ID {
			return finding
		}
	}
	return ladder.Finding{}
}
