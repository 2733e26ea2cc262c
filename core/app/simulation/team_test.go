package simulation

import (
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/scripts/test/env"
)

// row is a task as the tracker lists it.
type row struct {
	ID         string    `json:"id"`
	Title      string    `json:"title,omitzero"`
	Status     string    `json:"status"`
	Assignee   string    `json:"assignee,omitzero"`
	UpdatedAt  time.Time `json:"updatedAt"`
	Failures   int       `json:"failures,omitzero"`
	Backup     string    `json:"backup,omitzero"`
	BlockedBy  []string  `json:"blocked_by,omitempty"`
	Parent     string    `json:"parent,omitzero"`
	DeferUntil time.Time `json:"defer_until,omitzero"`
	// troubled is the truth that the service has to find out. A row without it deserves no step.
	troubled bool
}

// job is a task with the script that its agent follows.
type job struct {
	base row
	// script changes the row to what it is now.
	script func(*row)
	// onNudge, if set, is how its holder answers a nudge.
	onNudge func()
	plot    *plot
	speaker *speaker
	// moved is the last time that its own row changed.
	moved time.Time
	// abandoned says that the person has ignored it or given it away, so that it may never be closed.
	abandoned bool
	// original is the task that it was offered in place of, at offered.
	original *job
	offered  time.Time
}

// plot is the tasks that share one fate: an original, its successors, and what they wait for.
type plot struct {
	name string
	// stuck says that it will not end without the person. heard says that they were asked about it.
	stuck, heard bool
	// onlyChecksIn says that its agent shows life, and makes no progress.
	onlyChecksIn bool
	tasks        int
	// changed is the last time that anything happened to it which could restart a ladder.
	changed time.Time
}

// team is the tracker and the agents who work from it.
type team struct {
	*scheduler
	stall, maxWait, pace time.Duration
	jobs                 []*job
	speakers             []*speaker
}

func (t *team) list() []row {
	rows := make([]row, len(t.jobs))
	for i, j := range t.jobs {
		rows[i] = j.base
		j.script(&rows[i])
		if rows[i].UpdatedAt.After(j.moved) {
			j.moved = rows[i].UpdatedAt
		}
	}
	return rows
}

// inTrouble reports whether a listed task deserves a step now. Whatever waits for an abandoned task does,
// even if the person's answer came after the list: a pass that it overtakes reads the board again.
func (t *team) inTrouble(r row) bool {
	return r.troubled || slices.ContainsFunc(r.BlockedBy, func(id string) bool { return t.find(id).abandoned })
}

func (t *team) find(id string) *job {
	return t.jobs[slices.IndexFunc(t.jobs, func(j *job) bool { return j.base.ID == id })]
}

func (t *team) add(p *plot, status string) *job {
	id := "T-" + strconv.Itoa(len(t.jobs)+1)
	j := &job{plot: p, script: func(*row) {}, base: row{
		ID: id, Status: status, Assignee: pick(t.scheduler, "ada", "bo"), Backup: pick(t.scheduler, "", "di"), UpdatedAt: t.now,
	}}
	t.jobs = append(t.jobs, j)
	p.tasks++
	return j
}

// change alters a task after a wait.
func (t *team) change(j *job, wait time.Duration, alter func()) {
	t.after(wait, func() {
		j.base.UpdatedAt, j.plot.changed, j.moved = t.now, t.now, t.now
		alter()
	})
}

// work has a task's holder report just often enough.
func (t *team) work(j *job) {
	since := t.now
	j.base.Status, j.base.troubled, j.onNudge = "in_progress", false, nil
	j.script = func(r *row) { r.UpdatedAt = since.Add(t.now.Sub(since).Truncate(t.stall - 2*maxSkew)) }
}

func (t *team) finish(j *job, wait time.Duration, status string) {
	t.change(j, wait, func() { j.base.Status, j.base.troubled, j.script = status, false, func(*row) {} })
}

func (t *team) hours() time.Duration { return t.between(time.Hour, 20*time.Hour) }

// character starts one kind of plot.
type character struct {
	name  string
	start func(*team, *plot)
}

// healthy are the plots that look like trouble to a careless watchdog.
var healthy = []character{
	{"waits for a blocker", func(t *team, p *plot) {
		blocker, waiter, span := t.add(p, ""), t.add(p, "blocked"), t.hours()
		waiter.base.BlockedBy = []string{blocker.base.ID}
		t.work(blocker)
		t.finish(blocker, span, "done")
		t.change(waiter, span+t.stall*9/10, func() { t.work(waiter) })
	}},
	{"waits for a child", func(t *team, p *plot) {
		parent, child, span := t.add(p, "in_progress"), t.add(p, ""), t.hours()
		child.base.Parent = parent.base.ID
		t.work(child)
		t.finish(child, span, "done")
		t.finish(parent, span+t.stall*9/10, "done")
	}},
	{"is not due yet", func(t *team, p *plot) {
		j, span := t.add(p, "open"), t.hours()
		j.base.DeferUntil = t.now.Add(span)
		t.change(j, span+t.stall*9/10, func() { t.work(j) })
	}},
	{"is reviewed in time", func(t *team, p *plot) { t.finish(t.add(p, "need_review"), t.maxWait*9/10, "done") }},
	{"lies in the backlog", func(t *team, p *plot) { t.add(p, "open").base.Assignee = "" }},
}

