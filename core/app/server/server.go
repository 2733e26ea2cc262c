// Package server runs an HTTP handler and a sweep each minute, and stops both cleanly.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// grace outlasts the longest work that can be under way: a source's 20 seconds, then a webhook's 3.
	grace = 30 * time.Second
	// lateness starts a sweep just after the minute turns, which is when schedules fall due.
	lateness = 250 * time.Millisecond
)

// Server is what to run.
type Server struct {
	Handler http.Handler
	// Sweep does the work that is due. It must be safe to run beside itself. Nil means no sweeps.
	Sweep func(context.Context)
	Log   *slog.Logger
}

// Run serves until ctx ends. It then takes no more connections, and lets the calls and sweeps under way finish.
func (s Server) Run(ctx context.Context, listener net.Listener) error {
	// Work outlives ctx: stopped between a webhook and its record, it would send that webhook again.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var fresh unused
	web := &http.Server{
		Handler:           s.Handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ConnState:         fresh.track,
	}
	web.RegisterOnShutdown(fresh.close)

	var running sync.WaitGroup
	var failure error
	running.Go(func() {
		defer stop()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failure = err
		}
	})
	if s.Sweep != nil {
		running.Go(func() { eachMinute(ctx, func() { s.Sweep(work) }) })
	}

	<-ctx.Done()
	s.Log.Info("stopping")
	defer time.AfterFunc(grace, abandon).Stop()
	if web.Shutdown(work) != nil {
		s.Log.Warn("cut off the calls that outlasted the shutdown", "seconds", grace.Seconds(), "error", web.Close())
	}
	running.Wait()
	s.Log.Info("stopped")
	return failure
}

// eachMinute starts sweep at once and just after each minute turns, until ctx ends, and then waits for them.
// Each has its own goroutine, so that one slow source cannot delay every other board's next sweep.
func eachMinute(ctx context.Context, sweep func()) {
	var sweeps sync.WaitGroup
	defer sweeps.Wait()
	for ctx.Err() == nil {
		sweeps.Go(sweep)
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute + lateness))):
		}
	}
}

// unused holds the connections that have sent nothing yet. Browsers open them ahead
// of need, and net/http would hold a shutdown for five seconds on their account.
type unused struct{ connections sync.Map }

func (u *unused) track(connection net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.connections.Store(connection, connection)
	} else {
		u.connections.Delete(connection)
	}
}

func (u *unused) close() {
	for _, connection := range u.connections.Range {
		if closer, ok := connection.(net.Conn); ok {
			_ = closer.Close() // It carried nothing.
		}
	}
}
