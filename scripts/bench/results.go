package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// report gathers one run's results.
type report struct {
	machine string
	rows    []row
	notes   []string
}

type row struct {
	what, ours, beside string
	// figure is what the target bounds: a ratio, a time, a size or a price.
	figure float64
	target target
}

// target is a bound on a figure. Its format shows both.
type target struct {
	relation relation
	bound    float64
	format   string
}

type relation string

const (
	atLeast relation = "at least"
	atMost  relation = "at most"
)

// The formats of targets.
const (
	times   = "%.2f×"
	dollars = "$%.2f"
)

// met compares the figure as it was measured, not as it is rounded. One that is not a number meets nothing.
func (t target) met(figure float64) bool {
	return map[relation]bool{atLeast: figure >= t.bound, atMost: figure <= t.bound}[t.relation]
}

func (r *report) add(rows ...row) { r.rows = append(r.rows, rows...) }

func (r *report) note(format string, values ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, values...))
}

// markdown is the run as docs/performance.md holds it.
func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n| What | Ours | Beside | Figure | Target | |\n|---|---|---|---|---|---|\n", r.machine)
	for _, row := range r.rows {
		t, verdict := row.target, "**missed**"
		if t.met(row.figure) {
			verdict = "met"
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s %s | %s |\n",
			row.what, row.ours, row.beside, fmt.Sprintf(t.format, row.figure), t.relation, fmt.Sprintf(t.format, t.bound), verdict)
	}
	out.WriteString("\n")
	for _, note := range r.notes {
		fmt.Fprintf(&out, "- %s\n", note)
	}
	return out.String()
}

// sample holds the measurements of one thing.
type sample []float64

// quantile interpolates between the two nearest measurements.
func (s sample) quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	whole, part := math.Modf(q * float64(len(s)-1))
	low := int(whole)
	return sorted[low] + part*(sorted[min(low+1, len(s)-1)]-sorted[low])
}

func (s sample) median() float64 { return s.quantile(0.5) }

// measurement is one contender's turn.
type measurement func() (float64, error)

// inTurn gives each contender a turn in each round, so that a machine's slow moments fall on all alike.
// Who goes first rotates. The warm-up rounds are not kept.
func inTurn(warmUp, rounds int, contenders ...measurement) ([]sample, error) {
	samples := make([]sample, len(contenders))
	for round := range warmUp + rounds {
		for turn := range contenders {
			who := (round + turn) % len(contenders)
			value, err := contenders[who]()
			if err != nil {
				return nil, err
			}
			if round >= warmUp {
				samples[who] = append(samples[who], value)
			}
		}
	}
	return samples, nil
}

func milliseconds(length time.Duration) float64 { return length.Seconds() * 1000 }

func showTime(milliseconds float64) string { return fmt.Sprintf("%.2f ms", milliseconds) }
