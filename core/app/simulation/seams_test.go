package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// retryAfter is what a throttling receiver asks for.
const retryAfter = 10 * time.Minute

// seams is the store, the receivers and the source as a process sees them: each request is a step of the scheduler.
// They heed no deadline, since the bubble's clock is not the history's.
type seams struct{ *world }

func (s seams) storeStep(ctx context.Context, kind, target string, request func(*operation) error) error {
	return s.wait(ctx, kind, target, func(op *operation, trouble mishap) error {
		if trouble != refused && trouble != throttled {
			if err := request(op); trouble != replyLost {
				return err
			}
		}
		op.refusals++
		return errors.New(string(trouble))
	})
}

func (s seams) Get(ctx context.Context, now time.Time, key store.Key) (item store.Item, found bool, err error) {
	err = s.storeStep(ctx, "get", key.Sort, func(*operation) (err error) {
		item, found, err = s.items.Get(context.WithoutCancel(ctx), now, key)
		return err
	})
	if err != nil {
		return store.Item{}, false, err
	}
	return item, found, nil
}

func (s seams) Query(ctx context.Context, now time.Time, query store.Query) (items []store.Item, err error) {
	err = s.storeStep(ctx, "query", query.Prefix, func(op *operation) (err error) {
		s.sawRead(op, now, query)
		items, err = s.items.Query(context.WithoutCancel(ctx), now, query)
		return err
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

func (s seams) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	return s.storeStep(ctx, "commit", writes[0].Item.Sort, func(op *operation) error {
		err := s.items.Commit(context.WithoutCancel(ctx), now, writes)
		if err == nil {
			s.sawCommit(op, now, writes)
		} else if errors.Is(err, store.ErrConflict) {
			s.seen["lost a race for a "+writes[0].Item.Kind()]++
		}
		return err
	})
}

func (s seams) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (counter store.Item, err error) {
	err = s.storeStep(ctx, "add", key.Sort, func(*operation) (err error) {
		counter, err = s.items.Add(context.WithoutCancel(ctx), now, key, addition)
		s.sawCounter(key, counter)
		return err
	})
	if err != nil && !errors.Is(err, store.ErrLimit) {
		return store.Item{}, err
	}
	return counter, err
}

func (s seams) Due(ctx context.Context, now time.Time, visit func([]store.Key) error) error {
	var keys []store.Key
	err := s.storeStep(ctx, "due", "", func(*operation) error {
		return s.items.Due(context.WithoutCancel(ctx), now, func(page []store.Key) error {
			keys = append(keys, page...)
			return nil
		})
	})
	if err != nil {
		return err
	}
	// A store lists them in no promised order.
	slices.SortFunc(keys, func(a, b store.Key) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
	})
	return visit(keys)
}

func (s seams) Send(ctx context.Context, now time.Time, message webhook.Message) webhook.Outcome {
	var answer mishap
	err := s.wait(ctx, postStep, message.URL, func(op *operation, trouble mishap) error {
		answer = trouble
		s.sawPost(&post{Message: message, op: op, clock: now, answer: trouble, refusalsBefore: op.refusals})
		return nil
	})
	if err == nil && answer == fine {
		return webhook.Outcome{Delivered: true}
	}
	outcome := webhook.Outcome{Permanent: answer == gone, Cause: string(answer)}
	if answer == throttled {
		outcome.RetryAfter = retryAfter
	}
	return outcome
}

func (s seams) Read(ctx context.Context, source spec.Source, options tracker.Options) (tracker.Board, error) {
	var rows []row
	err := s.wait(ctx, readStep, source.URL, func(op *operation, trouble mishap) error {
		read := reading{op, options.Now, trouble == fine}
		s.judgeRead(read)
		s.reads = append(s.reads, read)
		if trouble != fine {
			return errors.New(string(trouble))
		}
		rows = s.team.list()
		op.rows, op.listed = rows, s.now
		return nil
	})
	if err != nil {
		return tracker.Board{}, err
	}
	text, err := json.Marshal(rows)
	if err != nil {
		return tracker.Board{}, err
	}
	return tracker.Read(text, options)
}
