package board

import (
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

const (
	maxStatusWords = 200
	maxPeople      = 200
	maxHours       = 500
	maxCount       = 1_000_000_000
)

// SettingsParams declares the arguments that ReadSettings reads.
func SettingsParams() []args.Param {
	defaults, text := ladder.DefaultPolicy(), &args.Param{Kind: args.String}
	route := args.Param{Kind: args.Map}
	return []args.Param{
		{Name: "stall_minutes", Kind: args.Number, Default: defaults.Stall.Minutes(), Description: "Idle time at which a task is stalled."},
		{Name: "fail_limit", Kind: args.Integer, Default: defaults.FailLimit, Description: "Failures at which a task is failing."},
		{Name: "nudges_before_reassign", Kind: args.Integer, Default: defaults.Nudges, Description: "Nudges before a backup or the person."},
		{Name: "cooldown_minutes", Kind: args.Number, Description: "Least time between steps on a task. By default its stall time."},
		{Name: "max_wait_minutes", Kind: args.Number, Default: defaults.MaxWait.Minutes(),
			Description: "Idle time at which a wait that leads nowhere is reported."},
		{Name: "max_quiet_minutes", Kind: args.Number, Default: defaults.MaxQuiet.Minutes(),
			Description: "Idle time at which a task is stalled although its agent checks in."},
		{Name: "backup_agent", Kind: args.String, Description: "Who takes over, where a task names no usable backup."},
		{Name: "default_holder", Kind: args.String, Description: "Who is nudged for begun work that names nobody."},
		{Name: "people", Kind: args.List, Each: text, Description: "Holders who are humans: asked, never nudged."},
		{Name: "person_hours", Kind: args.String, Description: "When the person may be asked, such as Mon-Fri 09:00-18:00."},
		{Name: "agent_hours", Kind: args.String, Description: "When agents run. Time outside is not idle time."},
		{Name: "webhooks", Kind: args.Map, Each: text, Description: `Agent name, or "*" for all others, to the https URL that wakes it.`},
		{Name: "person_webhook", Kind: args.String, Description: "The https URL that reaches the person, such as Slack's."},
		{Name: "routes", Kind: args.Map, Each: &route, Description: "As webhooks, each with a route like person_route."},
		{Name: "person_route", Kind: args.Map,
			Description: "{kind, url, headers?}. Kinds: webhook, text, slack, discord, ntfy, teams, github, a2a."},
		OfferViaParam,
		{Name: "status_map", Kind: args.Map, Each: text, Description: `Your status words to ours, such as {"QA": "need_review"}.`},
		{Name: "timezone", Kind: args.String, Description: "IANA zone for hours, and times that name none. By default UTC."},
		{Name: "default_timezone", Kind: args.String, Description: "As timezone, unless the board has saved one."},
		{Name: "require_verification", Kind: args.Boolean, Description: "A task that turns done without passing a gate is failing."},
	}
}

// OfferViaParam declares the "offer_via" argument.
var OfferViaParam = args.Param{
	Name: "offer_via", Kind: args.String, Choices: []string{"caller", viaBackup}, Description: "Who gets a reassign's call.",
}

// ReadOfferVia reads the "offer_via" argument.
func ReadOfferVia(a *args.Object) string {
	return a.OneOf(OfferViaParam.Name, OfferViaParam.Choices...)
}

func given[T any](value T, ok bool) *T {
	if !ok {
		return nil
	}
	return &value
}

// ReadMinutes reads a duration in minutes, from low to ten years. Absent is nil.
func ReadMinutes(a *args.Object, name string, low float64) *float64 {
	return given(a.Float(name, low, task.MaxDuration.Minutes()))
}

// Minutes turns minutes into a duration.
func Minutes(minutes float64) time.Duration { return time.Duration(minutes * float64(time.Minute)) }

// ReadSettings reads the arguments, and notes their mistakes in a.
func ReadSettings(a *args.Object, allowLocalURLs bool) Settings {
	settings := Settings{
		StallMinutes:        ReadMinutes(a, "stall_minutes", 0),
		FailLimit:           given(a.Int("fail_limit", 1, maxCount)),
		Nudges:              given(a.Int("nudges_before_reassign", 0, maxCount)),
		CooldownMinutes:     ReadMinutes(a, "cooldown_minutes", 1),
		MaxWaitMinutes:      ReadMinutes(a, "max_wait_minutes", 1),
		MaxQuietMinutes:     ReadMinutes(a, "max_quiet_minutes", 1),
		DefaultHolder:       a.String("default_holder", task.MaxName),
		People:              readPeople(a),
		PersonHours:         readHours(a, "person_hours"),
		AgentHours:          readHours(a, "agent_hours"),
		Routes:              webhook.ReadRoutes(a, "routes", allowLocalURLs),
		PersonRoute:         webhook.ReadRoute(a, "person_route", allowLocalURLs),
		OfferVia:            ReadOfferVia(a),
		BackupAgent:         a.String("backup_agent", task.MaxName),
		Webhooks:            readWebhooks(a, allowLocalURLs),
		PersonWebhook:       outbound.ReadURL(a, "person_webhook", allowLocalURLs),
		StatusMap:           readStatusMap(a),
		Timezone:            a.String("timezone", 100),
		DefaultTimezone:     a.String("default_timezone", 100),
		RequireVerification: given(a.Bool("require_verification"), a.Has("require_verification")),
	}
	settings.checkRoutes(a)
	checkZone(a, "timezone", settings.Timezone)
	checkZone(a, "default_timezone", settings.DefaultTimezone)
	return settings
}

func checkZone(a *args.Object, name, zone string) {
	// "Local" would mean one thing on a laptop and another on Lambda.
	if _, err := time.LoadLocation(zone); err != nil || zone == "Local" {
		a.Fail(name, "must be an IANA time zone, such as Europe/Berlin")
	}
}

// checkRoutes refuses a recipient that is given in both the short and the long form.
func (s *Settings) checkRoutes(a *args.Object) {
	if s.PersonWebhook != "" && s.PersonRoute.URL != "" {
		a.Fail("person_route", "and person_webhook are two forms of one setting: give one")
	}
	for _, agent := range slices.Sorted(maps.Keys(s.Routes)) {
		if s.Webhooks[agent] != "" {
			a.Fail("routes."+args.ShowKey(agent), "is in webhooks too: give one")
		}
	}
	if len(s.Routes)+len(s.Webhooks) > webhook.MaxRoutes {
		a.Fail("routes", "and webhooks must have at most %d entries together", webhook.MaxRoutes)
	}
}

func readHours(a *args.Object, name string) string {
	hours := a.String(name, maxHours)
	if _, err := ladder.ParseHours(hours, time.UTC); hours != "" && err != nil {
		a.Fail(name, "%v", err)
	}
	return hours
}

// readPeople keeps an empty list apart from none, so that a call can override a schedule's people with nobody.
func readPeople(a *args.Object) []string {
	if !a.Has("people") {
		return nil
	}
	return append([]string{}, a.Strings("people", maxPeople, task.MaxName)...)
}

func readWebhooks(a *args.Object, allowLocal bool) map[string]string {
	written := a.StringMap("webhooks", webhook.MaxRoutes, outbound.MaxURL)
	if written == nil {
		return nil
	}
	hooks := make(map[string]string, len(written))
	for _, name := range slices.Sorted(maps.Keys(written)) {
		path, agent, url := "webhooks."+args.ShowKey(name), task.NameKey(name), strings.TrimSpace(written[name])
		if err := outbound.CheckURL(url, allowLocal); err != nil {
			a.Fail(path, "%v", err)
		}
		if agent == "" || args.ShowKey(name) != name {
			a.Fail(path, "must be named for an agent, in 1 to %d characters", task.MaxName)
		} else if earlier, twice := hooks[agent]; twice && earlier != url {
			a.Fail(path, "names the same agent as another entry, with another URL")
		}
		hooks[agent] = url
	}
	return hooks
}

func readStatusMap(a *args.Object) map[string]task.Status {
	written := a.StringMap("status_map", maxStatusWords, 100)
	if written == nil {
		return nil
	}
	statuses, folded := make(map[string]task.Status, len(written)), map[string]task.Status{}
	for _, word := range slices.Sorted(maps.Keys(written)) {
		status, known := tracker.ParseStatus(written[word])
		path, earlier := "status_map."+args.ShowKey(word), folded[args.Fold(word)]
		switch {
		case len(word) > 4*task.MaxName:
			a.Fail(path, "is too long for a status word")
		case !known:
			a.Fail(path, "must be one of open, in_progress, blocked, failed, need_review, deferred, done, cancelled")
		case earlier != "" && earlier != status:
			a.Fail(path, "is the same word as another entry, with another status")
		}
		statuses[word], folded[args.Fold(word)] = status, status
	}
	return statuses
}
