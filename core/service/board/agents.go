package board

import (
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

const (
	// maxAgents is how many agents a board remembers. Past it, the one heard from longest ago is forgotten.
	maxAgents = 100
	// inboxOpen is how long after its last check-in an agent still has an inbox.
	inboxOpen    = 24 * time.Hour
	agentsSuffix = "#agents"
)

// Agents is what a board knows of the agents that check in on it.
type Agents struct {
	// CheckIns has each agent's latest, oldest first.
	CheckIns []ladder.CheckIn `json:"check_ins,omitempty"`
	// Mail is all the agents' inboxes, oldest first.
	Mail []Mail `json:"mail,omitempty"`

	meta store.Meta
}

func agentsKey(account, name string) store.Key {
	board := key(account, name)
	board.Sort += agentsSuffix
	return board
}

// IsAgentsKey tells a board's Agents from the board, which sorts just before it under the same kind.
func IsAgentsKey(key store.Key) bool {
	return key.Kind() == kind && strings.HasSuffix(key.Sort, agentsSuffix)
}

// OpenAgents decodes an item. A damaged one reads as empty and the next check-in replaces it, since it must not stop the watch.
func (s *Boards) OpenAgents(ctx context.Context, now time.Time, item store.Item) (agents Agents, err error) {
	agents.meta, err = s.records.Open(ctx, now, item, &agents)
	if fault.Is(err, fault.Internal) {
		return Agents{meta: store.Meta{Key: item.Key, Version: item.Version}}, nil
	}
	return agents, err
}

// Put adds the agents to a batch, under the version that was read.
func (a *Agents) Put(batch *store.Batch, now time.Time) {
	meta := a.meta
	meta.Expires = now.Add(Keep)
	batch.Put(meta, a)
}

func (a *Agents) index(agent string) int {
	name := task.NameKey(agent)
	return slices.IndexFunc(a.CheckIns, func(c ladder.CheckIn) bool { return task.NameKey(c.Agent) == name })
}

// Hear makes a check-in its agent's latest. A state that is repeated keeps its Since.
func (a *Agents) Hear(checkIn ladder.CheckIn) {
	checkIn.Since = checkIn.At
	if i := a.index(checkIn.Agent); i >= 0 {
		last := a.CheckIns[i]
		ahead := last.At.Sub(checkIn.At)
		if ahead > 0 && ahead <= ladder.ClockSkew {
			checkIn.At, checkIn.Since = last.At, last.At // Two servers' clocks differ; the order of arrival counts.
		}
		if last.State == checkIn.State && ahead <= ladder.ClockSkew {
			checkIn.Since = last.Since
		}
		a.CheckIns = slices.Delete(a.CheckIns, i, i+1)
	}
	a.CheckIns = slices.DeleteFunc(a.CheckIns, func(c ladder.CheckIn) bool { return checkIn.At.Sub(c.At) > Keep })
	a.CheckIns = append(a.CheckIns, checkIn)
	a.CheckIns = a.CheckIns[max(len(a.CheckIns)-maxAgents, 0):]
}

func listening(checkIn *ladder.CheckIn, now time.Time) bool {
	return checkIn.State != ladder.AgentEnded && now.Sub(checkIn.At).Abs() < inboxOpen
}

// HasInbox reports whether an agent, named as written, can be expected to fetch a message.
func (a *Agents) HasInbox(agent string, now time.Time) bool {
	i := a.index(agent)
	return i >= 0 && listening(&a.CheckIns[i], now)
}

// Active counts the agents that have checked in since a time and have not ended.
func (a *Agents) Active(since time.Time) (count int) {
	for _, checkIn := range a.CheckIns {
		if checkIn.State != ladder.AgentEnded && !checkIn.At.Before(since) {
			count++
		}
	}
	return count
}
