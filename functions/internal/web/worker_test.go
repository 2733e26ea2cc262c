package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"

	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func TestTheWorkerDoesABatchAtOnceAndReturnsOnlyItsFailures(t *testing.T) {
	var log strings.Builder
	// No key's work can end until all four have begun.
	var begun sync.WaitGroup
	begun.Add(4)
	handler := web.Worker(host.New(settings.Lambda{}, aws.Config{}, &log), func(_ context.Context, key store.Key) error {
		begun.Done()
		begun.Wait()
		switch key.Sort {
		case "1":
			return store.Fault(errors.New("throttled"))
		case "2":
			return errors.New("a bad board")
		}
		return nil
	})
	var batch events.SQSEvent
	for n, text := range []string{
		`{"partition": "p", "sort": "0"}`, `{"partition": "p", "sort": "1"}`, `{"partition": "p", "sort": "2"}`,
		`{"partition": "p", "sort": "3"}`, "junk", "{}",
	} {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: fmt.Sprint("m", n), Body: text})
	}
	event, err := json.Marshal(batch)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := handler(t.Context(), event)
	const want = `{"batchItemFailures":[{"itemIdentifier":"m1"},{"itemIdentifier":"m2"},{"itemIdentifier":"m4"},{"itemIdentifier":"m5"}]}`
	if err != nil || string(reply) != want {
		t.Errorf("got %s, %v", reply, err)
	}
	for _, logged := range []string{"throttled", "a bad board", `"WorkFailures":4`} {
		if !strings.Contains(log.String(), logged) {
			t.Errorf("the log lacks %s:\n%s", logged, &log)
		}
	}
	if _, err := handler(t.Context(), []byte(`{"source": "aws.events"}`)); err == nil {
		t.Error("another kind of event was taken for an empty batch")
	}
}
