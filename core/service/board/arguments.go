package board

import (
	"maps"
	"slices"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// Named is the argument of a tool that works on one board.
type Named struct {
	Board string `json:"board" arg:"board" default:"default" doc:"Name under which a list's ladders and cooldowns are kept. Use one name for each list."`
}

// Only is the argument of a tool that shows every board unless it is given one.
type Only struct {
	Board string `json:"board" arg:"board" doc:"Only this board."`
}

// Via says who gets the call of a reassign.
type Via string

// Choices lists the two.
func (Via) Choices() []string { return []string{"caller", viaBackup} }

// Settings are the arguments of watch that a schedule can save. A nil or empty field was not given.
// Its default is then the ladder's, which the tag only shows.
type Settings struct {
	StallMinutes *float64 `json:"stall_minutes,omitzero" arg:"minutes" default:"60" doc:"Idle time at which a task is stalled."`
	FailLimit    *int     `json:"fail_limit,omitzero" arg:"min=1,max=1e9" default:"2" doc:"Failures at which a task is failing."`
	Nudges       *int     `json:"nudges_before_reassign,omitzero" arg:"max=1e9" default:"2" doc:"Nudges before a backup or the person."`

	CooldownMinutes *float64 `json:"cooldown_minutes,omitzero" arg:"minutes,min=1" doc:"Least time between steps on a task. By default its stall time."`
	MaxWaitMinutes  *float64 `json:"max_wait_minutes,omitzero" arg:"minutes,min=1" default:"1440" doc:"Idle time at which a wait that leads nowhere is reported."`
	MaxQuietMinutes *float64 `json:"max_quiet_minutes,omitzero" arg:"minutes,min=1" default:"240" doc:"Idle time at which a task is stalled although its agent checks in."`

	BackupAgent   string   `json:"backup_agent,omitzero" arg:"name" doc:"Who takes over, where a task names no usable backup."`
	DefaultHolder string   `json:"default_holder,omitzero" arg:"name" doc:"Who is nudged for begun work that names nobody."`
	People        []string `json:"people,omitzero" arg:"name,entries=200" doc:"Holders who are humans: asked, never nudged."`
	PersonHours   string   `json:"person_hours,omitzero" arg:"max=500" doc:"When the person may be asked, such as Mon-Fri 09:00-18:00."`
	AgentHours    string   `json:"agent_hours,omitzero" arg:"max=500" doc:"When agents run. Time outside is not idle time."`

	Webhooks      webhook.URLs   `json:"webhooks,omitzero" arg:"entries=50" doc:"Agent name, or \"*\" for all others, to the https URL that wakes it."`
	PersonWebhook string         `json:"person_webhook,omitzero" doc:"The https URL that reaches the person, such as Slack's."`
	Routes        webhook.Routes `json:"routes,omitzero" arg:"opaque,entries=50" doc:"As webhooks, each with a route like person_route."`
	PersonRoute   webhook.Route  `json:"person_route,omitzero" arg:"opaque" doc:"{kind, url, headers?}. Kinds: webhook, text, slack, discord, ntfy, teams, github, a2a."`
	OfferVia      Via            `json:"offer_via,omitzero" doc:"Who gets a reassign's call."`

	StatusMap StatusMap `json:"status_map,omitzero" arg:"entries=200,max=100" doc:"Your status words to ours, such as {\"QA\": \"need_review\"}."`
	Timezone  string    `json:"timezone,omitzero" arg:"max=100" doc:"IANA zone for hours, and times that name none. By default UTC."`
	// DefaultTimezone is the zone of the caller's machine. OnBoard makes it the Timezone, or drops it, so it is never stored.
	DefaultTimezone string `json:"default_timezone,omitzero" arg:"max=100" doc:"As timezone, unless the board has saved one."`

	RequireVerification *bool `json:"require_verification,omitzero" doc:"A task that turns done without passing a gate is failing."`
	KeepGoing           *bool `json:"keep_going,omitzero" doc:"Nobody is there: wake idle agents for the work that is left, and resume dead ones."`
}

// Check notes the mistakes that no tag states.
func (s *Settings) Check(c *args.Checker) {
	for _, hours := range []*string{&s.PersonHours, &s.AgentHours} {
		if _, err := ladder.ParseHours(*hours, time.UTC); *hours != "" && err != nil {
			c.Field(hours).Fail("%v", err)
		}
	}
	for _, zone := range []*string{&s.Timezone, &s.DefaultTimezone} {
		// "Local" would mean one thing on a laptop and another on Lambda.
		if _, err := time.LoadLocation(*zone); err != nil || *zone == "Local" {
			c.Field(zone).Fail("must be an IANA time zone, such as Europe/Berlin")
		}
	}
	outbound.CheckArgument(c, &s.PersonWebhook)
	if s.PersonWebhook != "" && s.PersonRoute.URL != "" {
		c.Field(&s.PersonRoute).Fail("and person_webhook are two forms of one setting: give one")
	}
	for _, agent := range slices.Sorted(maps.Keys(s.Routes)) {
		if s.Webhooks[agent] != "" {
			c.Field(&s.Routes).Key(agent).Fail("is in webhooks too: give one")
		}
	}
	if len(s.Routes)+len(s.Webhooks) > webhook.MaxRoutes {
		c.Field(&s.Routes).Fail("and webhooks must have at most %d entries together", webhook.MaxRoutes)
	}
}

const viaBackup = "backup"

// StatusMap turns a team's status words into ours.
type StatusMap map[string]task.Status

// Check gives each status its one spelling.
func (m StatusMap) Check(c *args.Checker) {
	folded := map[string]task.Status{}
	for _, word := range slices.Sorted(maps.Keys(m)) {
		status, known := tracker.ParseStatus(string(m[word]))
		earlier := folded[args.Fold(word)]
		switch {
		case len(word) > 4*task.MaxName:
			c.Key(word).Fail("is too long for a status word")
		case !known:
			c.Key(word).Fail("must be one of open, in_progress, blocked, failed, need_review, deferred, done, cancelled")
		case earlier != "" && earlier != status:
			c.Key(word).Fail("is the same word as another entry, with another status")
		}
		m[word] = status
		folded[args.Fold(word)] = status
	}
}

// Minutes turns minutes into a duration.
func Minutes(minutes float64) time.Duration { return time.Duration(minutes * float64(time.Minute)) }
