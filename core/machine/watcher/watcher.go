// Package watcher keeps watch over a board on this machine: each minute it reads the project's lists and passes them to the
// service. If that keeps failing, it sees to it that the person hears. One process may run many.
package watcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
)

// Watcher watches one board. Set its fields before the first call.
type Watcher struct {
	Board string
	// Settings are those that Watch passes on. The board's saved ones fill the gaps.
	Settings board.Settings
	// DryRun says that Watch stores nothing. Then nor does the Watcher, and nobody is told.
	DryRun bool
	Clock  func() time.Time
	Survey *Survey
	// Watch passes a view to the watch tool.
	Watch func(context.Context, *View) error
	// Local is nil where a deployment keeps the board.
	Local   *Local
	Alarm   *delivery.Alarm
	Starter Starter
	// SigningSecret signs the alarm where a deployment keeps the account's own.
	SigningSecret string
	// Describe words an error on one line, and Warn shows one to whoever started the Watcher.
	Describe func(error) string
	Warn     func(what string, cause error)
	// Eager asks for a pass soon after each change of the project, besides those at the ticks.
	Eager bool
	// Passed is told how each pass has ended.
	Passed func(error)

	sentry sentry
	list   lastList
	// view is the last one that could be read.
	view  atomic.Pointer[View]
	pulse pulse
	// known is what the store last said of the board.
	known    atomic.Pointer[known]
	failures board.Failures
	// unrecorded counts the failures since the store last took note of one.
	unrecorded board.Failures
	outage     outage
	down       atomic.Bool
	lastPass   atomic.Pointer[time.Time]
}

// Local is the service on a store of this process.
type Local struct {
	Accounts *accounts.Service
	Boards   *board.Boards
	Pipeline *watch.Service
	Lookout  *sweep.Lookout
}

// known is what is needed of a board when its store cannot be asked.
type known struct {
	caller   tool.Caller
	settings board.Settings
}

// Run makes a pass at once and at each tick, until ctx ends. A failure never ends it.
func (w *Watcher) Run(ctx context.Context, ticks <-chan time.Time) {
	for early := false; ctx.Err() == nil; early = w.wait(ctx, ticks) {
		began := time.Now()
		w.sentry.mark = w.mark()
		w.pulse.afterPause(w.Clock())
		w.pass(ctx, early)
		w.pulse.afterWork(w.Clock())
		w.sentry.rested = began.Add(10 * time.Since(began))
	}
}

// LastPass is when the board was last watched, or zero.
func (w *Watcher) LastPass() time.Time { return *cmp.Or(w.lastPass.Load(), &time.Time{}) }

// Health is an error while the board has gone unwatched for long enough to tell the person.
func (w *Watcher) Health() error {
	if w.down.Load() {
		return fault.New(fault.Unavailable, "The board is not being watched. \"handoffwatch status\" has the cause.")
	}
	return nil
}

func (w *Watcher) pass(ctx context.Context, early bool) {
	// A pass that has begun is finished: stopped between a step and its record, it would send that step again.
	work := context.WithoutCancel(ctx)
	err, unreadable, what := w.checkStore(work), false, "the board was not watched"
	if err == nil {
		var view *View
		view, err = w.Look(ctx)
		w.pulse.afterWork(w.Clock())
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			unreadable = true
		default:
			view.Machine.Slept = w.pulse.slept
			err = w.Watch(work, view)
			unreadable = err == nil || fault.Is(err, fault.Invalid) || fault.Is(err, fault.TooLarge)
			if err == nil {
				w.lastPass.Store(new(w.Clock()))
			}
			if err == nil && view.Unread != nil {
				err, what = view.Unread, "only a part of the board was watched"
			}
		}
	}
	// An early pass may have met half a file. Only the ticks count failures, so an outage still takes minutes.
	if err != nil && early {
		return
	}
	w.Passed(err)
	if err == nil {
		w.failures, w.unrecorded = board.Failures{}, board.Failures{}
		w.outage = nil
		w.down.Store(false)
		w.Alarm.End(w.contact())
		return
	}
	w.Warn(what, err)
	w.fail(work, err, unreadable)
}

