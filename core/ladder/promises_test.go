package ladder_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

// The histories are seeded, so a run is the same everywhere. -rapid.seed and -rapid.checks try others.
func TestMain(m *testing.M) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true", "rapid.shrinktime": "3s"}
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	agents   = []string{"ada", "@Ada", "bo", "cy", "di", ""}
	statuses = []task.Status{
		task.Open, task.InProgress, task.InProgress, task.InProgress, task.Blocked, task.Failed, task.NeedReview, task.Deferred,
		task.Done, task.Cancelled,
	}
)

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

// history is a team that does anything, and a caller that makes some of the calls that it is asked to.
type history struct {
	*team
	rapid  *rapid.T
	minute float64
	tasks  []task.Task
	// jobs names the original of each successor.
	jobs map[string]string
}

func newHistory(t *rapid.T) *history {
	h := &history{team: newTeam(t), rapid: t, jobs: map[string]string{}}
	h.policy.Stall = pick(t, "stall", time.Hour, 0, 10*time.Minute)
	h.policy.Cooldown = pick(t, "cooldown", 0, 20*time.Minute, 3*time.Hour)
	h.policy.Nudges = pick(t, "nudges", 2, 0, 1)
	h.policy.Backup = pick(t, "backup", agents...)
	h.policy.DefaultHolder = pick(t, "default holder", "", "cy", "crew")
	h.policy.People = pick(t, "people", nil, []string{"bo"})
	h.policy.PersonHours = hours(t, pick(t, "person hours", "", "08:00-22:00", "Mon-Fri 22:00-06:00"))
	h.policy.AgentHours = hours(t, pick(t, "agent hours", "", "", "06:00-20:00"))
	h.policy.RequireVerification = pick(t, "verification", false, false, true)
	h.policy.KeepGoing = rapid.Bool().Draw(t, "keep going")
	h.policy.Launchable = pick(t, "launchable", nil, []string{"di"})
	for n := range rapid.IntRange(1, 6).Draw(t, "tasks") {
		id := fmt.Sprint("T", n)
		h.jobs[id] = id
		h.tasks = append(h.tasks, job(id, by(pick(t, "holder", agents...)), backup(pick(t, "backup", agents...))))
	}
	return h
}

var agentStates = []ladder.AgentState{
	ladder.AgentWorking, ladder.AgentIdle, ladder.AgentNeedsPerson, ladder.AgentEnded, ladder.AgentLimited,
	ladder.AgentErrored, ladder.AgentLooping,
}

func (h *history) anyCheckIn() {
	t := h.rapid
	agent, session := pick(t, "agent", "ada", "cy", "crew"), pick(t, "session", "", "one", "two")
	holds := pick(t, "holds", nil, nil, []string{"T0"}, []string{"T1"})
	checkIn := h.sayIn(h.minute, agent, session, pick(t, "state", agentStates...), holds...)
	checkIn.Until = pick(t, "limit", at(h.minute+30), at(h.minute+300), at(h.minute+9*day), time.Time{})
	if session == "two" {
		h.policy.Processes = []ladder.Process{pick(t, "process", ladder.Process{Session: session, Wakes: true}, killed(session),
			ladder.Process{Session: session, Gone: true, Resumes: true, Headless: true},
			ladder.Process{Session: session, Gone: true, Resumes: true, ByPerson: true})}
	}
}

func (h *history) change() {
	t := h.rapid
	row, other := &h.tasks[rapid.IntRange(0, len(h.tasks)-1).Draw(t, "row")], pick(t, "other", h.tasks...).ID
	pick(t, "change",
		since(h.minute), is(pick(t, "status", statuses...)), by(pick(t, "holder", agents...)), failed(row.Failures+1), after(other),
		after(),
		under(other), backup(pick(t, "backup", agents...)), until(h.minute+100), timeless,
	)(row)
}

