package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"handoffwatch/core/api/metrics"
	"handoffwatch/core/fault"
	"handoffwatch/core/store"
	"handoffwatch/functions/internal/host"
)

// Work claims and does one due key. It must be idempotent, since SQS delivers at least once, and must not panic.
type Work func(ctx context.Context, key store.Key) error

// Worker makes the worker function's handler. It does all the messages of a batch at once, so that
// a slow source holds up no other board, and names those that failed: SQS offers only these again.
func Worker(h *host.Host, work Work) host.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var batch events.SQSEvent
		if json.Unmarshal(payload, &batch) != nil || len(batch.Records) == 0 {
			return nil, errors.New("the event is not a batch of SQS messages")
		}
		reply := takeAll(ctx, batch, work, h.Log)
		if failures := len(reply.BatchItemFailures); failures > 0 {
			h.Metrics.Emit(h.Clock(), metrics.Count(metrics.WorkFailures, failures))
		}
		h.Log.InfoContext(ctx, "batch", "messages", len(batch.Records), "failed", len(reply.BatchItemFailures))
		return json.Marshal(reply)
	}
}

func takeAll(ctx context.Context, batch events.SQSEvent, work Work, log *slog.Logger) (reply events.SQSEventResponse) {
	failures := make([]error, len(batch.Records))
	var workers sync.WaitGroup
	for i, message := range batch.Records {
		workers.Go(func() { failures[i] = take(ctx, message.Body, work) })
	}
	workers.Wait()
	for i, err := range failures {
		if err != nil {
			id := batch.Records[i].MessageId
			log.ErrorContext(ctx, "work failed", "message_id", id, "error", err.Error())
			reply.BatchItemFailures = append(reply.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	return reply
}

func take(ctx context.Context, body string, work Work) error {
	var key store.Key
	if json.Unmarshal([]byte(body), &key) != nil || key.Partition == "" || key.Sort == "" {
		return errors.New(`the message is not {"partition": ..., "sort": ...}`)
	}
	err := work(ctx, key)
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Cause != nil {
		err = fmt.Errorf("%w (%w)", err, known.Cause)
	}
	return fmt.Errorf("%s %s: %w", key.Partition, key.Sort, err)
}
