// Command bench measures the figures of docs/performance.md on the real parts, and prints each beside its target.
// What a count can show, such as a call's requests to the store, is an ordinary test instead.
// Run it from the root of the checkout, with the names of some benchmarks or with none for all.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// longestRun is for one benchmark. It ends every loop and every server, whatever hangs.
const longestRun = 15 * time.Minute

type benchmark struct {
	name string
	run  func(context.Context, *rig, *report) error
}

// Those that use DynamoDB Local come last, so that Java is not running beside the others.
var benchmarks = []benchmark{
	{"post", benchPost},
	{"scale", benchScale},
	{"checklist", benchChecklist},
	{"replay", benchReplay},
	{"hook", benchHook},
	{"sessions", benchSessions},
	{"background", benchBackground},
	{"night", benchNight},
	{"uploads", benchUploads},
	{"day", benchDay},
	{"quiet", benchQuiet},
	{"cold", benchColdStart},
	{"report", benchReport},
	{"worst", benchWorst},
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

// run fails if something could not be measured or a reply was wrong. A missed target is a result.
func run(names []string) (err error) {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux, for /proc and the Lambda emulator")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := newRig()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	var results report
	if results.machine, err = describeMachine(r.dir); err != nil {
		return err
	}
	for _, b := range chosen {
		started := time.Now()
		bounded, cancel := context.WithTimeout(ctx, longestRun)
		if failure := b.run(bounded, r, &results); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", b.name, failure))
		}
		r.stopParts()
		cancel()
		fmt.Fprintf(os.Stderr, "%s took %s\n", b.name, time.Since(started).Round(time.Second))
	}
	fmt.Print("\n", results.markdown())
	return err
}

func choose(names []string) ([]benchmark, error) {
	var known []string
	for _, b := range benchmarks {
		known = append(known, b.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no benchmark %q: choose among %s", name, strings.Join(known, ", "))
		}
	}
	unwanted := func(b benchmark) bool { return len(names) > 0 && !slices.Contains(names, b.name) }
	return slices.DeleteFunc(slices.Clone(benchmarks), unwanted), nil
}
