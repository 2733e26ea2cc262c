package gates

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// latest is a task's latest verdict of verify_done, on whichever board.
type latest struct {
	Receipt  string `json:"receipt"`
	Verified bool   `json:"verified"`

	meta   store.Meta
	stored jsontext.Value
	// onlyPasses marks a record of format 1 or 2. It is the bare id of the last verified receipt, and no refusal updated it.
	onlyPasses bool
}

func (s *Service) loadLatest(ctx context.Context, call tool.Call, taskID string) (l latest, err error) {
	l.meta, err = s.load(ctx, call.Now, latestKey(call.Caller.Account, taskID), &l.stored)
	if err != nil || !l.meta.Found() {
		return l, err
	}
	if l.stored.Kind() == '"' {
		l.Verified, l.onlyPasses = true, true
		return l, json.Unmarshal(l.stored, &l.Receipt)
	}
	return l, json.Unmarshal(l.stored, &l)
}

// stands reports whether the task's latest verdict is a pass.
func (s *Service) stands(ctx context.Context, call tool.Call, l latest) (bool, error) {
	if !l.onlyPasses {
		return l.Verified, nil
	}
	var pass VerifyReceipt
	meta, err := s.load(ctx, call.Now, receiptKey(call.Caller.Account, l.Receipt), &pass)
	if err != nil {
		return false, err
	}
	if !meta.Found() {
		return false, store.Damaged(l.meta.Key, errors.New("its receipt is missing"))
	}
	refusal, err := s.lastRefusal(ctx, call, pass.TaskID)
	if err != nil || !refusal.At.Equal(pass.At) {
		return refusal.At.Before(pass.At), err
	}
	// Receipts are timed to the second. Within one, only the board of the refusal knows the order.
	board, err := s.boards.Load(ctx, call.Now, call.Caller, refusal.Board)
	if err != nil {
		return false, err
	}
	record := board.Memory.Tasks[pass.TaskID]
	return record.Passed && record.Refusals == 0, nil
}

// lastRefusal returns a task's latest refused receipt, or the zero one. Receipts have no index by task, so it reads them all.
func (s *Service) lastRefusal(ctx context.Context, call tool.Call, taskID string) (last VerifyReceipt, err error) {
	all := receiptKey(call.Caller.Account, "")
	err = s.records.Each(ctx, call.Now, store.Query{Partition: all.Partition, Prefix: all.Sort}, func(item store.Item) (bool, error) {
		var receipt VerifyReceipt // One of check_evidence has no verdict.
		_, err := s.open(ctx, call.Now, item, &receipt)
		if receipt.TaskID == taskID && receipt.Verdict == verify.Refused && receipt.At.After(last.At) {
			last = receipt
		}
		return true, err
	})
	return last, err
}
