package accounts

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/service/tool"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
)

// The quota counts calls, but one call can cost the store a thousand times as much as another. So heavy calls also
// draw on a daily allowance of work, in DynamoDB's write units, of which a read unit costs a fifth.
const (
	// OrdinaryWork is the most that a call can cost without being counted, so the usual call needs no further request.
	OrdinaryWork = 50
	// FreeWork and ProWork are a day's allowance at the default quota. It grows with a quota that is raised.
	FreeWork = 10_000
	ProWork  = 2_000_000

	readsPerWrite = 5
)

// work is what an account's heavy calls have cost in a UTC day.
type work struct {
	Units int `json:"units"`
}

func (s *Service) workLimit(caller tool.Caller) int {
	if caller.Plan == tool.Pro {
		return max(ProWork, *s.settings.ProLimit*(ProWork / *settings.Default.ProLimit))
	}
	return max(FreeWork, *s.settings.FreeLimit*(FreeWork / *settings.Default.FreeLimit))
}

// checkWork refuses a caller whose allowance is spent. An upgrade lifts that at once.
func (s *Service) checkWork(now time.Time, caller tool.Caller) error {
	if caller.HeavyWork < s.workLimit(caller) {
		return nil
	}
	return untilMidnight(now, fmt.Sprintf("Today's allowance for heavy calls, those that read or write very much, is used up. "+
		"It resets at %s. Send smaller lists, or ask the operator for a higher limit.", nextMidnight(now).Format(time.RFC3339)))
}

// ChargeWork counts what a finished call cost the store, if it was heavy.
func (s *Service) ChargeWork(ctx context.Context, now time.Time, caller tool.Caller, reads, writes int) error {
	cost := writes + reads/readsPerWrite
	if cost <= OrdinaryWork || caller.Local || caller.Keyless() {
		return nil
	}
	return store.Retry(ctx, func() error {
		record, owner, err := s.load(ctx, now, caller.Account)
		if err != nil || !owner.Found() {
			return err
		}
		var spent work
		meta, err := s.records.Load(ctx, now, store.AccountKey(caller.Account, "work", date(now)), &spent)
		if err != nil {
			return err
		}
		spent.Units += cost
		meta.Expires = nextMidnight(now).Add(time.Hour)
		var batch store.Batch
		batch.Put(meta, spent)
		if spent.Units < s.workLimit(caller) {
			batch.Check(owner)
			return s.records.Commit(ctx, now, &batch)
		}
		// Every call reads the account, so the mark there stops them at no further cost.
		record.HeavyWork, record.HeavyWorkOn = spent.Units, date(now)
		return s.save(ctx, now, &batch, owner, record, record.plan())
	})
}