func (t *team) stuck(p *plot, status string) *job {
	j := t.add(p, status)
	j.base.troubled, p.stuck = true, true
	return j
}

// recovers has a stuck task's agent get back to work when it is nudged.
func (t *team) recovers(j *job) {
	j.onNudge = func() {
		t.change(j, t.between(0, 5*time.Minute), func() {
			j.plot.stuck = false
			t.work(j)
		})
	}
}

var troubled = []character{
	{"goes silent", func(t *team, p *plot) { t.stuck(p, pick(t.scheduler, "in_progress", "open")) }},
	{"is blocked by nothing", func(t *team, p *plot) { t.stuck(p, "blocked") }},
	{"is never reviewed", func(t *team, p *plot) { t.stuck(p, "need_review") }},
	{"changes hands", func(t *team, p *plot) {
		j := t.stuck(p, "in_progress")
		t.change(j, t.hours(), func() { j.base.Assignee = pick(t.scheduler, "cy", "di") })
	}},
	{"recovers when nudged", func(t *team, p *plot) { t.recovers(t.stuck(p, "in_progress")) }},
	{"names nobody", func(t *team, p *plot) { t.stuck(p, "in_progress").base.Assignee = "" }},
	{"is held by a person", func(t *team, p *plot) { t.stuck(p, "in_progress").base.Assignee = "pat" }},
	{"is passed back and forth", func(t *team, p *plot) {
		// It turns halfway between two rounds, so that each round sees a turn.
		j := t.stuck(p, "in_progress")
		j.script = func(r *row) {
			turns := t.now.Add(t.pace/2).Sub(env.Start) / t.pace
			r.UpdatedAt, r.Assignee, p.changed = t.now, []string{"ada", "bo"}[turns%2], t.now
		}
	}},
	{"answers and stalls again", func(t *team, p *plot) {
		j := t.stuck(p, "in_progress")
		j.onNudge = func() { t.change(j, t.between(time.Minute, 5*time.Minute), func() {}) }
	}},
	{"fails in a loop", func(t *team, p *plot) {
		j, since := t.stuck(p, "in_progress"), t.now
		j.script = func(r *row) { r.UpdatedAt, r.Failures = t.now, int(t.now.Sub(since)/(t.stall/4)) }
	}},
	{"waits for a shelved task", func(t *team, p *plot) {
		shelved := t.add(p, "deferred")
		t.stuck(p, "blocked").base.BlockedBy = []string{shelved.base.ID}
	}},
	{"waits for nobody's task", func(t *team, p *plot) {
		unowned := t.stuck(p, "open")
		unowned.base.Assignee = ""
		t.add(p, "blocked").base.BlockedBy = []string{unowned.base.ID}
	}},
	{"waits in a circle", func(t *team, p *plot) {
		one, other := t.stuck(p, "blocked"), t.stuck(p, "blocked")
		one.base.BlockedBy, other.base.BlockedBy = []string{other.base.ID}, []string{one.base.ID}
	}},
}

func (t *team) begin(c character) {
	t.seen["a task "+c.name]++
	c.start(t, &plot{name: c.name, changed: t.now})
}

func (t *team) nudged(id string) {
	if j := t.find(id); j.onNudge != nil {
		j.onNudge()
	}
}

// offer makes a reassign's add_task call, unless it has been made, or is ignored this time.
func (t *team) offer(id string, call *ladder.Call, offered time.Time) {
	if slices.ContainsFunc(t.jobs, func(j *job) bool { return j.base.Title == call.Arguments.Title }) || t.chance(0.3) {
		return
	}
	original := t.find(id)
	j := t.add(original.plot, "open")
	j.original, j.offered, j.plot.changed = original, offered, t.now
	j.base.Title, j.base.Assignee = call.Arguments.Title, call.Arguments.AssignedTo
	j.base.Backup, j.base.troubled = original.base.Backup, true
	fate := pick(t.scheduler, "is done", "stalls", "is cancelled", "is cancelled")
	t.seen["a successor "+fate]++
	switch fate {
	case "is done":
		j.plot.stuck = false
		t.work(j)
		t.finish(j, t.hours(), "done")
	case "is cancelled":
		t.finish(j, t.between(time.Minute, 2*t.stall), "cancelled")
	}
}
