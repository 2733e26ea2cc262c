package simulation

import (
	"cmp"
	"strings"
	"time"
)

const (
	day       = 24 * time.Hour
	personURL = "https://person.example/hook"
	agentsURL = "https://agents.example/"
	sourceURL = "https://tracker.example/tasks"
	// crowdLimit is the free plan's quota where a crowd presses on it. Elsewhere it is out of reach.
	crowdLimit = 3
	roomyLimit = 5000
	// freeBudget is the free plan's, as by default. Only hours of sweeps on Pro, each minute, spend as much.
	freeBudget = 10_000
)

// setup is who watches the board.
type setup string

const (
	callersOnPro  setup = "callers on Pro"
	callersOnFree setup = "callers on the free plan"
	sourceAlone   setup = "a source and no caller"
	sourceRaced   setup = "a source and callers"
	lastList      setup = "callers and a schedule with no source"
	upAtNight     setup = "up, through a night of sessions"
)

var setups = []setup{callersOnPro, callersOnFree, sourceAlone, sourceRaced, lastList, upAtNight}

// rules are the arguments of watch that decide the ladder.
type rules struct {
	StallMinutes    int      `json:"stall_minutes"`
	CooldownMinutes int      `json:"cooldown_minutes,omitzero"`
	MaxWaitMinutes  int      `json:"max_wait_minutes"`
	Nudges          int      `json:"nudges_before_reassign"`
	Backup          string   `json:"backup_agent,omitzero"`
	MaxQuietMinutes int      `json:"max_quiet_minutes,omitzero"`
	DefaultHolder   string   `json:"default_holder,omitzero"`
	People          []string `json:"people"`
	PersonHours     string   `json:"person_hours,omitzero"`
	AgentHours      string   `json:"agent_hours,omitzero"`
	KeepGoing       bool     `json:"keep_going,omitzero"`
}

func minutes(count int) time.Duration { return time.Duration(count) * time.Minute }

func (r *rules) stall() time.Duration    { return minutes(r.StallMinutes) }
func (r *rules) cooldown() time.Duration { return minutes(cmp.Or(r.CooldownMinutes, r.StallMinutes)) }

// hooks are the arguments of watch that say where steps go.
type hooks struct {
	Agents map[string]string `json:"webhooks,omitempty"`
	Person string            `json:"person_webhook,omitzero"`
	// Routes are the long form, for the agents that have no webhook.
	Routes   map[string]route `json:"routes,omitempty"`
	OfferVia string           `json:"offer_via,omitzero"`
}

type route struct {
	Kind    string            `json:"kind"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func (h *hooks) of(agent string) string {
	return cmp.Or(h.Agents[agent], h.Routes[agent].URL, h.Agents["*"], h.Routes["*"].URL)
}

// routeTo returns the route that has a URL, and false if that is a bare webhook's.
func (h *hooks) routeTo(url string) (route, bool) {
	found, ok := h.Routes[strings.TrimPrefix(url, agentsURL)]
	return found, ok
}

func drawHooks(s *scheduler) hooks {
	h := hooks{Agents: map[string]string{}, Routes: map[string]route{}, OfferVia: pick(s, "", "", "backup")}
	for _, agent := range []string{"ada", "bo", "di", "*"} {
		switch {
		case s.chance(0.3), agent == "*" && s.chance(0.4):
		case s.chance(0.6):
			h.Agents[agent] = agentsURL + agent
		default:
			kind := pick(s, "webhook", "text", "slack", "discord", "teams", "a2a")
			h.Routes[agent] = route{kind, agentsURL + agent, map[string]string{"Authorization": "Bearer " + agent}}
		}
	}
	return h
}

// scenario is what a seed settles before its history begins.
type scenario struct {
	setup setup
	rules rules
	hooks hooks
	// healthy teams have no task in trouble. In an unsettled history the plan changes or the board is forgotten.
	healthy, unsettled bool
	// blackout says that the caller, or the source, stops for good.
	blackout bool
	// pace is the time between rounds of calls, and between sweeps.
	pace time.Duration
	// storm is how long things go wrong, and plots how many begin in that time.
	storm     time.Duration
	plots     int
	freeLimit int
}

func drawScenario(s *scheduler) scenario {
	c := scenario{setup: pick(s, setups...), healthy: s.chance(0.1), freeLimit: roomyLimit}
	if c.setup == upAtNight || s.chance(0.1) {
		return drawNight(s, c.healthy)
	}
	c.rules = rules{
		StallMinutes: pick(s, 120, 180, 240), CooldownMinutes: pick(s, 0, 0, 150), MaxWaitMinutes: pick(s, 360, 720),
		Nudges: pick(s, 0, 1, 1, 2), Backup: pick(s, "", "cy", "cy"), MaxQuietMinutes: pick(s, 0, 400),
		DefaultHolder: pick(s, "", "crew"), People: []string{"pat"},
		PersonHours: pick(s, "", "08:00-22:00"), AgentHours: pick(s, "", "", "", "05:00-23:00"),
	}
	c.pace = c.rules.cooldown()
	// A fault needs few tasks and few rounds to show, so most histories are small and many can be run.
	c.storm, c.plots = s.between(10*time.Hour, day), 2
	if s.chance(0.1) {
		c.storm, c.plots = s.between(day, 4*day), 5
	}
	c.hooks = drawHooks(s)
	if c.scheduled() || s.chance(0.7) {
		c.hooks.Person = personURL
	}
	c.unsettled = c.setup != callersOnFree && s.chance(0.35)
	c.blackout = (c.setup == sourceAlone || c.setup == lastList) && s.chance(0.35)
	if c.setup != callersOnFree && !c.unsettled {
		c.freeLimit = crowdLimit
	}
	return c
}

func (c *scenario) hasSource() bool { return c.setup == sourceAlone || c.setup == sourceRaced }
func (c *scenario) scheduled() bool { return c.hasSource() || c.setup == lastList }

// patience is how long after the last fault the person must have heard of all that is stuck:
// a day since the last question, a day of batching, a night, and every rung of a job's ladders.
func (c *scenario) patience() time.Duration { return 3*day + 40*max(c.pace, c.rules.stall()) }
