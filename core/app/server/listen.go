package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"handoffwatch/core/api"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/sweep"
)

// Listen opens a server's port.
func Listen(address string) (net.Listener, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return nil, errors.New("must be HOST:PORT, such as 127.0.0.1:8080")
	}
	return net.Listen("tcp", address)
}

// URLOf is how this machine reaches a listener.
func URLOf(listener net.Listener) string {
	address, ok := listener.Addr().(*net.TCPAddr)
	if ok && address.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", address.Port)
	}
	return "http://" + listener.Addr().String()
}

// LoggedSweep is a server's sweep. A minute with nothing due logs nothing, and one with problems logs a warning.
func LoggedSweep(sweeps *sweep.Service, log *slog.Logger) func(context.Context) {
	return func(ctx context.Context) {
		summary, err := sweeps.RunDue(ctx)
		if err != nil {
			log.Error("sweep failed", "cause", api.CauseOf(fault.From(err)))
		}
		level := slog.LevelInfo
		if len(summary.Problems) > 0 {
			level = slog.LevelWarn
		}
		if summary.Swept+summary.Delivered+summary.Retrying+summary.Failed+summary.Dropped > 0 {
			log.Log(ctx, level, "swept", "boards", summary.Swept, "steps", summary.Steps, "delivered", summary.Delivered,
				"retrying", summary.Retrying, "failed", summary.Failed, "dropped", summary.Dropped, "problems", summary.Problems)
		}
	}
}
