package delivery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Contact is how a board's person is reached. It is taken while the store works, and kept only in memory.
type Contact struct {
	Account, Board string
	Route          webhook.Route
	Secrets        []string
	Hours          ladder.Hours
}

// ContactOf returns the contact of a caller's board under these settings.
func ContactOf(caller tool.Caller, name string, settings *board.Settings) Contact {
	return Contact{
		Account: caller.Account, Board: name,
		Route: settings.RouteOfPerson(), Secrets: caller.SigningSecrets, Hours: settings.Policy().PersonHours,
	}
}

// Alarm tells the person that a board is not being watched, where the outbox cannot: it uses no store.
// It tells them once for each outage, within their hours. It is safe for concurrent use.
type Alarm struct {
	Sender Sender
	// Command and Phone may be nil.
	Command *Command
	Phone   *Phone

	// outages has an *outage for each account and board that was rung for.
	outages sync.Map
}

// outage is one message, and how far it has come on each of its ways.
type outage struct {
	sync.Mutex
	message               webhook.Message
	route, phone, command tries
}

// tries spaces the attempts on one way.
type tries struct {
	count int
	next  time.Time
	over  bool
}

// make makes an attempt if one is due. They go on for as long as the outage does, since nothing else will tell the person.
func (t *tries) make(now time.Time, attempt func() webhook.Outcome) error {
	if t.over || now.Before(t.next) {
		return nil
	}
	outcome := attempt()
	t.over = outcome.Delivered || outcome.Permanent
	// Counted from the start of the minute, so that the next pass finds a wait of one minute over.
	t.next = now.Truncate(time.Minute).Add(max(backoff[min(t.count, len(backoff)-1)], outcome.RetryAfter))
	t.count++
	if outcome.Delivered {
		return nil
	}
	return errors.New(outcome.Cause)
}

// Ring is called at each failed pass of an outage. cause is a sentence that is safe to show. An error says why an attempt missed.
func (a *Alarm) Ring(ctx context.Context, now time.Time, to Contact, why ladder.Why, cause string) error {
	if !to.Hours.Opens(now).Equal(now) {
		return nil
	}
	steps := []webhook.Step{{
		Action: string(ladder.AskPerson), Why: string(why), Message: fmt.Sprintf("Board %s is not being watched. %s", to.Board, cause),
	}}
	stored, _ := a.outages.LoadOrStore([2]string{to.Account, to.Board}, &outage{message: webhook.Message{
		ID: "msg_" + store.Digest(store.NewVersion()), Route: to.Route, Secrets: to.Secrets,
		At: now, Board: to.Board, Text: headline(to.Board, steps), Steps: steps,
	}})
	o, _ := stored.(*outage)
	o.Lock()
	defer o.Unlock()
	var byRoute, byPhone, byCommand error
	if to.Route.URL != "" {
		byRoute = o.route.make(now, func() webhook.Outcome { return a.Sender.Send(ctx, now, o.message) })
	}
	if a.Phone.serves(to.Account, to.Board) {
		byPhone = o.phone.make(now, func() webhook.Outcome { return a.Phone.Send(ctx, now, o.message) })
	}
	if a.Command.serves(to.Account, to.Board) {
		byCommand = o.command.make(now, func() webhook.Outcome {
			a.Command.turn.Lock()
			defer a.Command.turn.Unlock()
			return a.Command.run(ctx, &o.message, &o.message.Steps[0])
		})
	}
	return errors.Join(byRoute, byPhone, byCommand)
}

// End says that a board is being watched again, so that its next outage is told too.
func (a *Alarm) End(to Contact) { a.outages.Delete([2]string{to.Account, to.Board}) }
