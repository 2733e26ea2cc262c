package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/store"
)

// Work claims and does what a key of the due index stands for. A key that is no longer due is
// no error, and nor is a source or receiver that is down: those are recorded for the account to see.
func (s *Service) Work(ctx context.Context, key store.Key) error {
	_, err := s.work(ctx, key)
	return err
}

func (s *Service) work(ctx context.Context, key store.Key) (summary Summary, err error) {
	ctx, bill := budget.Open(ctx, s.config.Runner, budget.Message)
	bill.Due = key
	// One bad board must not take the others down with it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.From(fmt.Errorf("panic: %v", cause))
		}
		if err := bill.Close(ctx); err != nil {
			s.config.Log.WarnContext(ctx, "work not charged", "account", key.Account(), "cause", fault.From(err).Cause)
		}
		if err != nil {
			cause := fault.From(err).Cause
			s.config.Log.ErrorContext(ctx, "due work failed", "account", key.Account(), "kind", key.Kind(), "error", err, "cause", cause)
		}
	}()
	switch {
	case key.Kind() == board.TimerKind:
		return s.sweep(ctx, s.now(), key)
	case key.Kind() == board.LogKind:
		return s.redeliver(ctx, s.now(), key)
	case isResume(key):
		return Summary{}, s.resume(ctx, s.now(), key)
	}
	return Summary{}, fault.New(fault.Internal, "Work of the kind %q is due, which this release does not know.", key.Kind())
}

func isResume(key store.Key) bool { return key == store.ResumeKey(key.Account()) }

// redeliver retries a delivery, unless its account has used up both its budget and its reserve.
func (s *Service) redeliver(ctx context.Context, now time.Time, key store.Key) (Summary, error) {
	ration, err := s.config.Accounts.RationRetry(ctx, now, key.Account())
	switch {
	case err != nil && !fault.Is(err, fault.Unauthorized): // Retry drops what a deleted account left.
		return Summary{}, err
	case ration.Skip:
		return Summary{}, s.putOff(ctx, now, key, ration.Wait)
	}
	retried, err := s.config.Deliveries.Retry(ctx, now, key)
	return summaryOfRetry(retried), err
}

// putOff makes due work wait.
func (s *Service) putOff(ctx context.Context, now time.Time, key store.Key, wait time.Duration) error {
	var record jsontext.Value
	meta, err := s.config.Records.Load(ctx, now, key, &record)
	if err != nil || meta.Due.IsZero() || meta.Due.After(now) {
		return err
	}
	meta.Due = now.Add(wait)
	var batch store.Batch
	batch.Put(meta, record)
	return store.IgnoreConflict(s.config.Records.Commit(ctx, now, &batch))
}

// RunDue does everything that is due, for every account. It goes on past errors, and returns them all.
func (s *Service) RunDue(ctx context.Context) (Summary, error) {
	now := s.now()
	mark, markErr := board.RaiseMark(ctx, s.config.Records, now)
	keys, listErr := s.due(ctx, now)
	// A resume makes timers due, so it goes first.
	resumes := slices.DeleteFunc(slices.Clone(keys), func(key store.Key) bool { return !isResume(key) })
	_, resumeErr := s.each(ctx, resumes)
	if len(resumes) > 0 {
		keys, listErr = s.due(ctx, s.now())
	}
	if mark.Ahead() && listErr == nil {
		keys, listErr = s.withLaterKeys(ctx, keys, mark.Horizon())
	}
	summary, err := s.each(ctx, slices.DeleteFunc(keys, isResume))
	if listErr == nil && ctx.Err() == nil && !fault.Is(err, fault.Unavailable) {
		markErr = errors.Join(markErr, mark.Lower(ctx))
	}
	return summary, errors.Join(listErr, resumeErr, err, markErr)
}

// withLaterKeys adds the keys that are not due yet. The due ones are kept, since a far horizon leaves out what expires before it.
func (s *Service) withLaterKeys(ctx context.Context, due []store.Key, horizon time.Time) ([]store.Key, error) {
	later, err := s.due(ctx, horizon)
	keys := slices.Concat(due, later)
	slices.SortFunc(keys, func(a, b store.Key) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
	})
	return slices.Compact(keys), err
}

// RetryDeliveries retries one account's deliveries that are due.
func (s *Service) RetryDeliveries(ctx context.Context, account string) (Summary, error) {
	keys, listErr := s.due(ctx, s.now())
	keys = slices.DeleteFunc(keys, func(key store.Key) bool { return key.Account() != account || key.Kind() != board.LogKind })
	summary, err := s.each(ctx, keys)
	return summary, errors.Join(listErr, err)
}

// due returns the keys that are due by a time: after an error, those that it could read.
func (s *Service) due(ctx context.Context, by time.Time) ([]store.Key, error) {
	var (
		mutex sync.Mutex
		keys  []store.Key
	)
	err := s.config.Records.Items.Due(ctx, by, func(page []store.Key) error {
		mutex.Lock()
		defer mutex.Unlock()
		keys = append(keys, page...)
		return nil
	})
	return keys, store.Fault(err)
}

func (s *Service) each(ctx context.Context, keys []store.Key) (Summary, error) {
	var (
		mutex    sync.Mutex
		total    Summary
		failures []error
	)
	shareOut(ctx, keys, func(key store.Key) {
		summary, err := s.work(ctx, key)
		mutex.Lock()
		defer mutex.Unlock()
		total.add(summary)
		failures = append(failures, err)
	})
	slices.Sort(total.Problems)
	return total, errors.Join(append(failures, ctx.Err())...)
}
