package board

import (
	"slices"
	"time"

	"handoffwatch/core/task"
)

// Subscription is a hosted agent's standing request, over MCP Events, for the steps of a board. Its URL and secrets are never shown.
type Subscription struct {
	ID string `json:"id"`
	// Agent is a task.NameKey. With none it is the supervisor's, which hears of the steps that nothing else carries.
	Agent   string    `json:"agent,omitzero"`
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
	// Secret is the subscriber's own. The one before it also signs, until FormerUntil.
	Secret      string    `json:"secret"`
	Former      string    `json:"former_secret,omitzero"`
	FormerUntil time.Time `json:"former_until,omitzero"`
	// KeyID and GrantID are what made it. It ends with either.
	KeyID   string `json:"key_id"`
	GrantID string `json:"grant_id,omitzero"`
}

// Secrets returns those that sign a post.
func (s *Subscription) Secrets(now time.Time) []string {
	if now.Before(s.FormerUntil) {
		return []string{s.Secret, s.Former}
	}
	return []string{s.Secret}
}

// Subscribers returns the live subscriptions for an agent, named as written, or with "" the supervisor's. The newest comes first.
func (r *Record) Subscribers(agent string, now time.Time) (live []*Subscription) {
	for i := range slices.Backward(r.Subscriptions) {
		if s := &r.Subscriptions[i]; now.Before(s.Expires) && s.Agent == task.NameKey(agent) {
			live = append(live, s)
		}
	}
	return live
}

// Subscription returns the live one with an id, or nil.
func (r *Record) Subscription(id string, now time.Time) *Subscription {
	at := slices.IndexFunc(r.Subscriptions, func(s Subscription) bool { return s.ID == id && now.Before(s.Expires) })
	if at < 0 {
		return nil
	}
	return &r.Subscriptions[at]
}

// Unsubscribe removes the subscriptions with these ids, and those that have expired.
func (r *Record) Unsubscribe(now time.Time, ids ...string) {
	r.Subscriptions = slices.DeleteFunc(slices.Clone(r.Subscriptions), func(s Subscription) bool {
		return !now.Before(s.Expires) || slices.Contains(ids, s.ID)
	})
}
