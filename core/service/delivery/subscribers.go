package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

const (
	// stepAllowance is for what a post adds to a stored step: its empty members, and how to answer it.
	stepAllowance = 1 << 10
	// eventRoom is what an event's steps may take of its body.
	eventRoom = webhook.MaxEventBytes - 16<<10
	// roomForCopies is how many deliveries an entry may have before a step goes only to its first subscriber. A commit is bounded.
	roomForCopies = store.MaxCommitWrites / 4
)

// Grants says whether what made a subscription still works.
type Grants interface {
	Stands(ctx context.Context, now time.Time, keyID, grantID string) (bool, error)
}

// subscribers is the channel of MCP Events. Each subscriber of an agent hears of its step, and the newest carries it.
type subscribers struct{}

func (subscribers) reaches(ways Ways, to board.Recipient) bool {
	return to.Role == board.RoleAgent && to.Agent != "" && ways.subscribed(to.Agent)
}

// accept takes the supervisor as an agent with no name.
func (subscribers) accept(out *outbox, index int, to board.Recipient) (carrier int) {
	stored, _ := json.Marshal(&out.entry.Steps[index], jsontext.AllowInvalidUTF8(true)) // The commit reports a failure.
	size := len(stored) + stepAllowance
	for _, subscriber := range out.board.Subscribers(to.Agent, out.now) {
		at := slices.IndexFunc(out.parcels, func(p *parcel) bool { return p.Subscription == subscriber.ID && p.size+size <= eventRoom })
		if at < 0 && carrier != 0 && len(out.parcels) >= roomForCopies {
			continue
		}
		if at < 0 {
			at = len(out.parcels)
			opened := out.open(board.ByEvent, webhook.Route{})
			opened.Subscription, opened.subscriber = subscriber.ID, subscriber
			opened.Shared = true // An agent reads it, so its questions carry no answer link.
		}
		p := out.parcels[at]
		p.take(index)
		p.size += size
		carrier = cmp.Or(carrier, p.number())
	}
	return carrier
}

func (subscribers) ready(*Service, *parcel) bool { return true }

func (subscribers) send(ctx context.Context, s *Service, p *parcel) error {
	if p.subscriber == nil {
		return s.record(ctx, p, webhook.Outcome{Permanent: true, Cause: "its subscription has ended"})
	}
	message, err := s.compose(ctx, p)
	if err != nil {
		return err
	}
	message.Route, message.Secrets = webhook.Callback(p.subscriber.URL, p.subscriber.ID), p.subscriber.Secrets(p.now)
	return s.record(ctx, p, s.Sender.Send(ctx, p.now, message))
}

// lapsed returns the ids of a board's subscriptions that have expired, or whose key or grant has ended.
// It is asked only when there is something to send, so that a quiet call reads no key.
func (s *Service) lapsed(ctx context.Context, now time.Time, b *board.Board) (ids []string, err error) {
	for _, subscription := range b.Subscriptions {
		stands := now.Before(subscription.Expires)
		if stands {
			if stands, err = s.Accounts.Stands(ctx, now, subscription.KeyID, subscription.GrantID); err != nil {
				return nil, err
			}
		}
		if !stands {
			ids = append(ids, subscription.ID)
		}
	}
	return ids, nil
}

// findSubscriber gives a retry its subscription as that is now, if it has not ended.
func (s *Service) findSubscriber(ctx context.Context, p *parcel, b *board.Board) error {
	subscriber := b.Subscription(p.Subscription, p.now)
	if subscriber == nil {
		return nil
	}
	stands, err := s.Accounts.Stands(ctx, p.now, subscriber.KeyID, subscriber.GrantID)
	if stands {
		p.subscriber = subscriber
	}
	return err
}