// play makes calls for up to three weeks, within which every ladder is remembered.
func (h *history) play(check func(list []task.Task, outcome ladder.Outcome)) {
	t := h.rapid
	for range rapid.IntRange(10, 40).Draw(t, "calls") {
		h.minute += pick(t, "pause", 60.0, 0, 1, 19.8, 59.4, 200, 750)
		for range pick(t, "changes", 0, 0, 1, 3) {
			h.change()
		}
		if pick(t, "checks in", false, true) {
			h.anyCheckIn()
		}
		list := slices.Clone(h.tasks)
		if pick(t, "partial", false, false, false, true) {
			list = list[rapid.IntRange(0, len(list)).Draw(t, "from"):]
		}
		h.policy.Partial = len(list) < len(h.tasks) && rapid.Bool().Draw(t, "known to be partial")
		outcome := h.watch(h.minute, list...)
		if again := ladder.Decide(list, h.memory, h.policy, at(h.minute)); len(again.Steps()) > 0 {
			t.Fatalf("the same call again takes steps: %v", steps(again))
		}
		check(list, outcome)
		for _, step := range outcome.Steps() {
			for n := 0; step.Call != nil && n < pick(t, "added", 1, 0, 2); n++ {
				id := fmt.Sprint("T", len(h.tasks))
				h.jobs[id] = h.jobs[step.ID]
				spare := backup(pick(t, "backup", agents...))
				h.tasks = append(h.tasks, job(id, by(step.To), since(h.minute), titled(step.Call.Arguments.Title), spare))
			}
		}
	}
}

func (h *history) cooldown() float64 {
	if h.policy.Cooldown > 0 {
		return h.policy.Cooldown.Minutes()
	}
	return max(h.policy.Stall.Minutes(), 1)
}

// takeNews reports whether a question is the first about its task that names some session's present prompt or error, and notes it.
func (h *history) takeNews(step ladder.Finding, told map[string]bool) bool {
	for _, c := range h.policy.CheckIns {
		who := c.Agent
		if c.Session != "" {
			who = fmt.Sprintf("session %q of %s", c.Session, c.Agent)
		}
		prompt := c.State == ladder.AgentNeedsPerson && strings.Contains(step.Message, "held up: "+who+" has waited")
		failure := c.State == ladder.AgentErrored && strings.Contains(step.Message, "an error stopped "+who)
		if news := fmt.Sprint(step.ID, who, c.State, c.Since); (prompt || failure) && !told[news] {
			told[news] = true
			return true
		}
	}
	return false
}

func TestNoTaskGetsTwoStepsWithinACooldown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, last, told := newHistory(t), map[string]float64{}, map[string]bool{}
		h.play(func(_ []task.Task, outcome ladder.Outcome) {
			for _, step := range outcome.Steps() {
				if step.Action == ladder.Revive && step.How != ladder.HowLaunch {
					continue
				}
				least := h.cooldown()
				// What a revive could not mend, or a backup has to, is news too.
				mended := strings.Contains(step.Message, "Its session was") || step.Reason == ladder.ReasonLimited
				if step.Action == ladder.AskPerson && h.takeNews(step, told) || mended && step.Action != ladder.Nudge {
					least = 1
				}
				if before, ok := last[step.ID]; ok && h.minute-before < 0.99*least-1e-6 {
					t.Fatalf("%s got steps at %v and %v", step.ID, before, h.minute)
				}
				last[step.ID] = h.minute
			}
		})
	})
}

