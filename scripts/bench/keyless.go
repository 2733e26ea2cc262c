package main

import (
	"context"
	"net/http"
	"strings"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/args"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/settings"
	"handoffwatch/scripts/test/costliest"
	"handoffwatch/scripts/test/env"
)

// throttleOf is the requests a second that the stack lets through to a route by default.
func throttleOf(route rest.Route) (rate float64, low bool) {
	if route.Method != http.MethodGet || !rest.IsDocument(route.Path) && route.Path != "/healthz" {
		return float64(*settings.Default.RateLimit), false
	}
	rate = float64(*settings.Default.DocumentRateLimit)
	if strings.HasPrefix(route.Path, "/assets/") {
		rate *= 4
	}
	return rate, true
}

// benchKeyless prices an hour in which requests with no key fill the gateway's throttles.
func benchKeyless(ctx context.Context, r *rig, out *report) error {
	const smallBody, secondsAnHour = 4 << 10, 3600
	t, err := r.newTable(ctx)
	if err != nil {
		return err
	}
	ways, err := costliest.MeasureKeyless(ctx, costliest.Config{
		Table: env.DynamoDBStore(t.meter.URL, t.name), Meter: t.meter, Tasks: board.LimitsOf(tool.Free).Unfinished, Samples: "events/lambda",
	}, args.MaxBytes-64<<10)
	if err != nil {
		return err
	}
	// hour takes the costliest of the chosen ways on each route, and returns the costliest route and the sum of all.
	hour := func(chosen func(way *costliest.KeylessWay, low bool) bool) (one, all float64) {
		byRoute := map[string]float64{}
		for _, way := range ways {
			if rate, low := throttleOf(way.Route); chosen(&way, low) {
				price := way.Carried + billed(milliseconds(way.Took), way.Requests)/1000*memoryMB/1024*lambdaGBSecond
				name := way.Route.Method + " " + way.Route.Path
				byRoute[name] = max(byRoute[name], price*rate*secondsAnHour)
			}
		}
		for _, price := range byRoute {
			one, all = max(one, price), all+price
		}
		return one, all
	}
	_, documents := hour(func(way *costliest.KeylessWay, low bool) bool { return low && way.Received < smallBody })
	oneSmall, allSmall := hour(func(way *costliest.KeylessWay, _ bool) bool { return way.Received < smallBody && !way.Counted })
	oneLarge, allLarge := hour(func(way *costliest.KeylessWay, _ bool) bool { return !way.Counted })
	oneCounted, allCounted := hour(func(*costliest.KeylessWay, bool) bool { return true })
	out.note("An hour of requests with no key at the default throttles, over %d ways. The fixed documents: $%.2f. "+
		"Small requests: $%.2f on one route, and $%.0f on all at once. Requests of up to 4 MiB: $%.2f and $%.0f. "+
		"The same from so many addresses that no quota runs out: $%.2f and $%.0f.",
		len(ways), documents, oneSmall, allSmall, oneLarge, allLarge, oneCounted, allCounted)
	return nil
}
