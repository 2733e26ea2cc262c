package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

// Agent is an agent that checks in. Its Status and TaskID are those of its foremost session.
type Agent struct {
	Agent string `json:"agent"`
	Status
	TaskID string `json:"task_id,omitzero"`
	// Sessions is in the order in which their states count, and then the latest first.
	Sessions []Session `json:"sessions"`
}

// Session is one session of an agent.
type Session struct {
	// Session is empty for the unnamed one.
	Session string `json:"session"`
	Status
	// TaskIDs are the tasks that it holds.
	TaskIDs []string `json:"task_ids"`
}

// Status is a latest check-in.
type Status struct {
	State       ladder.AgentState `json:"state"`
	Since       time.Time         `json:"since"`
	LastCheckIn time.Time         `json:"last_check_in"`
	Until       time.Time         `json:"until,omitzero"`
	Cause       string            `json:"cause,omitzero"`
	Note        string            `json:"note,omitzero"`
}

func showAgents(known *board.Agents, policy *ladder.Policy, now time.Time) (agents []Agent) {
	status := func(s *board.Session) Status {
		shown := Status{
			State: s.State, Since: s.Since.Truncate(time.Second), LastCheckIn: s.At.Truncate(time.Second),
			Until: s.Until.Truncate(time.Second), Cause: s.Cause, Note: s.Note,
		}
		if s.State.Busy() && policy.AgentHours.Between(s.At, now) >= max(policy.Stall, time.Minute) {
			shown.State, shown.Since = ladder.AgentSilent, shown.LastCheckIn
		}
		return shown
	}
	for _, sessions := range known.ByAgent() {
		slices.SortFunc(sessions, func(a, b *board.Session) int {
			return cmp.Or(status(a).State.Rank()-status(b).State.Rank(), b.At.Compare(a.At), strings.Compare(a.Session, b.Session))
		})
		foremost, holders := sessions[0], board.Holders(sessions)
		agent := Agent{Agent: foremost.Agent, Status: status(foremost), TaskID: foremost.TaskID}
		for _, session := range sessions {
			shown := Session{Session: session.Session, Status: status(session)}
			for _, held := range session.Holds {
				if holders[held.TaskID] == session {
					shown.TaskIDs = append(shown.TaskIDs, held.TaskID)
				}
			}
			agent.Sessions = append(agent.Sessions, shown)
		}
		agents = append(agents, agent)
	}
	return agents
}
