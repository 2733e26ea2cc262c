package board

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

const (
	// MaxSessions is how many sessions a board keeps. Past it the ended ones go, and then those heard from longest ago.
	MaxSessions = 1000
	// removedAtOnce bounds the sessions that one commit removes.
	removedAtOnce = 50
	// maxDeparted is how many agents a board remembers as having ended, after their sessions have gone.
	maxDeparted = 100

	// These follow the board's own key, so that one query reads a board with its inbox and its sessions.
	inboxSuffix   = "#agents"
	sessionMarker = "#session#"
)

// Agents is what a board knows of the agents that check in on it.
type Agents struct {
	// Sessions are those that the board keeps.
	Sessions []*Session
	// Crowded says that there are more than MaxSessions, so that some are left out.
	Crowded bool

	// spare are stored but not kept: they ended long ago, are crowded out or are damaged. The next new session removes them.
	spare []*Session
	inbox Inbox
	// read holds the ids of the stored inbox's messages that were acknowledged.
	read map[string]bool
	// inboxChanged says that the next commit is to write the inbox.
	inboxChanged bool
	inboxMeta    store.Meta
}

// IsInboxKey reports whether a key is that of a board's Inbox.
func IsInboxKey(key store.Key) bool {
	return key.Kind() == kind && strings.HasSuffix(key.Sort, inboxSuffix)
}

// IsSessionKey reports whether a key is that of a Session.
func IsSessionKey(key store.Key) bool {
	return key.Kind() == kind && strings.Contains(key.Sort, sessionMarker)
}

// isBoardKey tells a board from the items that sort just after it, under the same kind.
func isBoardKey(key store.Key) bool { return key.Kind() == kind && strings.Count(key.Sort, "#") == 1 }

func beside(board store.Key, suffix string) store.Key {
	board.Sort += suffix
	return board
}

// openAgents decodes the items that lie beside a board. A damaged one must not stop the watch: it reads as empty,
// is noted in the view, and is replaced by its next write.
func (s *Boards) openAgents(ctx context.Context, now time.Time, board store.Key, items []store.Item, view *View) (Agents, error) {
	a := Agents{inboxMeta: store.Meta{Key: beside(board, inboxSuffix)}}
	for _, item := range items {
		var err error
		if id, isSession := strings.CutPrefix(item.Sort, board.Sort+sessionMarker); isSession {
			session := &Session{id: id}
			if session.meta, err = s.records.Open(ctx, now, item, session); err != nil {
				session = &Session{id: id, meta: store.Meta{Key: item.Key, Version: item.Version}}
			}
			a.Sessions = append(a.Sessions, session)
		} else if a.inboxMeta, err = s.records.Open(ctx, now, item, &a.inbox); err != nil {
			a.inbox, a.inboxMeta, a.inboxChanged = Inbox{}, store.Meta{Key: item.Key, Version: item.Version}, true
		}
		if err = view.skipDamaged(item.Key, err); err != nil {
			return a, fmt.Errorf("read the board's agents: %w", err)
		}
	}
	a.adoptOldCheckIns(board)
	a.findRead()
	a.setSpareAside(now)
	return a, nil
}

// adoptOldCheckIns makes an unnamed session of each check-in that format 2 kept with the inbox.
func (a *Agents) adoptOldCheckIns(board store.Key) {
	for _, checkIn := range a.inbox.CheckIns {
		if id := sessionID(&checkIn); find(a.Sessions, id) == nil {
			a.Sessions = append(a.Sessions, &Session{CheckIn: checkIn, id: id, meta: store.Meta{Key: beside(board, sessionMarker+id)}})
		}
	}
}

func find(sessions []*Session, id string) *Session {
	if at := slices.IndexFunc(sessions, func(s *Session) bool { return s.id == id }); at >= 0 {
		return sessions[at]
	}
	return nil
}

// setSpareAside leaves in Sessions only those that the board keeps.
func (a *Agents) setSpareAside(now time.Time) {
	a.Sessions = slices.DeleteFunc(a.Sessions, func(s *Session) bool {
		over := !s.keptUntil().After(now)
		if over {
			a.spare = append(a.spare, s)
		}
		return over
	})
	if len(a.Sessions) <= MaxSessions {
		return
	}
	slices.SortFunc(a.Sessions, func(one, other *Session) int {
		switch {
		case one.ended() == other.ended():
			return cmp.Or(other.At.Compare(one.At), strings.Compare(one.id, other.id))
		case one.ended():
			return 1
		default:
			return -1
		}
	})
	a.spare = append(a.spare, a.Sessions[MaxSessions:]...)
	a.Sessions, a.Crowded = a.Sessions[:MaxSessions], true
}

// Warnings says so if the board has more sessions than it keeps.
func (a *Agents) Warnings() []fault.Field {
	if !a.Crowded {
		return nil
	}
	return []fault.Field{{Path: "board", Message: fmt.Sprintf("has more than %d sessions, so some are forgotten: the ended ones, "+
		"and then those heard from longest ago. End each session with the state ended, or use several boards.", MaxSessions)}}
}

