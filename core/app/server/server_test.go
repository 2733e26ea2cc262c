package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestSweepsStartEachMinuteHoweverSlowTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(20 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		var mutex sync.Mutex
		var started []string
		finished := 0
		eachMinute(ctx, func() {
			mutex.Lock()
			started = append(started, time.Now().Format("04:05.00"))
			mutex.Unlock()
			time.Sleep(10 * time.Minute)
			mutex.Lock()
			finished++
			mutex.Unlock()
		})
		if want := []string{"00:20.00", "01:00.25", "02:00.25", "03:00.25"}; !slices.Equal(started, want) || finished != len(want) {
			t.Errorf("started at %v and finished %d, want %v and all", started, finished, want)
		}
	})
}

// closeSignal tells when the server has begun to shut down.
type closeSignal struct {
	net.Listener
	closed chan struct{}
}

func (l closeSignal) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestShutdownFinishesTheCallAndTheSweepUnderWay(t *testing.T) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener := closeSignal{inner, make(chan struct{})}
	var begun sync.WaitGroup
	begun.Add(2)
	swept := make(chan error, 2)
	sweepBegun := sync.OnceFunc(begun.Done)
	server := Server{
		Log: slog.New(slog.DiscardHandler),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			begun.Done()
			<-listener.closed
			_, _ = io.WriteString(w, "finished")
		}),
		Sweep: func(ctx context.Context) {
			sweepBegun()
			<-listener.closed
			swept <- ctx.Err()
		},
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Run(ctx, listener) }()
	go func() {
		begun.Wait()
		stop()
	}()

	reply, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if body, err := io.ReadAll(reply.Body); string(body) != "finished" {
		t.Errorf("the call got %q, %v", body, err)
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
	if len(swept) == 0 || <-swept != nil {
		t.Error("the sweep was abandoned")
	}
}
