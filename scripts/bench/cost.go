package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/costliest"
	"handoffwatch/scripts/test/env"
)

// lambdaGBSecond is the list price on arm64, in dollars. Package costliest has the others.
const lambdaGBSecond = 0.0000133334

// What cannot be measured away from AWS.
const (
	// memoryMB is what the stack gives the watch function, and coreMB the memory at which Lambda gives a whole core.
	memoryMB, coreMB = 512.0, 1769.0
	// storeMilliseconds is assumed for one request to DynamoDB.
	storeMilliseconds = 5.0
)

// usage is what one call consumes, besides its request to the gateway and to Lambda.
type usage struct {
	writeUnits, readUnits, milliseconds, logBytes float64
}

// billed turns a call's own time on a whole core into its duration on Lambda.
func billed(ownMilliseconds, storeRequests float64) float64 {
	return math.Ceil(ownMilliseconds*coreMB/memoryMB + storeRequests*storeMilliseconds)
}

func (u usage) perMillion() float64 {
	return 1e6 * (costliest.GatewayRequest + costliest.LambdaRequest + u.milliseconds/1000*memoryMB/1024*lambdaGBSecond +
		u.writeUnits*costliest.WriteUnit + u.readUnits*costliest.ReadUnit + u.logBytes*costliest.LogByte)
}

// plan is what an account may use by default, and the most that it should cost in a month, in dollars.
type plan struct {
	name                      tool.Plan
	title                     string
	daily, storedBytes, month float64
	// scheduled is how many boards it may have that never expire.
	scheduled float64
}

var plans = []plan{
	{tool.Free, "free", float64(*settings.Default.FreeBudget) / 1e6, float64(*settings.Default.FreeStoredBytes), 0.5, 0},
	{
		tool.Pro, "Pro", float64(*settings.Default.ProBudget) / 1e6, float64(*settings.Default.ProStoredBytes), 8.4,
		float64(board.LimitsOf(tool.Pro).Boards),
	},
}

// firstBytes is what a free account's first 10 MB can cost beyond their charge, in dollars.
const firstBytes = 10e6 / 1024 * costliest.WriteUnit

// dayOfKeeping is the most that a scheduled board costs in a day with no sweep, in dollars: it and its list are as large as a
// commit, the first item of each is read, and its timer is claimed, which takes under 20 units.
const dayOfKeeping = 2*store.MaxCommitBytes*costliest.StoredByteMonth/costliest.DaysAMonth +
	2*store.MaxItemBytes/4096*costliest.ReadUnit + 20e-6

// benchWorst prices an account that spends all that it can in the way that is charged least, and keeps all that it may.
func benchWorst(ctx context.Context, r *rig, out *report) error {
	for _, p := range plans {
		t, err := r.newTable(ctx)
		if err != nil {
			return err
		}
		limits := board.LimitsOf(p.name)
		ways, err := costliest.Measure(ctx, costliest.Config{
			Table: env.DynamoDBStore(t.meter.URL, t.name), Meter: t.meter, Plan: p.name, Tasks: limits.Unfinished, Samples: "events/lambda",
		})
		if err != nil {
			return err
		}
		ways = slices.DeleteFunc(ways, func(w costliest.Way) bool { return !w.Touched })
		cheapest := slices.MaxFunc(ways, func(a, b costliest.Way) int { return cmp.Compare(a.Carried/a.Charged, b.Carried/b.Charged) })
		dearest := slices.MaxFunc(ways, func(a, b costliest.Way) int { return cmp.Compare(a.Charged, b.Charged) })
		// Debt carries over, so only the last day can end in any: the reserve, the request that crossed its end, and its scheduled boards.
		charged := p.daily*(costliest.DaysAMonth+0.5) + dearest.Charged + p.scheduled*dayOfKeeping
		// Time is charged as Lambda bills it, and is in none of the ways.
		ratio := max(cheapest.Carried/cheapest.Charged, 1)
		kept := p.storedBytes*costliest.StoredByteMonth + firstBytes
		ours := fmt.Sprintf("%d ways; at most %.3f of its charge carried, by %s", len(ways), cheapest.Carried/cheapest.Charged, cheapest.Name)
		beside := fmt.Sprintf("$%.2f of budget, $%.2f kept", charged*ratio, kept)
		out.add(row{"A month of the worst " + p.title + " account", ours, beside, charged*ratio + kept, target{atMost, p.month, dollars}})
	}
	return benchKeyless(ctx, r, out)
}