// CheckIn adds a session's report to a batch, with its acknowledgements, and returns the messages that are for it.
// It writes the session's own item, so it does not contend with other sessions or with a pass.
func (b *Board) CheckIn(batch *store.Batch, report *Report, ack []string) []Mail {
	a, now := &b.Agents, report.At
	session := a.admit(b.Meta.Key, sessionID(&report.CheckIn), now)
	session.hear(report)
	a.setSpareAside(now)
	b.acknowledge(batch, session, ack)
	if !session.meta.Found() {
		a.removeSpare(batch, session)
		a.dropOldCheckIn(session)
	}
	mail := b.handOver(session, now)

	session.Read = slices.DeleteFunc(session.Read, func(id string) bool { return !a.read[id] })
	meta := session.meta
	meta.Expires = session.keptUntil()
	// The messages would come back if it went before they do. An agent's last session is all that shows that it has ended.
	if len(session.Read) > 0 || session.ended() && !a.HasInbox(session.Agent, now) {
		meta.Expires = now.Add(Keep)
	}
	batch.Put(meta, session)
	return mail
}

// admit returns the session with an id, which it adds to Sessions if it is not there.
func (a *Agents) admit(board store.Key, id string, now time.Time) *Session {
	if session := find(a.Sessions, id); session != nil {
		return session
	}
	session := find(a.spare, id)
	a.spare = slices.DeleteFunc(a.spare, func(s *Session) bool { return s == session })
	switch {
	case session == nil:
		session = &Session{id: id, meta: store.Meta{Key: beside(board, sessionMarker+id)}}
	case !session.keptUntil().After(now):
		session = &Session{id: id, meta: session.meta, Read: session.Read}
	}
	a.Sessions = append(a.Sessions, session)
	return session
}

// removeSpare has a new session clear out the spare ones, and take over their acknowledgements.
// The last of a crowd stays, so that later calls can see that the board is crowded.
func (a *Agents) removeSpare(batch *store.Batch, heir *Session) {
	const boardsOwn = 5 // The session and the inbox, and a new board with its count and its account.
	departed := a.departed()
	spare := slices.DeleteFunc(slices.Clone(a.spare), func(s *Session) bool {
		return !s.meta.Found() || !a.Crowded && departed[task.NameKey(s.Agent)] == s
	})
	if a.Crowded && len(spare) > 0 && a.spare[len(a.spare)-1] != heir {
		spare = spare[:len(spare)-1]
	}
	for _, session := range spare[:min(len(spare), removedAtOnce, max(store.MaxCommitWrites-boardsOwn-batch.Len(), 0))] {
		heir.Read = append(heir.Read, session.Read...)
		batch.Delete(store.Meta{Key: session.meta.Key, Version: store.Always})
	}
}

// departed returns the last session of each agent that has only spare ones left, by task.NameKey.
func (a *Agents) departed() map[string]*Session {
	if len(a.spare) == 0 {
		return nil
	}
	present, last := map[string]bool{}, map[string]*Session{}
	for _, session := range a.Sessions {
		present[task.NameKey(session.Agent)] = true
	}
	latestFirst := func(one, other *Session) int { return other.At.Compare(one.At) }
	for _, session := range slices.SortedStableFunc(slices.Values(a.spare), latestFirst) {
		if name := task.NameKey(session.Agent); session.ended() && !present[name] && last[name] == nil && len(last) < maxDeparted {
			last[name] = session
		}
	}
	return last
}

// dropOldCheckIn removes from the inbox what format 2 kept of a session that now has its own item.
func (a *Agents) dropOldCheckIn(session *Session) {
	before := len(a.inbox.CheckIns)
	a.inbox.CheckIns = slices.DeleteFunc(a.inbox.CheckIns, func(c ladder.CheckIn) bool { return sessionID(&c) == session.id })
	a.inboxChanged = a.inboxChanged || len(a.inbox.CheckIns) < before
}

// Inform gives a policy the sessions' check-ins and holds.
func (a *Agents) Inform(policy *ladder.Policy) {
	policy.Departed = slices.Sorted(maps.Keys(a.departed()))
	for _, session := range a.Sessions {
		policy.CheckIns = append(policy.CheckIns, session.CheckIn)
		for _, held := range session.Holds {
			policy.Holds = append(policy.Holds, ladder.Hold{TaskID: held.TaskID, Agent: session.Agent, Session: session.Session, At: held.At})
		}
	}
}

// ByAgent returns each agent's sessions, in the order of the agents' names.
func (a *Agents) ByAgent() (groups [][]*Session) {
	byName := map[string][]*Session{}
	for _, session := range a.Sessions {
		name := task.NameKey(session.Agent)
		byName[name] = append(byName[name], session)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, byName[name])
	}
	return groups
}

// listening returns the sessions of an agent, named as written, that can be expected to fetch a message.
func (a *Agents) listening(agent string, now time.Time) (sessions []*Session) {
	name := task.NameKey(agent)
	for _, session := range a.Sessions {
		if session.listens(now) && task.NameKey(session.Agent) == name {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// HasInbox reports whether an agent, named as written, can be expected to fetch a message.
func (a *Agents) HasInbox(agent string, now time.Time) bool { return len(a.listening(agent, now)) > 0 }

// Active counts the sessions that have checked in since a time and have not ended.
func (a *Agents) Active(since time.Time) (count int) {
	for _, session := range a.Sessions {
		if !session.ended() && !session.At.Before(since) {
			count++
		}
	}
	return count
}
