package ladder

import (
	"maps"
	"slices"

	"handoffwatch/core/task"
)

// jobs is a union-find of the agents tried for each job. An original and its successors are one job.
type jobs struct {
	// tried's lists are shared with the old Memory, so they are replaced, never changed.
	tried  map[string][]string
	merged map[string]string
}

// own copies the map, so that the old Memory is never changed.
func (j *jobs) own() { j.tried = maps.Clone(j.tried) }

func (j *jobs) find(job string) string {
	for j.merged[job] != "" {
		job = j.merged[job]
	}
	return job
}

// join makes other, which may be empty, a part of job, and returns the name of the whole.
func (j *jobs) join(job, other string) string {
	job, other = j.find(job), j.find(other)
	if other == "" || other == job {
		return job
	}
	if j.merged == nil {
		j.merged = map[string]string{}
	}
	j.merged[other] = job
	for _, agent := range j.tried[other] {
		j.add(job, agent)
	}
	return job
}

func (j *jobs) has(job, agentKey string) bool { return slices.Contains(j.tried[j.find(job)], agentKey) }

func (j *jobs) add(job, agentKey string) {
	if agentKey == "" || j.has(job, agentKey) {
		return
	}
	if j.tried == nil {
		j.tried = map[string][]string{}
	}
	job = j.find(job)
	j.tried[job] = append(slices.Clip(j.tried[job]), agentKey)
}

var holderAtFault = []Reason{
	ReasonSilent, ReasonUntouched, ReasonBusyNoProgress, ReasonNeedsPerson, ReasonHolderGone, ReasonErrored, ReasonLooping,
}

// stuckAgents returns the agents that are not getting on with their own work, or whose work was just taken over.
func (c *climber) stuckAgents() map[string]bool {
	stuck := map[string]bool{}
	for n := range c.list.all {
		replaced := !n.finished() && slices.ContainsFunc(n.successors, func(id string) bool {
			successor := c.list.byID[id]
			return successor != nil && !successor.finished()
		})
		if replaced || slices.Contains(holderAtFault, n.reason) {
			stuck[task.NameKey(c.holderOf(n))] = true
		}
	}
	return stuck
}

// backupFor returns a usable backup as written, or "".
func (c *climber) backupFor(n *node) string {
	if n.reason == ReasonUnverified {
		return "" // The work is claimed to be done. What is missing is its check, not another agent.
	}
	if n.isTurn() {
		return "" // Nobody else knows what its session was asked to do.
	}
	if c.stuck == nil {
		c.stuck = c.stuckAgents()
	}
	for _, name := range []string{n.Backup, c.policy.Backup} {
		key := task.NameKey(name)
		is := func(other string) bool { return task.NameKey(other) == key }
		hasIt := is(c.holderOf(n)) || slices.ContainsFunc(n.Others, is) || c.jobs.has(n.record.Job, key)
		unable := c.stuck[key] || c.paused(key) || c.away(name) || c.people[key]
		if key != "" && !hasIt && !unable {
			return name
		}
	}
	return ""
}
