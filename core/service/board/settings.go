package board

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

const (
	anyAgent  = "*"
	viaBackup = "backup"
)

// Settings are the arguments of watch that a schedule can save. A nil or empty field was not given.
type Settings struct {
	StallMinutes        *float64                 `json:"stall_minutes,omitzero"`
	FailLimit           *int                     `json:"fail_limit,omitzero"`
	Nudges              *int                     `json:"nudges_before_reassign,omitzero"`
	CooldownMinutes     *float64                 `json:"cooldown_minutes,omitzero"`
	MaxWaitMinutes      *float64                 `json:"max_wait_minutes,omitzero"`
	MaxQuietMinutes     *float64                 `json:"max_quiet_minutes,omitzero"`
	DefaultHolder       string                   `json:"default_holder,omitzero"`
	People              []string                 `json:"people,omitzero"`
	PersonHours         string                   `json:"person_hours,omitzero"`
	AgentHours          string                   `json:"agent_hours,omitzero"`
	BackupAgent         string                   `json:"backup_agent,omitzero"`
	Webhooks            map[string]string        `json:"webhooks,omitzero"`
	PersonWebhook       string                   `json:"person_webhook,omitzero"`
	Routes              map[string]webhook.Route `json:"routes,omitzero"`
	PersonRoute         webhook.Route            `json:"person_route,omitzero"`
	OfferVia            string                   `json:"offer_via,omitzero"`
	StatusMap           map[string]task.Status   `json:"status_map,omitzero"`
	Timezone            string                   `json:"timezone,omitzero"`
	RequireVerification *bool                    `json:"require_verification,omitzero"`
	// DefaultTimezone is the zone of the caller's machine. Over makes it the Timezone, or drops it, so it is never stored.
	DefaultTimezone string `json:"default_timezone,omitzero"`
}

// Over returns s, with what it leaves out taken from a board's saved arguments.
func (s Settings) Over(board *Record) Settings {
	s = s.zoned(board)
	if board.Schedule == nil {
		return s
	}
	return s.Or(&board.Schedule.Settings)
}

// zoned applies DefaultTimezone, unless the board has saved a zone. Hours that were saved with none are in UTC, as sweeps read them.
func (s Settings) zoned(board *Record) Settings {
	if saved := board.Schedule; saved == nil || saved.Settings.Timezone+saved.Settings.PersonHours+saved.Settings.AgentHours == "" {
		s.Timezone = cmp.Or(s.Timezone, s.DefaultTimezone)
	}
	s.DefaultTimezone = ""
	return s
}

// Or returns s, with what it leaves out taken from saved. The short and long forms of routes count as one setting.
func (s Settings) Or(saved *Settings) Settings {
	s.StallMinutes = cmp.Or(s.StallMinutes, saved.StallMinutes)
	s.FailLimit = cmp.Or(s.FailLimit, saved.FailLimit)
	s.Nudges = cmp.Or(s.Nudges, saved.Nudges)
	s.CooldownMinutes = cmp.Or(s.CooldownMinutes, saved.CooldownMinutes)
	s.MaxWaitMinutes = cmp.Or(s.MaxWaitMinutes, saved.MaxWaitMinutes)
	s.BackupAgent = cmp.Or(s.BackupAgent, saved.BackupAgent)
	s.MaxQuietMinutes = cmp.Or(s.MaxQuietMinutes, saved.MaxQuietMinutes)
	s.DefaultHolder = cmp.Or(s.DefaultHolder, saved.DefaultHolder)
	s.PersonHours = cmp.Or(s.PersonHours, saved.PersonHours)
	s.AgentHours = cmp.Or(s.AgentHours, saved.AgentHours)
	s.OfferVia = cmp.Or(s.OfferVia, saved.OfferVia)
	s.Timezone = cmp.Or(s.Timezone, saved.Timezone)
	s.RequireVerification = cmp.Or(s.RequireVerification, saved.RequireVerification)
	if s.Webhooks == nil && s.Routes == nil {
		s.Webhooks, s.Routes = saved.Webhooks, saved.Routes
	}
	if s.PersonWebhook == "" && s.PersonRoute.URL == "" {
		s.PersonWebhook, s.PersonRoute = saved.PersonWebhook, saved.PersonRoute
	}
	if s.People == nil {
		s.People = saved.People
	}
	if s.StatusMap == nil {
		s.StatusMap = saved.StatusMap
	}
	return s
}

