package accounts

import (
	"context"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/store"
)

// deleteAtOnce keeps a commit under DynamoDB's 4 MB even if every item in it is of the largest size.
const deleteAtOnce = store.MaxCommitBytes / store.MaxItemBytes

// Deletion is the outcome of Delete.
type Deletion struct {
	Account string `json:"account"`
	Deleted bool   `json:"deleted"`
	// Keys counts the keys revoked, and Items the other items removed from the account's partition.
	Keys  int `json:"keys"`
	Items int `json:"items"`
	// Subscriptions were paying for the account. They go on charging until they are cancelled in Stripe.
	Subscriptions []string `json:"subscriptions"`
}

// Delete removes an account and all that it stored. If it is cut short, run it again.
func (s *Service) Delete(ctx context.Context, now time.Time, id string) (Deletion, error) {
	if err := s.mustBeListed(ctx, now, id); err != nil {
		return Deletion{}, err
	}
	// The record only informs the result, so a damaged one must not stand in the way.
	record, _, _ := s.load(ctx, now, id)
	result := Deletion{Account: id, Deleted: true, Subscriptions: record.Paying}

	// This goes first: without it no key works, and every write that checks it fails, so nothing new appears.
	err := s.remove(ctx, now, accountKey(id))
	s.accounts.drop(id)
	if err != nil {
		return Deletion{}, err
	}
	err = s.eachLink(ctx, now, id, "", func(link, target store.Key) error {
		if key, isKey := strings.CutPrefix(target.Partition, keyKind+"#"); isKey {
			result.Keys++
			defer s.keys.drop(key)
		}
		return s.remove(ctx, now, target, link)
	})
	if err != nil {
		return Deletion{}, err
	}
	defer s.answerSecrets.drop(id)
	defer s.counters.drop(id)
	result.Items, err = s.emptyPartition(ctx, now, id)
	if err != nil {
		return Deletion{}, err
	}
	// This goes last, so that a deletion that was cut short can be seen and run again.
	return result, s.remove(ctx, now, directoryKey(id))
}

// emptyPartition reads from the start until nothing is left, which also catches what a worker wrote meanwhile.
func (s *Service) emptyPartition(ctx context.Context, now time.Time, id string) (removed int, err error) {
	// Reading as of 1970 also finds the items that have expired but that the store has yet to purge.
	longAgo := time.Unix(1, 0)
	for {
		items, err := s.records.Query(ctx, longAgo, store.Query{Partition: store.AccountPartition(id), Limit: 20 * deleteAtOnce})
		if err != nil || len(items) == 0 {
			return removed, err
		}
		keys := make([]store.Key, len(items))
		for i, item := range items {
			keys[i] = item.Key
		}
		for some := range slices.Chunk(keys, deleteAtOnce) {
			if err := s.remove(ctx, now, some...); err != nil {
				return removed, err
			}
			removed += len(some)
		}
	}
}

// remove deletes items together, whatever they hold.
func (s *Service) remove(ctx context.Context, now time.Time, keys ...store.Key) error {
	var batch store.Batch
	for _, key := range keys {
		batch.Delete(store.Meta{Key: key, Version: store.Always})
	}
	return store.Retry(ctx, func() error { return s.records.Commit(ctx, now, &batch) })
}