// benchDay plays a usual day of each plan, and reads what usage says of it.
func benchDay(ctx context.Context, r *rig, out *report) error {
	for i, play := range []struct {
		what string
		run  func(context.Context, *service, string) error
	}{
		{"500 usual calls on free", playUsualCalls},
		{"A day of ten boards every five minutes, and 20 sessions, on Pro", playTeam},
	} {
		items, err := r.newSQLite(ctx)
		if err != nil {
			return err
		}
		clock := new(env.Clock)
		clock.Set(env.Start.Truncate(24 * time.Hour))
		s := &service{clock: clock, App: app.New(app.Config{
			Items: items, Clock: clock.Now, AllowLocalURLs: true, Runner: budget.Runner{Stopwatch: time.Now},
		})}
		s.handler = s.Handler()
		key, err := s.newKey(ctx, accounts.KeyRequest{Plan: plans[i].name})
		if err := errors.Join(err, play.run(ctx, s, key.Key)); err != nil {
			return err
		}
		var shown accounts.Usage
		reply, err := s.post(ctx, key.Key, "usage", nil)
		if err := errors.Join(err, json.Unmarshal(reply, &shown)); err != nil {
			return err
		}
		out.add(row{play.what, fmt.Sprintf("%d calls", shown.Used), "", float64(shown.Budget.Used),
			target{atMost, float64(shown.Budget.Limit), "%.0f units"}})
	}
	return nil
}

func playUsualCalls(ctx context.Context, s *service, key string) error {
	began := s.clock.Now()
	for range 500 {
		tasks := team(usualTasks, stalledEvery, began, s.clock.Advance(172*time.Second))
		if _, err := s.post(ctx, key, "watch", encode(object{"tasks": tasks})); err != nil {
			return err
		}
	}
	return nil
}

// playTeam fails if a sweep or a check-in is ever slowed.
func playTeam(ctx context.Context, s *service, key string) error {
	const boards, sessions = 10, 20
	began := s.clock.Now()
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			_, _ = w.Write(encode(team(usualTasks, stalledEvery, began, s.clock.Now()))) // A failed read is a problem of its sweep.
		}
	}))
	defer outside.Close()
	for n := range boards {
		schedule := object{"board": fmt.Sprint(n), "every_minutes": 5, "source": object{"url": outside.URL}, "person_webhook": outside.URL}
		if _, err := s.post(ctx, key, "schedule", encode(schedule)); err != nil {
			return err
		}
	}
	for minute := range 24 * 60 {
		s.clock.Set(began.Add(time.Duration(minute) * time.Minute))
		summary, err := s.Sweeps.RunDue(ctx)
		if err != nil || minute%5 == 0 && summary.Swept != boards || len(summary.Problems) > 0 {
			return errors.Join(err, fmt.Errorf("minute %d swept %d boards: %s", minute, summary.Swept, strings.Join(summary.Problems, "; ")))
		}
		for n := range sessions {
			var heard struct {
				NextCheckInSeconds int `json:"next_check_in_seconds"`
			}
			reply, err := s.post(ctx, key, "check_in", encode(object{"board": fmt.Sprint(n % boards), "agent": agentName(n), "session": "s"}))
			if err := errors.Join(err, json.Unmarshal(reply, &heard)); err != nil || heard.NextCheckInSeconds != 60 {
				return errors.Join(err, fmt.Errorf("minute %d: a check-in was told to wait %d s", minute, heard.NextCheckInSeconds))
			}
		}
	}
	return nil
}
