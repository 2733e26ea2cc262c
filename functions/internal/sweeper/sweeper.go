// Package sweeper puts the keys of due work on SQS, each a message of its own in JSON.
package sweeper

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"handoffwatch/core/api/metrics"
	"handoffwatch/core/service/board"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/functions/internal/host"
)

const (
	// senders is how many batches are in flight at once. 200,000 keys a minute need 64 only if a send takes 190 ms.
	senders = 64
	// batchSize is SQS's limit.
	batchSize = 10
	attempts  = 4
	// sendTimeout keeps a request that hangs from holding a sender for the whole sweep.
	sendTimeout = 5 * time.Second
	firstPause  = 25 * time.Millisecond

	// perSecond paces the workers. Each claim writes twice to one of the due index's 16 shards, and a shard
	// takes 1,000 writes a second. Past that DynamoDB throttles the table's writes too, callers' included.
	perSecond = 5000
	// spreadSeconds leaves a minute's work time to be claimed before the next sweep finds it again.
	spreadSeconds = 45
	// perAccountSecond keeps one account's slow sources from taking every worker before Lambda has added more.
	perAccountSecond = 10
)

// Handler makes the sweep function's handler. It ignores its event, whose time may be old, and goes by the clock.
func Handler(h *host.Host) (host.Handler, error) {
	if h.Settings.QueueURL == "" {
		return nil, errors.New(settings.QueueURL + ": must be set to the URL of the SQS queue")
	}
	// The SDK keeps only ten idle connections, and the other senders would shake hands again for each batch.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = senders })
	s := sender{sqs.NewFromConfig(h.AWS, func(o *sqs.Options) { o.HTTPClient = client }), h.Settings.QueueURL}
	return func(ctx context.Context, _ []byte) ([]byte, error) {
		now := h.Clock()
		tally, err := s.sweep(ctx, h.Records, now)
		if err != nil {
			h.Metrics.Emit(now, metrics.Count(metrics.Sweeps, 0), metrics.Count(metrics.Queued, tally.Queued))
			h.Log.ErrorContext(ctx, "sweep failed", "queued", tally.Queued, "error", err.Error())
			return nil, err
		}
		h.Metrics.Emit(now, metrics.Count(metrics.Sweeps, 1), metrics.Count(metrics.Queued, tally.Queued))
		h.Log.InfoContext(ctx, "sweep", "queued", tally.Queued)
		return json.Marshal(tally)
	}, nil
}

// sender puts keys on one queue, a key a message.
type sender struct {
	client *sqs.Client
	url    string
}

// counts are what one sweep did with the keys that it found.
type counts struct {
	Queued int `json:"queued"`
	unsent int
}

// sweep queues what is due. After a clock was ahead it queues all keys once, and the workers tell which timers that clock wrote.
func (s sender) sweep(ctx context.Context, records store.Records, now time.Time) (counts, error) {
	mark, markErr := board.RaiseMark(ctx, records, now)
	if mark.Ahead() {
		now = mark.Horizon()
	}
	tally, err := s.sendDue(ctx, records.Items, now)
	if err == nil {
		err = mark.Lower(ctx)
	}
	return tally, errors.Join(err, markErr)
}

// sendDue queues every key that is due, sending while it still reads. A failed batch does not
// stop the others, and is reported at the end. Its keys stay due, so the next sweep finds them.
func (s sender) sendDue(ctx context.Context, items store.Items, now time.Time) (counts, error) {
	var (
		group errgroup.Group
		mu    sync.Mutex
		tally counts
		pace  pacer
	)
	group.SetLimit(senders)
	readErr := items.Due(ctx, now, func(keys []store.Key) error {
		for batch := range slices.Chunk(pace.messages(keys), batchSize) {
			group.Go(func() error {
				unsent, err := s.send(ctx, batch)
				mu.Lock()
				defer mu.Unlock()
				tally.Queued += len(batch) - unsent
				tally.unsent += unsent
				return err
			})
		}
		return ctx.Err()
	})
	if readErr != nil {
		readErr = fmt.Errorf("reading what is due: %w", readErr)
	}
	if err := group.Wait(); err != nil {
		return tally, errors.Join(readErr, fmt.Errorf("%d due keys were not queued; the first cause: %w", tally.unsent, err))
	}
	return tally, readErr
}

// message is a key, and how long the queue holds it back.
type message struct {
	key          store.Key
	delaySeconds int32
}

// pacer spreads one sweep's keys over the minute. It is safe for concurrent use.
type pacer struct {
	mu        sync.Mutex
	total     int
	byAccount map[string]int
}

func (p *pacer) messages(keys []store.Key) []message {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byAccount == nil {
		p.byAccount = map[string]int{}
	}
	messages := make([]message, len(keys))
	for i, key := range keys {
		delay := p.total / perSecond
		p.total++
		if account := key.Account(); account != "" {
			delay += p.byAccount[account] / perAccountSecond
			p.byAccount[account]++
		}
		messages[i] = message{key, int32(delay % spreadSeconds)}
	}
	return messages
}

// send returns how many keys did not get through. The SDK retries a request that fails
// whole, but a reply of 200 can still refuse some entries, which we must retry ourselves.
func (s sender) send(ctx context.Context, batch []message) (int, error) {
	entries := make([]types.SendMessageBatchRequestEntry, len(batch))
	for i, m := range batch {
		body, err := json.Marshal(m.key)
		if err != nil {
			return len(batch), err
		}
		entries[i] = types.SendMessageBatchRequestEntry{
			Id: new(strconv.Itoa(i)), MessageBody: new(string(body)), DelaySeconds: m.delaySeconds,
			// A group for each account makes this a fair queue: SQS serves the quiet accounts first.
			MessageGroupId: new(store.Digest(m.key.Partition)),
		}
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		out, err := s.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: &s.url, Entries: entries})
		if err != nil {
			return len(entries), err
		}
		entries = slices.DeleteFunc(entries, func(entry types.SendMessageBatchRequestEntry) bool {
			return slices.ContainsFunc(out.Successful, func(ok types.SendMessageBatchResultEntry) bool { return aws.ToString(ok.Id) == *entry.Id })
		})
		if len(entries) == 0 {
			return 0, nil
		}
		if attempt == attempts {
			return len(entries), refusal(out.Failed)
		}
		select {
		case <-ctx.Done():
			return len(entries), refusal(out.Failed)
		case <-time.After(rand.N(firstPause << attempt)):
		}
	}
}

func refusal(failed []types.BatchResultErrorEntry) error {
	if len(failed) == 0 {
		return errors.New("SQS did not confirm a message")
	}
	return fmt.Errorf("SQS refused a message: %s: %s", aws.ToString(failed[0].Code), aws.ToString(failed[0].Message))
}
