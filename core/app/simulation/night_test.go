package simulation

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
)

// spare is the backup of a night.
const spare = "codex"

// night is the part of a history that up watches: sessions that fail, and the machine that wakes, resumes and launches.
type night struct {
	*world
	shifts []*shift
	// launchable says that the machine can start the spare, and twoWatchers that each pass has a rival.
	launchable, twoWatchers bool
	// starts has what became of each task's latest start.
	starts map[string]*ladder.Start
	// downtime is nil if the model's API stays up.
	downtime *downtime
	// wasDown says that enough sessions have been failing at once to call the fleet down.
	wasDown bool
	// nextPass is when the watcher looks again, and pause how long it will wait after that.
	nextPass time.Time
	pause    time.Duration
	// dawn is the earliest end.
	dawn time.Time
}

// downtime is a span in which the sessions' API refuses every request.
type downtime struct {
	from, until time.Time
	victims     []*shift
	// seen is when the first pass ended that knew of all victims, since any last seemed to work.
	seen time.Time
}

// drawNight makes a scenario with the times of up, which are shorter than a cron's.
func drawNight(s *scheduler, healthy bool) scenario {
	c := scenario{setup: upAtNight, healthy: healthy}
	c.rules = rules{
		StallMinutes: 60, MaxWaitMinutes: pick(s, 300, 420), Nudges: pick(s, 0, 1, 2), Backup: pick(s, "", spare, spare),
		People: []string{"pat"}, KeepGoing: s.chance(0.7),
	}
	c.hooks = hooks{Person: pick(s, "", personURL, personURL)}
	c.pace, c.storm, c.freeLimit = time.Hour, s.between(time.Hour, 3*time.Hour), roomyLimit
	return c
}

// fall casts the night, and starts its watcher.
func (w *world) fall() {
	n := &night{world: w, launchable: w.chance(0.6), twoWatchers: w.chance(0.3), starts: map[string]*ladder.Start{}, dawn: w.weather.calm}
	w.night = n
	w.seen["a night with keep_going "+strconv.FormatBool(w.rules.KeepGoing)]++
	if w.chance(0.1) {
		n.dawn = n.dawn.Add(minutes(w.rules.MaxWaitMinutes) + 3*time.Hour) // The hourly tries must have ended by then.
	}
	if w.chance(0.3) {
		w.addOutage(personURL, w.between(10*time.Minute, time.Hour), pick(w.scheduler, refused, replyLost, gone))
	}
	n.hire(pick(w.scheduler, soundShifts...))
	switch kind := w.rng.IntN(10); {
	case w.healthy:
		n.hire(pick(w.scheduler, soundShifts...))
		n.hire(pick(w.scheduler, soundShifts...))
	case kind == 0:
		n.flood()
	case kind <= 2:
		n.breakTheAPI()
	default:
		for range pick(w.scheduler, 1, 1, 2, 3) {
			n.hire(pick(w.scheduler, failingShifts...))
		}
	}
	n.stir()
}

// flood leaves more tasks silent than a backup may be offered.
func (n *night) flood() {
	n.seen["a flood of silent tasks"]++
	for range maxOffers + 1 + n.rng.IntN(4) {
		j := n.team.stuck(&plot{name: "is one of a flood"}, "in_progress")
		j.base.Backup, j.base.UpdatedAt = "", n.now.Add(-n.between(0, 2*time.Hour))
	}
}

// breakTheAPI has three to five sessions meet an error within minutes. One may still fail when the API is back.
func (n *night) breakTheAPI() {
	from := n.now.Add(n.between(time.Minute, 30*time.Minute))
	span := pick(n.scheduler, n.between(6*time.Minute, 15*time.Minute), n.between(15*time.Minute, 3*time.Hour))
	n.downtime = &downtime{from: from, until: from.Add(span)}
	n.seen["an outage of the fleet"]++
	if n.dawn.Before(n.downtime.until) {
		n.dawn = n.downtime.until
	}
	for i := range 3 + n.rng.IntN(3) {
		victim := n.hire(shiftKind{"is caught in an outage", func(s *shift) {
			s.mishap, s.onset = s.errs, from.Sub(n.now)+n.between(0, 4*time.Minute)
			s.relapses = 0
			if i == 0 && n.chance(0.3) {
				s.relapses, s.spell = always, time.Second
			}
		}})
		n.downtime.victims = append(n.downtime.victims, victim)
	}
}

func (d *downtime) holds(now time.Time) bool {
	return d != nil && !now.Before(d.from) && now.Before(d.until)
}

// stir has the watcher look within a minute. A pass each minute would take most of a run's time and find nothing,
// so the pauses grow while nothing happens.
func (n *night) stir() {
	n.pause = n.between(time.Minute, 3*time.Minute)
	n.passIn(n.between(time.Second, 90*time.Second))
}

