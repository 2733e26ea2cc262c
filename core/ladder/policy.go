package ladder

import (
	"cmp"
	"time"

	"handoffwatch/core/task"
)

const (
	// MaxSteps is the most steps that one call takes.
	MaxSteps = 200
	// day is the least time between two questions about one task.
	day = 24 * time.Hour
	// ClockSkew is how far two clocks may differ. A moment that is no further ahead than this counts as now.
	ClockSkew = 5 * time.Minute
	// restartLimit is how often a task may answer a nudge and stall again before the person hears.
	restartLimit = 3
	// maxOpenOffers is how many offers a backup may have that it has not taken up.
	maxOpenOffers = 10
	// keepDays is how long a task that left the list is remembered.
	keepDays        = 30
	defaultMaxQuiet = 4 * time.Hour
)

// Mode says what becomes of the steps.
type Mode int

const (
	// Acting takes real steps.
	Acting Mode = iota
	// Shadow is shadow mode: the same ladder with "would_" actions. Between steps it shows the last one again.
	Shadow
	// Projected remembers nothing, and works a task's rung out from how long it is overdue.
	Projected
)

// Policy is a caller's rules. Start from DefaultPolicy: a zero Stall or Nudges means zero.
type Policy struct {
	// Stall is the idle time at which a task is stalled.
	Stall time.Duration
	// FailLimit is the number of failures at which a task is failing.
	FailLimit int
	// Nudges is how many nudges come before a reassign.
	Nudges int
	// Cooldown is the least time between two steps on one task. Zero means the task's stall time, at least a minute.
	Cooldown time.Duration
	// MaxWait is the idle time at which a wait that leads nowhere is reported.
	MaxWait time.Duration
	// Backup takes over where a task names no usable backup. Empty means nobody.
	Backup string
	// RequireVerification makes a task that turns done without passing a gate a failing one.
	RequireVerification bool
	// DefaultHolder is nudged for begun work that names nobody.
	DefaultHolder string
	// People are the holders who are humans. They are never nudged, and their work is never given away.
	People []string
	// PersonHours are when the person may be asked.
	PersonHours Hours
	// AgentHours are when agents may be nudged or offered work. Time outside them is not idle time.
	AgentHours Hours
	// MaxQuiet is the idle time at which a task is stalled although its agent says that it is working.
	// Zero means four hours. It is never less than the task's stall time.
	MaxQuiet time.Duration
	// KeepGoing says that the agents are meant to work through the board with nobody there.
	// Without it no process is started, unless the person asks, and no new work is handed out.
	KeepGoing bool

	Mode Mode
	// DryRun makes the steps say "would_". The caller then stores nothing.
	DryRun bool
	// Paused says until when each agent, by task.NameKey, is out of budget.
	Paused map[string]time.Time
	// Criteria holds done criteria by task id, for the notes of a reassign.
	Criteria map[string]string
	// Tracker is the format of the list, as package tracker names it, so that a backup is told how to claim a task.
	Tracker string
	// Unarrived holds, by task id, those of Memory.Steps that have not reached their recipient, such as
	// a message that waits in an inbox. They are neither credited with a recovery nor said not to have helped.
	Unarrived map[string][]Step
	// CheckIns are the latest reports on this board, one for each session.
	CheckIns []CheckIn
	// RefusedUntil is the latest moment, up to now, at which check-ins were refused.
	RefusedUntil time.Time
	// Holds are the tasks that those sessions have named.
	Holds []Hold
	// Processes, Launchable and Starts come from a caller on the agents' machine, which then carries out HowResume and HowLaunch.
	// Launchable names the agents that it can start.
	Processes  []Process
	Launchable []string
	Starts     []Start
	// Departed has the task.NameKey of each agent whose sessions all ended so long ago that CheckIns has none.
	Departed []string
	// Routed reports whether an agent, named as written, has a route, which may restart it. Nil means that none has.
	Routed func(agent string) bool
	// Partial says that the list is known to be cut short. No task is then freed, and none has left, by being absent.
	Partial bool
	// NoTracker says that the board has only sessions and their lists. Those come and go, so no export is suspected when they do.
	NoTracker bool
	// RestingPlans names the plans that are there, and are not listed since they are not live. Their tasks have not left.
	RestingPlans []string
	// Sweep is set when there is no caller to pass a message on.
	Sweep *Sweep
	// Explain is the id of a task to explain. Empty means none.
	Explain string
}