// A healthy team works on what is free, in the order of its links, and may drop finished tasks from its list.
func TestAHealthyTeamGetsNoStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, dropsFinished := newTeam(t, withBackup), rapid.Bool().Draw(t, "drops finished")
		var tasks []task.Task
		for n := range rapid.IntRange(1, 8).Draw(t, "tasks") {
			row := job(fmt.Sprint(n), since(0), is(task.Open))
			if n > 0 {
				earlier := &tasks[rapid.IntRange(0, n-1).Draw(t, "earlier")]
				pick(t, "link", after(earlier.ID), after(), func(*task.Task) { earlier.Parent = row.ID })(&row)
			}
			tasks = append(tasks, row)
		}
		for minute := 0.0; minute < 3*day; minute += float64(rapid.IntRange(20, 59).Draw(t, "pause")) {
			list := slices.DeleteFunc(slices.Clone(tasks), func(row task.Task) bool { return dropsFinished && row.Status.Finished() })
			same(t, steps(m.watch(minute, list...)), said{})
			before := slices.Clone(tasks)
			for i := range tasks {
				row := &tasks[i]
				waits := slices.ContainsFunc(before, func(other task.Task) bool {
					return !other.Status.Finished() && (other.Parent == row.ID || slices.Contains(row.BlockedBy, other.ID))
				})
				if !waits && !row.Status.Finished() {
					row.Status, row.UpdatedAt = task.InProgress, at(minute)
					if rapid.IntRange(0, 20).Draw(t, "luck") == 20 {
						row.Status = task.Done
					}
				}
			}
		}
	})
}

// After any history the tasks freeze, and agents only check in. Each held task must then reach the person, rest for a reason
// that somebody chose, or wait for a task that did either.
func TestAStuckTaskReachesAPerson(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.play(func([]task.Task, ladder.Outcome) {})
		asked, nudges := map[string]bool{}, map[string]int{}
		var outcome ladder.Outcome
		h.policy.Partial = false
		for end := h.minute + 14*day; h.minute < end; h.minute += 300 {
			h.anyCheckIn()
			outcome = h.watch(h.minute, h.tasks...)
			for _, step := range outcome.Steps() {
				asked[step.ID] = asked[step.ID] || step.Action == ladder.AskPerson
				nudges[step.ID] += min(step.Nudge, 1)
				if nudges[step.ID] > 4*h.policy.Nudges {
					t.Fatalf("%s is nudged for ever", step.ID)
				}
			}
		}
		for _, row := range h.tasks {
			if row.Held() && row.Status != task.Deferred && !h.accountedFor(row.ID, outcome, asked, map[string]bool{}) {
				t.Fatalf("%s is stuck unseen: %v", row.ID, states(outcome))
			}
		}
	})
}

func (h *history) accountedFor(id string, outcome ladder.Outcome, asked, visited map[string]bool) bool {
	if visited[id] {
		return false
	}
	visited[id] = true
	index := slices.IndexFunc(outcome.Waiting, func(wait ladder.Wait) bool { return wait.ID == id })
	// One that has reached the person may meet its first rate limit in the last call.
	if index < 0 || asked[id] && outcome.Waiting[index].Reason == ladder.ReasonBudget {
		// A wait can only be for a finished task if that is its successor.
		return asked[id] || slices.ContainsFunc(h.tasks, func(row task.Task) bool { return row.ID == id && row.Status == task.Done })
	}
	return slices.ContainsFunc(outcome.Waiting[index].On, func(other string) bool { return h.accountedFor(other, outcome, asked, visited) })
}

func TestNobodyIsOfferedOneJobTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, had := newHistory(t), map[string]bool{}
		h.play(func(_ []task.Task, outcome ladder.Outcome) {
			for _, step := range outcome.Steps() {
				if offer := h.jobs[step.ID] + " to " + task.NameKey(step.To); step.Call != nil {
					if had[offer] || task.NameKey(step.To) == task.NameKey(step.Assignee) {
						t.Fatalf("%s again", offer)
					}
					had[offer], had[h.jobs[step.ID]+" to "+task.NameKey(step.Assignee)] = true, true
				}
			}
		})
	})
}

