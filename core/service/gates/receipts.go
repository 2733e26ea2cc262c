package gates

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/service/storage"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// receiptKey holds a receipt of either gate. It is written once.
func receiptKey(account, id string) store.Key { return store.AccountKey(account, "receipt", id) }

// claimKey holds the receipt with which a handoff was first accepted at a target. It is written once.
func claimKey(account, handoffID, target string) store.Key {
	return store.AccountKey(account, "claim", store.Digest(handoffID, target))
}

// latestKey holds a task's latest verdict.
func latestKey(account, taskID string) store.Key {
	return store.AccountKey(account, "verified", store.Digest(taskID))
}

// trailKey is the prefix of a branch's stamps.
func trailKey(account, branch string) store.Key {
	return store.AccountKey(account, "stamp", store.Digest(branch), "")
}

// stampKey holds one stamp. It is write-once, which makes the number an optimistic lock between concurrent stamps.
func stampKey(account, branch string, number int) store.Key {
	key := trailKey(account, branch)
	key.Sort += fmt.Sprintf("%012d", number)
	return key
}

// closedKey marks an iteration as closed. Only the end of a trail is read, and the close may be older than that.
func closedKey(account, branch, iteration string) store.Key {
	return store.AccountKey(account, "closed", store.Digest(branch, iteration))
}

// sealed is a record with a digest of its key and content. Without that checksum, a damaged record
// that is still valid JSON would read as "no claim" or "no stamp", and the gate would pass.
type sealed struct {
	Seal    string         `json:"seal"`
	Content jsontext.Value `json:"content"`
}

// seal adds a sealed record to a batch. old is the content that it replaces, if read found any.
func seal(batch *storage.Batch, read store.Meta, old, value any) error {
	var records [2]sealed
	for i, content := range []any{old, value} {
		encoded, err := json.Marshal(content)
		if err != nil {
			return err
		}
		records[i] = sealed{store.Digest(read.Sort, string(encoded)), encoded}
	}
	batch.Keep(read, records[0], records[1])
	return nil
}

// load reads a sealed record into a value, which it leaves alone if the record is absent.
func (s *Service) load(ctx context.Context, now time.Time, key store.Key, into any) (store.Meta, error) {
	item, found, err := s.records.Get(ctx, now, key)
	if err != nil || !found {
		return store.Meta{Key: key}, err
	}
	return s.open(ctx, now, item, into)
}

func (s *Service) open(ctx context.Context, now time.Time, item store.Item, into any) (store.Meta, error) {
	var record sealed
	meta, err := s.records.Open(ctx, now, item, &record)
	if err == nil && (record.Seal != store.Digest(item.Sort, string(record.Content)) || json.Unmarshal(record.Content, into) != nil) {
		err = store.Damaged(item.Key, errors.New("its content does not match its seal"))
	}
	return meta, err
}

// firstFindings returns the few findings that a nudge has room to name.
func firstFindings[F fmt.Stringer](findings []F) []string {
	const most, longest = 3, 240
	var lines []string
	for _, finding := range findings[:min(len(findings), most)] {
		lines = append(lines, task.Cut(text.Line(finding.String()), longest))
	}
	return lines
}
