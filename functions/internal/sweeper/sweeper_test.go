package sweeper_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/service/board"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/sweeper"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/awsserver"
)

const dueKeys = 1234

func body(n int) string { return fmt.Sprintf(`{"partition":"p","sort":"%04d"}`, n) }

// newSweep has so many keys due now, one that is due a moment later, and what prepare stores.
func newSweep(t *testing.T, due int, prepare ...func(store.Records)) (*awsserver.Server, host.Handler, *strings.Builder) {
	t.Helper()
	server, log := awsserver.Start(t, ""), new(strings.Builder)
	h := host.New(settings.Lambda{QueueURL: server.QueueURL()}, server.Config("sweep"), log)
	h.Records.Items, h.Clock = env.SQLite(t), new(env.Clock).Now
	writes := make([]store.Write, due+1)
	for n := range writes {
		writes[n].Item = store.Item{Key: store.Key{Partition: "p", Sort: fmt.Sprintf("%04d", n)}, Version: "v", Due: env.Start}
	}
	writes[due].Item.Due = env.Start.Add(time.Second)
	for chunk := range slices.Chunk(writes, store.MaxCommitWrites) {
		if err := h.Records.Items.Commit(t.Context(), env.Start, chunk); err != nil {
			t.Fatal(err)
		}
	}
	for _, do := range prepare {
		do(h.Records)
	}
	handler, err := sweeper.Handler(h)
	if err != nil {
		t.Fatal(err)
	}
	return server, handler, log
}

func TestEveryDueKeyIsQueuedOnceThoughBatchesPartlyFail(t *testing.T) {
	server, sweep, log := newSweep(t, dueKeys)
	tries := map[string]int{}
	server.Refuse(func(body string) bool {
		tries[body]++
		return strings.Contains(body, "7") && tries[body] <= 2
	})
	reply, err := sweep(t.Context(), nil)
	if err != nil || string(reply) != `{"queued":1234}` || !strings.Contains(log.String(), `"Sweeps":1`) {
		t.Fatalf("got %s, %v\n%s", reply, err, log)
	}
	var want []string
	for n := range dueKeys {
		want = append(want, body(n))
	}
	if got := slices.Sorted(slices.Values(server.Drain())); !slices.Equal(got, want) {
		t.Fatalf("queued %d keys, or the wrong ones", len(got))
	}
}

func TestAKeyThatIsNeverAcceptedFailsTheSweepAndStopsNoOther(t *testing.T) {
	server, sweep, log := newSweep(t, dueKeys)
	server.Refuse(func(refused string) bool { return refused == body(3) })
	_, err := sweep(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "1 due keys were not queued") || !strings.Contains(err.Error(), "InternalError") {
		t.Errorf("got %v", err)
	}
	if queued := len(server.Drain()); queued != dueKeys-1 || !strings.Contains(log.String(), `"Sweeps":0`) {
		t.Errorf("queued %d\n%s", queued, log)
	}
}

func TestASweepThatIsOutOfTimeGivesNoHeartbeat(t *testing.T) {
	_, sweep, log := newSweep(t, dueKeys)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sweep(ctx, nil); err == nil || !strings.Contains(log.String(), `"Sweeps":0`) {
		t.Errorf("got %v\n%s", err, log)
	}
}

func TestAFloodOfDueKeysIsSpreadOverSeconds(t *testing.T) {
	server, sweep, _ := newSweep(t, 5020)
	if _, err := sweep(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	if got := server.Delayed(); !maps.Equal(got, map[int]int{0: 5000, 1: 20}) {
		t.Errorf("keys by seconds of delay: %v", got)
	}
}

func TestOneAccountsCrowdWaitsAndAnotherAccountDoesNot(t *testing.T) {
	server, sweep, _ := newSweep(t, 0, func(records store.Records) {
		var batch store.Batch
		for n := range 35 {
			batch.Put(store.Meta{Key: store.AccountKey("crowd", "timer", fmt.Sprint(n)), Due: env.Start.Add(-time.Minute)}, n)
		}
		batch.Put(store.Meta{Key: store.AccountKey("other", "timer", "0"), Due: env.Start}, 0)
		if err := records.Commit(t.Context(), env.Start, &batch); err != nil {
			t.Fatal(err)
		}
	})
	if _, err := sweep(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	if got := server.Delayed(); !maps.Equal(got, map[int]int{0: 11, 1: 10, 2: 10, 3: 5}) {
		t.Errorf("keys by seconds of delay: %v", got)
	}
}

func TestAfterAClockWasAheadEveryKeyIsQueuedOnce(t *testing.T) {
	_, sweep, _ := newSweep(t, 2, func(records store.Records) {
		if _, err := board.RaiseMark(t.Context(), records, env.Start.Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
	})
	for _, want := range []string{`{"queued":3}`, `{"queued":2}`} {
		if reply, err := sweep(t.Context(), nil); err != nil || string(reply) != want {
			t.Errorf("got %s, %v; want %s", reply, err, want)
		}
	}
}
