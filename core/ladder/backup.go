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

// holderAtFault reports whether a task's trouble is that its holder is not getting on with it.
func (n *node) holderAtFault() bool {
	switch n.reason {
	case ReasonSilent, ReasonUntouched, ReasonBusyNoProgress, ReasonNeedsPerson, ReasonHolderGone, ReasonErrored, ReasonLooping, ReasonLimited:
		return true
	default:
		return n.reason == ReasonWorkLeft && !n.isNext()
	}
}

// backups is what a call knows of the agents that might take work over, by NameKey.
type backups struct {
	// stuck has those that are not getting on with their own work, or whose work was just taken over.
	stuck map[string]bool
	// open counts the offers that each has not taken up, and launching has those for which a process is starting or runs.
	open      map[string]int
	launching map[string]bool
}

func (c *climber) knownBackups() *backups {
	if c.backups != nil {
		return c.backups
	}
	c.backups = &backups{stuck: map[string]bool{}, open: map[string]int{}, launching: map[string]bool{}}
	for n := range c.list.all {
		replaced := !n.finished() && slices.ContainsFunc(n.successors, func(id string) bool {
			successor := c.list.byID[id]
			return successor != nil && !successor.finished()
		})
		if replaced || n.holderAtFault() {
			c.backups.stuck[task.NameKey(c.holderOf(n))] = true
		}
		if ladder := n.record.Ladder; ladder != nil && ladder.reassigned() && n.troubled() {
			c.backups.open[task.NameKey(ladder.Offered.AssignedTo)]++
		}
		for _, offer := range n.record.Offers {
			if start := c.startOf(n.ID, offer.Launched); start.Running || start.At.IsZero() && c.within(offer.Launched, answerTime) {
				c.backups.launching[task.NameKey(offer.To)] = true
			}
		}
	}
	return c.backups
}

func (c *climber) noteOffer(offer choice) {
	known, key := c.knownBackups(), task.NameKey(offer.to)
	known.open[key]++
	known.launching[key] = known.launching[key] || offer.how == HowLaunch
}

// candidates names the agents that might take a task over, best first. Some names may be empty.
func (r *rules) candidates(n *node) []string {
	names := []string{n.Backup, r.policy.Backup}
	if r.policy.KeepGoing && r.cannotGoOn(n) {
		return append(names, r.policy.Launchable...)
	}
	return names
}

// cannotGoOn reports whether a task's session is gone, limited or errored, and not by a person's hand.
func (r *rules) cannotGoOn(n *node) bool {
	if n.checkIn == nil {
		return false
	}
	p, state := r.processOf(n.checkIn), n.checkIn.State
	stopped := state == AgentErrored || state == AgentLimited || state == AgentEnded && (p == nil || p.Gone)
	return stopped && (p == nil || !p.ByPerson)
}

// offer returns the reassign of a task to a usable backup, or no step.
func (c *climber) offer(n *node) choice {
	// Unverified work is claimed to be done: what is missing is its check. And nobody else knows what a turn's session was asked to do.
	if n.reason == ReasonUnverified || n.isTurn() || c.resumeRuns(n) {
		return none("")
	}
	for _, name := range c.candidates(n) {
		key := task.NameKey(name)
		is := func(other string) bool { return task.NameKey(other) == key }
		if key == "" || is(c.holderOf(n)) || slices.ContainsFunc(n.Others, is) || c.jobs.has(n.record.Job, key) {
			continue
		}
		switch known := c.knownBackups(); {
		case known.stuck[key] || known.open[key] >= maxOpenOffers || c.paused(key) || c.people[key]:
		case c.mayLaunch(n, name):
			return choice{action: Reassign, to: name, how: HowLaunch}
		case !c.away(name):
			return choice{action: Reassign, to: name}
		}
	}
	return none("")
}

// fullBackup names a task's backup if that has all the open offers that it may, else "".
func (c *climber) fullBackup(n *node) string {
	for _, name := range c.candidates(n) {
		if name != "" && c.knownBackups().open[task.NameKey(name)] >= maxOpenOffers {
			return name
		}
	}
	return ""
}

// waitsForLaunch reports whether an agent is one that the machine starts, and nothing else would bring it a message.
func (c *climber) waitsForLaunch(agent string) bool {
	is := func(other string) bool { return task.NameKey(other) == task.NameKey(agent) }
	runs := func(s *CheckIn) bool { return s.State != AgentEnded && c.within(s.At, day) }
	return slices.ContainsFunc(c.policy.Launchable, is) && !slices.ContainsFunc(c.checkIns.of(agent), runs)
}

// mayLaunch reports whether a backup can be started for a task. Its holder's session must be unable to go on, or two would be on one job.
func (c *climber) mayLaunch(n *node, agent string) bool {
	if !c.policy.KeepGoing || !c.cannotGoOn(n) || !c.waitsForLaunch(agent) || c.knownBackups().launching[task.NameKey(agent)] {
		return false
	}
	outOfAllowance := func(s *CheckIn) bool { return c.asLimited(s) != nil && c.asLimited(s).Until.After(c.now) }
	return !slices.ContainsFunc(c.checkIns.of(agent), outOfAllowance)
}

// launchOwed reports whether the person has given a task to an agent that has to be started for it.
func (c *climber) launchOwed(n *node, ladder *Ladder) bool {
	return n.record.answered(ChoiceGive) && ladder.reassigned() && c.mayLaunch(n, ladder.Offered.AssignedTo)
}

// launchEnded returns what became of the backup that was started for a task, if it is known to run no more.
func (r *rules) launchEnded(n *node) (Start, bool) {
	offer := n.record.launched()
	if offer == nil {
		return Start{}, false
	}
	start := r.startOf(n.ID, offer.Launched)
	return start, !start.At.IsZero() && !start.Running
}

// gone reports whether an agent has checked in, and all of its sessions have ended.
func (c *climber) gone(agent string) bool {
	if found := c.checkIns[task.NameKey(agent)]; found != nil {
		return !found.alive
	}
	return slices.Contains(c.policy.Departed, task.NameKey(agent))
}

// away reports whether an agent could not take up an offer that is only sent to it.
func (c *climber) away(agent string) bool {
	switch checkIn := c.foremost(&node{Task: &task.Task{}}, nil, c.checkIns.of(agent)); {
	case c.waitsForLaunch(agent):
		return true
	case checkIn != nil && checkIn.State == AgentLimited:
		// A limit with no known end lasts until the agent says otherwise.
		return checkIn.Until.IsZero() || checkIn.Until.After(c.now)
	default:
		return (c.gone(agent) || checkIn != nil && checkIn.State == AgentErrored) && !c.routed(agent)
	}
}
