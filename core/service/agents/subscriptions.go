package agents

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// The methods of MCP Events that change something. They are declared as tools so that they are checked and metered alike.
const (
	SubscribeMethod   = "events/subscribe"
	UnsubscribeMethod = "events/unsubscribe"
)

// The bounds on subscriptions. A board's are read with it on every call.
const (
	MaxOnBoard   = 20
	MaxOfAccount = 100

	shortestLife = time.Minute
	usualLife    = 24 * time.Hour
	longestLife  = 7 * usualLife
	// bothSign is how long a secret that was replaced still signs, for a receiver that has yet to learn the new one.
	bothSign = 10 * time.Minute
)

// Subscriptions keeps the subscriptions of agents that have neither a webhook nor hooks.
type Subscriptions struct {
	Records store.Records
	Boards  *board.Boards
	Sender  delivery.Sender
}

// Topic is the arguments of the event.
type Topic struct {
	board.Named
	Agent string `json:"agent" arg:"name" doc:"Your name as the task list has it. With none you are the supervisor, and hear of every step that nothing else carried."`
}

// Check refuses a misspelt name, which would otherwise subscribe to something else.
func (t *Topic) Check(c *args.Checker) {
	if len(c.Unknown) > 0 {
		c.Fail("takes only board and agent")
	}
	if c.Given(&t.Agent) && task.NameKey(t.Agent) == "" {
		c.Field(&t.Agent).Fail("must name an agent")
	}
}

// Callback is where a subscriber wants its events.
type Callback struct {
	URL    string `json:"url" arg:"required"`
	Secret string `json:"secret" arg:"max=100"`
}

// Check notes a URL that cannot be posted to. Its address is checked at each post.
func (d *Callback) Check(c *args.Checker) { outbound.CheckArgument(c, &d.URL) }

// Identity is what tells one subscription of a key from another.
type Identity struct {
	Topic    Topic    `json:"arguments"`
	Callback Callback `json:"delivery" arg:"required"`
}

func (i *Identity) board() string { return cmp.Or(i.Topic.Board, board.DefaultName) }

// id leaves out the grant, so that a client which signs in again still renews the same subscription.
func (i *Identity) id(caller tool.Caller) string {
	return "sub_" + store.Digest(caller.KeyID, i.Callback.URL, i.board(), task.NameKey(i.Topic.Agent))
}

// SubscribeArgs are the params of events/subscribe.
type SubscribeArgs struct {
	Identity
	TTL *float64 `json:"ttlMs" arg:"max=1e18"`
}

// CheckCall holds the secret to the form of Standard Webhooks, and a worker key to its own agent.
func (a *SubscribeArgs) CheckCall(call tool.Call, c *args.Checker) error {
	const shortest, longest = 24, 64
	encoded, prefixed := strings.CutPrefix(a.Callback.Secret, "whsec_")
	if secret, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(secret) < shortest || len(secret) > longest {
		c.Field(&a.Callback).Key("secret").Fail("must be whsec_ and the base64 of %d to %d bytes", shortest, longest)
	}
	caller := call.Caller
	switch {
	case caller.Role == tool.Worker && task.NameKey(a.Topic.Agent) != task.NameKey(caller.Agent):
		return fault.New(fault.Forbidden, "This key is bound to the agent %q, and may subscribe only with that as its agent.", caller.Agent)
	case caller.Plan != tool.Pro:
		// A subscription that was taken would look like a watchdog, and stay silent.
		return fault.New(fault.ProRequired, "The free plan takes no steps, so it delivers no events. Pro does: usage says how to get it.")
	}
	return nil
}

func (a *SubscribeArgs) life() time.Duration {
	if a.TTL == nil {
		return usualLife
	}
	return max(time.Duration(min(*a.TTL, float64(longestLife.Milliseconds())))*time.Millisecond, shortestLife)
}

// Subscribed is the result of events/subscribe.
type Subscribed struct {
	ID            string
	RefreshBefore time.Time
}

// UnverifiedError is the cause of a refusal when a callback has not echoed its challenge. It is a class of MCP Events.
type UnverifiedError string

func (e UnverifiedError) Error() string { return string(e) }

// tally lists an account's subscriptions by id. It bounds them, and knows which callbacks have echoed a challenge.
type tally map[string]tallied

type tallied struct {
	// Callback is a digest of the key's id and the URL.
	Callback string    `json:"callback"`
	Expires  time.Time `json:"expires"`
}