func (n *night) passIn(wait time.Duration) {
	at := n.now.Add(wait)
	if n.nextPass.After(n.now) && !n.nextPass.After(at) {
		return
	}
	n.nextPass = at
	n.after(wait, func() {
		if !n.nextPass.Equal(at) {
			return
		}
		n.passIn(n.pause)
		n.pause = min(2*n.pause, 40*time.Minute)
		n.pass()
		if n.twoWatchers && n.weather.stormy() {
			n.after(n.soon(), n.pass)
		}
	})
}

// survey is what the machine knows just now.
func (n *night) survey() (rows []row, machine watch.Machine) {
	rows = n.team.list()
	for _, s := range n.shifts {
		machine.Processes = append(machine.Processes, s.process)
		if !s.ownList {
			continue
		}
		r := s.job.base
		rows = slices.DeleteFunc(rows, func(other row) bool { return other.ID == r.ID })
		machine.Lists = append(machine.Lists, watch.ListOf(
			task.List{Name: s.process.Session, Changed: r.UpdatedAt, Agent: s.agent, Session: s.process.Session},
			[]task.Task{{ID: r.ID, Status: task.Status(r.Status), Assignee: r.Assignee, UpdatedAt: r.UpdatedAt}}))
	}
	for _, j := range n.team.jobs {
		if start := n.starts[j.base.ID]; start != nil {
			machine.Starts = append(machine.Starts, *start)
		}
	}
	if n.launchable {
		machine.Launchable = []string{spare}
	}
	if n.mislead != nil {
		n.mislead(&machine)
	}
	return rows, machine
}

// pass is one of up. It starts what its own reply tells it to, so a reply that is lost starts nothing.
func (n *night) pass() {
	op := n.operation("watch")
	var machine watch.Machine
	op.rows, machine = n.survey()
	op.listed = n.now
	body, err := json.Marshal(watchArguments{Tasks: op.rows, Machine: &machine, rules: n.rules, hooks: n.hooks})
	if err != nil {
		n.t.Fatal(err)
	}
	n.call(op, n.key.Key, body, func(reply any, err error) {
		result, answered := reply.(*watch.Result)
		if !answered || err != nil {
			return
		}
		n.sawReply(op, result)
		n.sawPass(op)
		for i := range result.Findings {
			n.carryOut(&result.Findings[i], result.Now)
		}
	})
}

func (n *night) carryOut(f *ladder.Finding, at time.Time) {
	switch {
	case f.Action == ladder.Reassign && n.chance(0.3):
		n.after(n.between(time.Minute, 30*time.Minute), func() { n.takeOver(f.ID) })
	case f.Action != ladder.Revive:
	case f.How == ladder.HowResume:
		n.starts[f.ID] = &ladder.Start{TaskID: f.ID, At: at}
		n.shiftOf(f.ID).resume(n.starts[f.ID])
	case f.How == ladder.HowLaunch:
		n.starts[f.ID] = &ladder.Start{TaskID: f.ID, At: at}
		n.launch(n.starts[f.ID])
	}
}

// launch starts the spare, which has no hooks. It finishes the task, ends with nothing done, or cannot start.
func (n *night) launch(start *ladder.Start) {
	fate := pick(n.scheduler, "finishes", "finishes", "gives up", "cannot start")
	n.seen["a launch that "+fate]++
	if fate == "cannot start" {
		start.Failure = "its program was not found"
		if s := n.shiftOf(start.TaskID); s != nil {
			s.launchFailed = true
		}
		return
	}
	start.Running = true
	n.after(n.between(time.Minute, 50*time.Minute), func() {
		start.Running = false
		if fate == "finishes" {
			n.takeOver(start.TaskID)
		}
		n.stir()
	})
}

// takeOver has the spare finish a task.
func (n *night) takeOver(id string) {
	j := n.team.find(id)
	j.base.Assignee, j.plot.stuck = spare, false
	n.team.finish(j, 0, "done")
}

// consider may have the person answer that a dead session is to be resumed, whether or not that is on offer.
func (n *night) consider(id string) {
	if n.chance(0.3) && n.weather.stormy() {
		n.after(n.between(time.Minute, 20*time.Minute), func() {
			n.answer(id, "", object{"choice": ladder.ChoiceResume})
			n.stir()
		})
	}
}

// shiftOf returns the session that has a task, or nil.
func (n *night) shiftOf(id string) *shift {
	if at := slices.IndexFunc(n.shifts, func(s *shift) bool { return s.job.base.ID == id }); at >= 0 {
		return n.shifts[at]
	}
	return nil
}
