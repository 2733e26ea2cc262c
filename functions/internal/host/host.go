// Package host starts a Lambda: its settings, store, log and metrics, and the bounds of each invocation.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"time"
	_ "time/tzdata" // provided.al2023 has no time zones.

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"handoffwatch/core/api/metrics"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/core/store/dynamo"
)

// Host is what every function has.
type Host struct {
	Settings settings.Lambda
	AWS      aws.Config
	Records  store.Records
	Clock    func() time.Time
	// Log adds the request's id to each line that is given a context.
	Log     *slog.Logger
	Metrics *metrics.Emitter
}

// New makes a Host that logs to out. It makes no request, so a cold start waits for none.
func New(s settings.Lambda, aws aws.Config, out io.Writer) *Host {
	return &Host{
		Settings: s, AWS: aws, Clock: time.Now, Log: newLog(out), Metrics: metrics.New(out, lambdacontext.FunctionName),
		Records: store.Records{Items: dynamo.New(dynamodb.NewFromConfig(aws), s.Table)},
	}
}

// Start runs the handler that wire makes, for ever. After a bad setting it logs the cause and exits.
func Start(wire func(*Host) (Handler, error)) {
	// The runtime's library reports a failed invocation through package log, which this makes JSON too.
	slog.SetDefault(newLog(os.Stdout))
	collectLess()
	handler, err := load(wire)
	if err != nil {
		slog.Error("cannot start", "error", err.Error())
		os.Exit(2)
	}
	lambda.Start(handler)
}

// collectLess spends memory, which is paid for whether it is used or not, to save time. By default
// the collector first runs at 4 MB, in the middle of the first call. Near the function's size it works as hard as it must.
func collectLess() {
	debug.SetGCPercent(400)
	if megabytes := int64(lambdacontext.MemoryLimitInMB); megabytes > 0 {
		debug.SetMemoryLimit(megabytes << 20 * 3 / 4)
	}
}

func load(wire func(*Host) (Handler, error)) (Handler, error) {
	s, err := settings.Read(os.Getenv)
	if err != nil {
		return nil, err
	}
	aws, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return nil, fmt.Errorf("the AWS settings: %w", err)
	}
	if aws.Region == "" {
		return nil, errors.New("AWS_REGION: must be set, as Lambda does")
	}
	return wire(New(s, aws, os.Stdout))
}

// Handler answers one event.
type Handler func(ctx context.Context, payload []byte) ([]byte, error)

// longestMargin is the time kept back to reply and log, since Lambda kills a function at its deadline without a word.
const longestMargin = 2 * time.Second

// Invoke implements lambda.Handler. The work's context ends before the invocation does.
func (h Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(longestMargin, time.Until(deadline)/5)))
		defer cancel()
	}
	return h(ctx, payload)
}