// Tools declares the two methods.
func (s *Subscriptions) Tools() []tool.Tool {
	return []tool.Tool{
		tool.New(tool.Spec{Name: SubscribeMethod, Set: tool.Watch, NeedsKey: true, BoundWorker: true}, s.subscribe),
		tool.New(tool.Spec{Name: UnsubscribeMethod, Set: tool.Watch, NeedsKey: true, Unmetered: true, Spent: tool.DrawsOnReserve}, s.unsubscribe),
	}
}

func (s *Subscriptions) subscribe(ctx context.Context, call tool.Call, a *SubscribeArgs) (*Subscribed, error) {
	caller, now := call.Caller, call.Now
	made := board.Subscription{
		ID: a.id(caller), Agent: task.NameKey(a.Topic.Agent), URL: a.Callback.URL, Secret: a.Callback.Secret,
		Expires: now.Add(a.life()).Truncate(time.Second), KeyID: caller.KeyID, GrantID: caller.GrantID,
	}
	entry := tallied{Callback: store.Digest(caller.KeyID, made.URL), Expires: made.Expires}
	first, err := s.Boards.Load(ctx, now, caller, a.board())
	if err != nil {
		return nil, err
	}
	known, _, err := s.tally(ctx, call)
	if err := cmp.Or(err, s.Boards.CheckRoom(ctx, now, first), checkRoom(now, first, known, made.ID)); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(known)), func(t tallied) bool { return t.Callback == entry.Callback }) {
		if err := s.challenge(ctx, now, &made); err != nil {
			return nil, err
		}
	}
	err = s.Boards.Update(ctx, now, first, func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
		known, meta, err := s.tally(ctx, call)
		if err := cmp.Or(err, checkRoom(now, b, known, made.ID)); err != nil {
			return nil, err
		}
		known[made.ID] = entry
		meta.Expires = now.Add(longestLife)
		batch.Put(meta, known)
		renew(now, b, made)
		return nil, nil
	})
	return &Subscribed{made.ID, made.Expires}, err
}

// renew puts a subscription in the place of the one with its id, or else last.
func renew(now time.Time, b *board.Board, made board.Subscription) {
	b.Unsubscribe(now)
	held := b.Subscription(made.ID, now)
	switch {
	case held == nil:
		b.Subscriptions = append(b.Subscriptions, made)
		return
	case held.Secret != made.Secret:
		made.Former, made.FormerUntil = held.Secret, now.Add(bothSign)
	case now.Before(held.FormerUntil):
		made.Former, made.FormerUntil = held.Former, held.FormerUntil
	}
	*held = made
}

func (s *Subscriptions) challenge(ctx context.Context, now time.Time, made *board.Subscription) error {
	outcome := s.Sender.Send(ctx, now, webhook.Challenge(webhook.Callback(made.URL, made.ID), made.Secret))
	if outcome.Delivered {
		return nil
	}
	refusal := fault.At(fault.Invalid, "delivery.url", "could not be verified: %s", outcome.Cause)
	refusal.Cause = UnverifiedError(cmp.Or(outcome.Class, "challenge_failed"))
	return refusal
}

// tally reads the account's, less what has expired.
func (s *Subscriptions) tally(ctx context.Context, call tool.Call) (tally, store.Meta, error) {
	known := tally{}
	meta, err := s.Records.Load(ctx, call.Now, store.AccountKey(call.Caller.Account, "subscribers"), &known)
	maps.DeleteFunc(known, func(_ string, t tallied) bool { return !call.Now.Before(t.Expires) })
	return known, meta, err
}

func checkRoom(now time.Time, b *board.Board, known tally, id string) error {
	others := b.Record
	others.Unsubscribe(now, id)
	_, counted := known[id]
	if len(others.Subscriptions) >= MaxOnBoard || !counted && len(known) >= MaxOfAccount {
		return fault.New(fault.TooLarge, "A board can have at most %d subscriptions, and an account %d. End one first.", MaxOnBoard, MaxOfAccount)
	}
	return nil
}

// unsubscribe succeeds where there is nothing to end, as ChatGPT's guide asks.
func (s *Subscriptions) unsubscribe(ctx context.Context, call tool.Call, a *Identity) (*struct{}, error) {
	id := a.id(call.Caller)
	if known, _, err := s.tally(ctx, call); err != nil || known[id].Expires.IsZero() {
		return &struct{}{}, err
	}
	end := func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
		known, meta, err := s.tally(ctx, call)
		if err != nil {
			return nil, err
		}
		delete(known, id)
		batch.Put(meta, known)
		b.Unsubscribe(call.Now, id)
		return nil, nil
	}
	return &struct{}{}, s.Boards.UpdateByName(ctx, call.Now, call.Caller, a.board(), end)
}