// Sweep limits a call to the steps that can be carried.
type Sweep struct {
	// Reaches reports whether a message can be carried to an agent, named as written.
	Reaches func(agent string) bool
	// Person says whether one can be carried to the person.
	Person bool
	// ListAge is how old the list is. Zero means fresh. From an old list only nudges are sent.
	ListAge time.Duration
}

// DefaultPolicy returns the defaults of the watch tool.
func DefaultPolicy() Policy {
	return Policy{Stall: time.Hour, FailLimit: 2, Nudges: 2, MaxWait: day, MaxQuiet: defaultMaxQuiet}
}

func (p *Policy) acts() bool { return p.Mode == Acting && !p.DryRun }

func (p *Policy) cooldownFor(stall time.Duration) time.Duration {
	if p.Cooldown > 0 {
		return p.Cooldown
	}
	return max(stall, time.Minute)
}

// rules is a Policy at one moment. No stage changes it.
type rules struct {
	clock
	policy                   Policy
	agentsAwake, personAwake bool
	// people is Policy.People by NameKey.
	people map[string]bool
	// processes is Policy.Processes by session, and starts has the latest of Policy.Starts by task.
	processes map[string]*Process
	starts    map[string]Start
}

func newRules(policy Policy, now time.Time) rules {
	r := rules{clock: clock{now: now, horizon: now.Add(ClockSkew)}, policy: policy}
	r.agentsAwake, r.personAwake = policy.AgentHours.Contains(now), policy.PersonHours.Contains(now)
	if len(policy.People) > 0 {
		r.people = map[string]bool{}
		for _, name := range policy.People {
			r.people[task.NameKey(name)] = true
		}
		delete(r.people, "")
	}
	if len(policy.Processes)+len(policy.Starts) > 0 {
		r.processes, r.starts = map[string]*Process{}, map[string]Start{}
	}
	for i := range policy.Processes {
		r.processes[policy.Processes[i].Session] = &policy.Processes[i]
	}
	for _, start := range policy.Starts {
		if !start.At.Before(r.starts[start.TaskID].At) {
			r.starts[start.TaskID] = start
		}
	}
	return r
}

// agentStall is a task's stall time as the row or the policy gives it.
func (r *rules) agentStall(n *node) time.Duration {
	if n.Stall != nil {
		return *n.Stall
	}
	return r.policy.Stall
}

// stall is a task's stall time. A person has at least MaxWait.
func (r *rules) stall(n *node) time.Duration {
	if n.HeldByPerson || r.people[n.holder] {
		return max(r.agentStall(n), r.policy.MaxWait)
	}
	return r.agentStall(n)
}

// stalledAfter is the idle time at which a held task is stalled. A live run earns it up to MaxWait.
func (r *rules) stalledAfter(n *node) time.Duration {
	if n.Running {
		return r.maxWait(n)
	}
	return r.stall(n)
}

func (r *rules) maxWait(n *node) time.Duration { return max(r.policy.MaxWait, r.stall(n)) }

func (r *rules) maxQuiet(n *node) time.Duration {
	return max(cmp.Or(r.policy.MaxQuiet, defaultMaxQuiet), r.stalledAfter(n))
}

func (r *rules) cooldown(n *node) time.Duration { return r.policy.cooldownFor(r.stall(n)) }

func (r *rules) paused(agentKey string) bool {
	return agentKey != "" && r.policy.Paused[agentKey].After(r.now)
}
