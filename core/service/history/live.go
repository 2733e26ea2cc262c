package history

import (
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

// Live is what boards adds for an open page, which asks again and again. With it, one reading shows all that changes by the minute.
type Live struct {
	Now time.Time `json:"now"`
	// NeedsPerson is the report's, for every board and not only those of this page.
	NeedsPerson []Open `json:"needs_person"`
	// Boards is by name.
	Boards map[string]LiveBoard `json:"boards"`
}

// LiveBoard is how a board's night went. A night is one letter for each ten minutes up to Now: see board.Session.Night.
type LiveBoard struct {
	Night string `json:"night"`
	// Sessions has the night of each, by agent and then by session.
	Sessions map[string]map[string]string `json:"sessions"`
	Revives  []board.Revive               `json:"revives"`
	// Quiet says that it is outside the hours in which the person may be told anything.
	Quiet bool `json:"quiet,omitzero"`
}

// add takes a board that is about to be shown, and brings its idle times up to now.
func (l *Live) add(listed *board.Listed, shown *Board) {
	policy := new(listed.LastSettings.OnBoard(&listed.Record)).Policy()
	live := LiveBoard{
		Night: listed.Night(l.Now), Sessions: map[string]map[string]string{}, Revives: listed.History.Revives,
		Quiet: !policy.PersonHours.Contains(l.Now),
	}
	for _, session := range listed.Agents.Sessions {
		if live.Sessions[session.Agent] == nil {
			live.Sessions[session.Agent] = map[string]string{}
		}
		live.Sessions[session.Agent][session.Session] = session.Night(l.Now)
	}
	l.Boards[listed.Name] = live

	// A stalled task that moved would have changed the snapshot. A failing one may have, with no trace.
	passed := int(policy.AgentHours.Between(shown.AsOf, l.Now).Minutes())
	for i := range shown.Findings {
		switch found := &shown.Findings[i]; {
		case found.IdleMinutes == nil || passed <= 0:
		case found.State == ladder.Stalled:
			found.IdleMinutes = new(*found.IdleMinutes + passed)
		default:
			found.IdleMinutes = nil
		}
	}
}
