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

const anyAgent = "*"

// OnBoard returns s, with what it leaves out taken from a board's saved arguments.
func (s Settings) OnBoard(board *Record) Settings {
	s = s.zoned(board)
	if board.Schedule == nil {
		return s
	}
	return s.FilledFrom(&board.Schedule.Settings)
}

// zoned applies DefaultTimezone, unless the board has saved a zone. Hours that were saved with none are in UTC, as sweeps read them.
func (s Settings) zoned(board *Record) Settings {
	if saved := board.Schedule; saved == nil || saved.Settings.Timezone+saved.Settings.PersonHours+saved.Settings.AgentHours == "" {
		s.Timezone = cmp.Or(s.Timezone, s.DefaultTimezone)
	}
	s.DefaultTimezone = ""
	return s
}

// FilledFrom returns s, with what it leaves out taken from saved. The short and long forms of routes count as one setting.
func (s Settings) FilledFrom(saved *Settings) Settings {
	fallback := *saved
	if s.Webhooks != nil || s.Routes != nil {
		fallback.Webhooks, fallback.Routes = nil, nil
	}
	if s.PersonWebhook != "" || s.PersonRoute.URL != "" {
		fallback.PersonWebhook, fallback.PersonRoute = "", webhook.Route{}
	}
	own, other := reflect.ValueOf(&s).Elem(), reflect.ValueOf(&fallback).Elem()
	for i := range own.NumField() {
		if own.Field(i).IsZero() {
			own.Field(i).Set(other.Field(i))
		}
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
	policy.KeepGoing = s.KeepGoing != nil && *s.KeepGoing
	policy.DefaultHolder = s.DefaultHolder
	policy.People = s.People
	policy.PersonHours = s.hours(s.PersonHours)
	policy.AgentHours = s.hours(s.AgentHours)
	return policy
}

// hours parses what Check has checked. Should a stored text or zone no longer parse, all hours are open: never go quiet.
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
		PastUnfinished: limits.pastUnfinished(),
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

// RememberSettings keeps a call's settings, without their secrets, for explain and for retries.
func (b *Board) RememberSettings(settings *Settings) {
	b.LastSettings = settings.zoned(&b.Record).Masked()
}
