package host_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"

	"handoffwatch/core/settings"
	"handoffwatch/functions/internal/host"
)

func TestWorkEndsBeforeLambdaWouldKillIt(t *testing.T) {
	killed := time.Now().Add(time.Hour)
	ctx, cancel := context.WithDeadline(t.Context(), killed)
	defer cancel()
	var ends time.Time
	_, err := host.Handler(func(ctx context.Context, _ []byte) ([]byte, error) {
		ends, _ = ctx.Deadline()
		return nil, nil
	}).Invoke(ctx, nil)
	if err != nil || killed.Sub(ends) != 2*time.Second {
		t.Fatalf("work ends %v before the deadline, %v", killed.Sub(ends), err)
	}
}

func TestEachLogLineHasTheRequestIDOnce(t *testing.T) {
	var out strings.Builder
	log := host.New(settings.Lambda{}, aws.Config{}, &out).Log
	ctx := lambdacontext.NewContext(t.Context(), &lambdacontext.LambdaContext{AwsRequestID: "r-1"})
	log.With("board", "ops").InfoContext(ctx, "without")
	log.InfoContext(ctx, "with", "request_id", "r-1")
	for line := range strings.Lines(out.String()) {
		if strings.Count(line, `"request_id":"r-1"`) != 1 || !strings.HasPrefix(line, `{"timestamp":`) {
			t.Error(line)
		}
	}
	if strings.Count(out.String(), "\n") != 2 {
		t.Errorf("logged %q", &out)
	}
}