// Policy returns the ladder's rules, with defaults for what was not given.
func (s *Settings) Policy() ladder.Policy {
	policy := ladder.DefaultPolicy()
	duration := func(into *time.Duration, minutes *float64) {
		if minutes != nil {
			*into = Minutes(*minutes)
		}
	}
	duration(&policy.Stall, s.StallMinutes)
	duration(&policy.Cooldown, s.CooldownMinutes)
	duration(&policy.MaxWait, s.MaxWaitMinutes)
	duration(&policy.MaxQuiet, s.MaxQuietMinutes)
	policy.FailLimit = *cmp.Or(s.FailLimit, &policy.FailLimit)
	policy.Nudges = *cmp.Or(s.Nudges, &policy.Nudges)
	policy.Backup = s.BackupAgent
	policy.RequireVerification = s.RequireVerification != nil && *s.RequireVerification
	policy.DefaultHolder = s.DefaultHolder
	policy.People = s.People
	policy.PersonHours = s.hours(s.PersonHours)
	policy.AgentHours = s.hours(s.AgentHours)
	return policy
}

// hours parses what ReadSettings has checked. Should a stored text or zone no longer parse, all hours are open: never go quiet.
func (s *Settings) hours(text string) ladder.Hours {
	if text == "" {
		return ladder.Hours{}
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
		return ladder.Hours{}
	}
	hours, _ := ladder.ParseHours(text, zone)
	return hours
}

// OffersToBackup reports whether a reassign's call is to go to the backup, and not to the caller.
func (s *Settings) OffersToBackup() bool { return s.OfferVia == viaBackup }

// Reading returns how a list is to be read.
func (s *Settings) Reading(now time.Time, limits Limits) (tracker.Options, error) {
	options := tracker.Options{
		Now: now, StatusMap: s.StatusMap, DefaultHolder: s.DefaultHolder,
		MaxBytes: limits.Bytes, MaxRows: limits.Rows, MaxUnfinished: limits.Unfinished,
	}
	var err error
	if s.Timezone != "" {
		options.Zone, err = time.LoadLocation(s.Timezone)
	}
	return options, err
}

// RouteOf returns the route that wakes an agent, named as written. The zero Route means none.
func (s *Settings) RouteOf(agent string) webhook.Route {
	for _, name := range [...]string{task.NameKey(agent), anyAgent} {
		if route, ok := s.Routes[name]; ok {
			return route
		}
		if url, ok := s.Webhooks[name]; ok {
			return webhook.RouteTo(url)
		}
	}
	return webhook.Route{}
}

// RoutedAgents lists the names that have a route, "*" among them.
func (s *Settings) RoutedAgents() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(s.Webhooks)), maps.Keys(s.Routes))
}

// RouteOfPerson returns the route that reaches the person.
func (s *Settings) RouteOfPerson() webhook.Route {
	if s.PersonRoute.URL != "" {
		return s.PersonRoute
	}
	return webhook.RouteTo(s.PersonWebhook)
}

// Masked returns the settings without their secrets.
func (s Settings) Masked() Settings {
	s.Webhooks = maps.Clone(s.Webhooks)
	for agent, url := range s.Webhooks {
		s.Webhooks[agent] = outbound.Mask(url)
	}
	s.Routes = maps.Clone(s.Routes)
	for agent, route := range s.Routes {
		s.Routes[agent] = route.Masked()
	}
	s.PersonRoute = s.PersonRoute.Masked()
	s.PersonWebhook = outbound.Mask(s.PersonWebhook)
	return s
}

// RememberSettings keeps a call's settings, without their secrets, for explain and for retries. The same settings change nothing.
func (b *Board) RememberSettings(settings *Settings) {
	masked := settings.zoned(&b.Record).Masked()
	if !reflect.DeepEqual(masked, b.LastSettings) {
		b.LastSettings, b.Dirty = masked, true
	}
}
