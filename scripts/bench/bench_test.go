package main

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"handoffwatch/scripts/test/costliest"
)

func TestQuantiles(t *testing.T) {
	for _, c := range []struct {
		sample  sample
		q, want float64
	}{{sample{7}, 0.5, 7}, {sample{9, 1, 2}, 0.5, 2}, {sample{4, 1, 2, 100}, 0.5, 3}, {sample{3, 1, 2}, 1, 3}, {sample{0, 10}, 0.25, 2.5}} {
		if got := c.sample.quantile(c.q); got != c.want {
			t.Errorf("quantile %v of %v is %v, want %v", c.q, c.sample, got, c.want)
		}
	}
}

func TestTurnsRotateAndTheWarmUpIsDropped(t *testing.T) {
	turns := 0.0
	next := func() (float64, error) { turns++; return turns, nil }
	got, err := inTurn(1, 2, next, next)
	if err != nil || !slices.Equal(got[0], sample{4, 5}) || !slices.Equal(got[1], sample{3, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
	wrong := errors.New("a wrong reply")
	if _, err := inTurn(1, 0, func() (float64, error) { return 0, wrong }); !errors.Is(err, wrong) {
		t.Errorf("a wrong reply in the warm-up gave %v", err)
	}
}

func TestVerdicts(t *testing.T) {
	for relation, want := range map[relation][4]bool{
		atLeast: {false, true, true}, atMost: {true, true, false},
	} {
		for i, figure := range []float64{1.999, 2, 2.001, sample{}.median()} {
			r := report{rows: []row{{figure: figure, target: target{relation, 2, times}}}}
			if text := r.markdown(); strings.Contains(text, "| met |") != want[i] || strings.Contains(text, "missed") == want[i] {
				t.Errorf("%v %s 2:\n%s", figure, relation, text)
			}
		}
	}
}

func TestPriceOfAMillionCalls(t *testing.T) {
	// The gateway's $1, Lambda's $0.20, and then $0.625, 2 × $0.125, 15,000 GB-seconds and 1 GB of logs.
	got := usage{writeUnits: 1, readUnits: 2, milliseconds: 30, logBytes: costliest.Gigabyte / 1e6}.perMillion()
	if want := 1 + 0.2 + 0.625 + 0.25 + 0.2 + 0.5; math.Abs(got-want) > 0.001 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnUnknownBenchmarkIsRefused(t *testing.T) {
	if _, err := choose([]string{"post", "psot"}); err == nil || !strings.Contains(err.Error(), `"psot"`) {
		t.Errorf("got %v", err)
	}
	if chosen, err := choose([]string{"cold"}); err != nil || len(chosen) != 1 || chosen[0].name != "cold" {
		t.Errorf("got %v, %v", chosen, err)
	}
}