func TestNoSessionIsResumedUnlessItIsGoneAndNoneTwiceAtOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.play(func(_ []task.Task, outcome ladder.Outcome) {
			resumed := 0
			for _, step := range outcome.Steps() {
				if step.Action != ladder.Revive || step.How == ladder.HowWake {
					continue
				}
				if !h.policy.KeepGoing {
					t.Fatalf("a process is started without keep_going: %+v", step)
				}
				if step.How == ladder.HowResume {
					resumed++
					ended := func(c ladder.CheckIn) bool {
						return c.Session == "two" && c.Agent == step.To && c.State == ladder.AgentEnded
					}
					if p := h.policy.Processes[0]; step.Session != "two" || !p.Gone || p.ByPerson || !slices.ContainsFunc(h.policy.CheckIns, ended) {
						t.Fatalf("%+v is resumed: %+v", p, step)
					}
				}
			}
			same(t, resumed <= 1, true)
		})
	})
}

// While no task moves and no session works for long, a task has three tries, and then one an hour at most.
func TestNoTaskPassesItsBudgetOfRevives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, tries := newHistory(t), map[string][]float64{}
		for range 60 {
			h.minute += pick(t, "pause", 1.0, 2, 6, 16, 45)
			for range pick(t, "check-ins", 0, 1, 3) {
				h.anyCheckIn()
			}
			h.policy.CheckIns = slices.DeleteFunc(h.policy.CheckIns, func(c ladder.CheckIn) bool { return c.State.Busy() && c.At != c.Since })
			outcome := h.watch(h.minute, h.tasks...)
			for _, step := range outcome.Steps() {
				if earlier := tries[step.ID]; step.Action == ladder.Revive && step.How != ladder.HowLaunch {
					if len(earlier) > 0 && h.minute-earlier[len(earlier)-1] < 5 || len(earlier) >= 3 && h.minute-earlier[len(earlier)-1] < 60 &&
						h.memory.Outage == nil {
						t.Fatalf("%s is revived at %v, after %v", step.ID, h.minute, earlier)
					}
					tries[step.ID] = append(earlier, h.minute)
				}
			}
		}
	})
}

func TestNobodyIsAddressedOutsideTheirHoursAndNoPersonIsNudged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.policy.PersonHours, h.policy.AgentHours = hours(t, "08:00-22:00"), hours(t, "06:00-20:00")
		h.policy.People = []string{"bo"}
		h.play(func(_ []task.Task, outcome ladder.Outcome) {
			for _, step := range outcome.Steps() {
				hour, opens := at(h.minute).Hour(), 6
				if step.Action == ladder.AskPerson {
					opens = 8
				}
				if hour < opens || hour >= opens+14 || step.To == "bo" || step.Assignee == "bo" && step.Action != ladder.AskPerson {
					t.Fatalf("at %v: %+v", at(h.minute), step)
				}
			}
		})
	})
}

var claimsAStep = regexp.MustCompile(`is now offered|was offered|did not help|not helping|Please post|please stop|follows|is asked`)

func TestTheFreePlanSaysWhatProDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, free := newHistory(t), newTeam(t)
		h.play(func(list []task.Task, pro ladder.Outcome) {
			free.policy = h.policy
			free.policy.Mode = ladder.Shadow
			shadow := free.watch(h.minute, list...)
			same(t, states(shadow), states(pro))
			same(t, len(shadow.Steps()), len(pro.Steps()))
			same(t, len(shadow.Notices), len(pro.Notices))
			for i, want := range pro.Steps() {
				want.Action, want.Call, want.PendingCall, want.Handover = "would_"+want.Action, nil, nil, ""
				want.Message = shadow.Findings[i].Message
				same(t, shadow.Findings[i], want)
				if !strings.Contains(want.Message, " would be ") || claimsAStep.MatchString(want.Message) {
					t.Fatalf("this reads as if its step had been taken: %s", want.Message)
				}
			}
			for _, rest := range shadow.Findings[len(shadow.Steps()):] {
				same(t, strings.HasPrefix(string(rest.Action), "would_"), rest.Repeat)
			}
		})
	})
}
