package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// benchNight has the tests' own stories played in real time. Unlike the other benchmarks, it fails on a missed target.
func benchNight(ctx context.Context, _ *rig, out *report) error {
	cmd := exec.CommandContext(ctx, "go", "test", "./scripts/test/harness", "-json", "-count=1", "-parallel=16", "-timeout=15m",
		"-run=^TestTheNight$", "-real-time")
	// A missing harness then fails the test, and does not skip it.
	cmd.Env, cmd.Stderr = append(os.Environ(), "CI=true"), os.Stderr
	events, runErr := cmd.Output()
	rows, printed, err := readFigures(events)
	out.add(rows...)
	if runErr != nil || len(rows) == 0 {
		return errors.Join(runErr, err, fmt.Errorf("its stories printed:\n%s", printed))
	}
	return err
}

// readFigures takes the events of go test -json apart, into the figures that the tests have reported and all that they printed.
func readFigures(events []byte) (rows []row, printed string, err error) {
	var output strings.Builder
	for line := range bytes.Lines(events) {
		var event struct{ Key, Value, Output string }
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, "", fmt.Errorf("reading go test's events: %w", err)
		}
		output.WriteString(event.Output)
		if event.Key != "figure" {
			continue
		}
		r, unit := row{target: target{relation: atMost}}, ""
		if _, err := fmt.Sscanf(event.Value, "%f %f %s %q", &r.figure, &r.target.bound, &unit, &r.what); err != nil {
			return nil, "", fmt.Errorf("reading the figure %s: %w", event.Value, err)
		}
		r.target.format = "%.0f " + unit
		rows = append(rows, r)
	}
	// Stories that run side by side end in any order.
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a.target.format+a.what, b.target.format+b.what) })
	return rows, output.String(), nil
}