// fail counts a failed pass. The person is told when an outage begins, and again only when it takes in another list.
func (w *Watcher) fail(ctx context.Context, cause error, unreadable bool) {
	failed, listsRead := errors.AsType[misses](cause)
	if !listsRead {
		failed = misses{{mainList, cause}}
	}
	if w.outage == nil {
		w.outage = outage{}
	}
	w.outage.add(failed, listsRead, w.Clock())
	w.failures.Add(w.Clock())
	w.unrecorded.Add(w.Clock())
	wasDown := w.down.Swap(w.failures.Down())
	if !w.failures.Down() || w.DryRun {
		return
	}
	anew := wasDown && w.outage.grown()
	if anew {
		w.Alarm.End(w.contact())
	}
	if anew || !wasDown {
		w.outage.markTold()
	}
	if err := w.tell(ctx, failed, unreadable, anew); err != nil {
		w.Warn("the person could not be told", err)
	}
}

// checkStore makes sure that a local store works, even if the pass will have nothing to write: hooks need it too.
func (w *Watcher) checkStore(ctx context.Context) error {
	if w.Local == nil || w.DryRun {
		return nil
	}
	// A store that takes no writes may still say whom to tell.
	recallErr := w.recall(ctx)
	if err := w.Local.Lookout.Check(ctx, w.Clock()); err != nil {
		return err
	}
	return recallErr
}

// recall reads what is known of the board.
func (w *Watcher) recall(ctx context.Context) error {
	caller, err := w.Local.Accounts.Local(ctx, w.Clock())
	if err != nil {
		return err
	}
	if w.known.Load() == nil {
		w.known.Store(&known{caller, w.Settings})
	}
	b, err := w.Local.Boards.Load(ctx, w.Clock(), caller, w.Board)
	if err == nil {
		w.known.Store(&known{caller, w.Settings.OnBoard(&b.Record)})
	}
	return err
}

func (w *Watcher) contact() delivery.Contact {
	if k := w.known.Load(); k != nil {
		return delivery.ContactOf(k.caller, w.Board, &k.settings)
	}
	// With no secret given, a random one serves every receiver that checks no signature.
	secret := cmp.Or(w.SigningSecret, "whsec_"+rand.Text()[:24])
	return delivery.ContactOf(tool.Caller{Account: accounts.LocalID, SigningSecrets: []string{secret}}, w.Board, &w.Settings)
}

// tell has the person told, once for each outage. A list that cannot be read is the board's notice, so that the page
// shows it too. Whatever the store cannot record goes by the alarm.
func (w *Watcher) tell(ctx context.Context, failed misses, unreadable, anew bool) error {
	why, message := board.WhyWatchDown, w.causes(failed)
	if unreadable {
		why, message = board.WhySourceDown, "Its list cannot be read: "+message
	}
	sight := watch.Unreadable(w.failures.Since, message)
	if anew {
		sight.Confirm = func(b *board.Board, _ *store.Batch) error {
			b.EndNotice(board.WhySourceDown)
			return nil
		}
	}
	if unreadable && w.Local != nil && w.record(ctx, sight) == nil {
		w.unrecorded = board.Failures{}
	}
	if !w.unrecorded.Down() {
		return nil
	}
	return w.Alarm.Ring(ctx, w.Clock(), w.contact(), why, message)
}

// record runs a pass that has no list.
func (w *Watcher) record(ctx context.Context, sight watch.Sight) (err error) {
	pass := &watch.Pass{Now: w.Clock(), Sight: sight, Settings: w.Settings, Unattended: true}
	if pass.Board, err = w.Local.Boards.Load(ctx, pass.Now, w.known.Load().caller, w.Board); err != nil {
		return err
	}
	_, err = w.Local.Pipeline.Run(ctx, pass)
	return err
}

// causes words the few failures that began last, since those are the news.
func (w *Watcher) causes(failed misses) string {
	const most = 3
	byAge := func(a, b miss) int { return w.outage[a.list].Count - w.outage[b.list].Count }
	var causes []string
	for _, m := range slices.SortedStableFunc(slices.Values(failed), byAge) {
		causes = append(causes, w.Survey.withoutFolders(w.safe(m.cause)))
	}
	if causes = slices.Compact(causes); len(causes) > most {
		causes = append(causes[:most], fmt.Sprintf("and %d more", len(causes)-most))
	}
	return strings.Join(causes, "; ")
}

// safe words a cause for a message that leaves this machine.
func (w *Watcher) safe(cause error) string {
	if failed, ok := errors.AsType[*script.RunError](cause); ok {
		return failed.What
	}
	if refusal, ok := errors.AsType[*fault.Error](cause); ok && refusal.Code == fault.Unavailable && refusal.Cause != nil {
		return fmt.Sprintf("Its store cannot be used: %v", refusal.Cause)
	}
	return w.Describe(cause)
}
