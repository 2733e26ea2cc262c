package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
	"strings"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/sweep/allowance"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
)

// List prices in US East (N. Virginia), in dollars. docs/performance.md has them too.
const (
	gatewayRequest = 1.00 / 1e6
	lambdaRequest  = 0.20 / 1e6
	lambdaGBSecond = 0.0000133334
	writeUnit      = 0.625 / 1e6
	readUnit       = 0.125 / 1e6
	logByte        = 0.50 / gigabyte
	sentByte       = 0.09 / gigabyte
	// storedByteMonth is the table and its point-in-time recovery.
	storedByteMonth = (0.25 + 0.20) / gigabyte

	gigabyte = 1 << 30
	// gatewayBytes is how much of a body the gateway bills as one request.
	gatewayBytes = 512 << 10
	daysAMonth   = 730.0 / 24
)

// What cannot be measured away from AWS.
const (
	// memoryMB is what the stack gives the watch function, and coreMB the memory at which Lambda gives a whole core.
	memoryMB, coreMB = 512.0, 1769.0
	// storeMilliseconds is assumed for one request to DynamoDB.
	storeMilliseconds = 5.0
	// accessLogBytes is worked out from the format of the gateway's log.
	accessLogBytes = 190.0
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
	return 1e6 * (gatewayRequest + lambdaRequest + u.milliseconds/1000*memoryMB/1024*lambdaGBSecond +
		u.writeUnits*writeUnit + u.readUnits*readUnit + u.logBytes*logByte)
}

// plan is what an account may use by default, and the most that it should cost in a month.
type plan struct {
	name  tool.Plan
	title string
	// calls, work and sweeps are a day's.
	calls, work, sweeps, stored float64
	budget                      float64
}

var plans = []plan{
	{tool.Free, "free", float64(*settings.Default.FreeLimit), accounts.FreeWork, 0, float64(*settings.Default.FreeStoredBytes), 0.5},
	{
		tool.Pro, "Pro", float64(*settings.Default.ProLimit), accounts.ProWork,
		allowance.DefaultDaily, float64(*settings.Default.ProStoredBytes), 9,
	},
}

// month prices an account that keeps all that it may, uses up its sweep allowance, and whose calls cost so much a day.
func (p plan) month(callsADay float64) float64 {
	// The allowance is in millionths of a dollar, and its bucket starts with one day's.
	return p.stored*storedByteMonth + p.sweeps/1e6*(daysAMonth+1) + callsADay*daysAMonth
}

// row holds a month against the budget, and finds the highest daily quota that would meet it.
func (p plan) row(what, ours string, day func(calls float64) float64) row {
	fits := sort.Search(1_000_000, func(calls int) bool { return p.month(day(float64(calls+1))) > p.budget })
	return row{what, ours, fmt.Sprintf("a quota of %d would fit", fits), p.month(day(p.calls)), target{atMost, p.budget, dollars}}
}

// benchWorst prices an account at every limit: once with the usual board, and once with the dearest calls that it can make.
func benchWorst(ctx context.Context, r *rig, out *report) error {
	m, err := r.newMetered(ctx)
	if err != nil {
		return err
	}
	for _, p := range plans {
		usual, usualErr := priceCalls(ctx, m, p, 48, 5*time.Minute, usualCalls(m))
		heavy, heavyErr := priceCalls(ctx, m, p, 4, 24*time.Hour, heaviestCalls(p))
		padded, paddedErr := priceCalls(ctx, m, p, 4, time.Minute, paddedCalls(usualCalls(m)))
		if err := errors.Join(usualErr, heavyErr, paddedErr); err != nil {
			return err
		}
		// A call below the threshold of work is bounded only by the quota, so the worst one sits right at it.
		unweighed := padded.dollars + (accounts.OrdinaryWork-padded.work)*writeUnit
		heavyCalls := math.Ceil(p.work / heavy.work)
		out.add(
			p.row("A month of a "+p.title+" account at every limit, on the usual board",
				fmt.Sprintf("$%.2f a million calls", usual.dollars*1e6), func(calls float64) float64 { return calls * usual.dollars }),
			p.row("A month of the worst "+p.title+" account",
				fmt.Sprintf("%.0f calls a day at $%.4f, the rest at $%.0f a million", heavyCalls, heavy.dollars, unweighed*1e6),
				func(calls float64) float64 {
					return min(calls, heavyCalls)*heavy.dollars + max(calls-heavyCalls, 0)*unweighed
				}),
		)
	}
	return nil
}

// priced is the mean cost of some calls, and their mean work as the service weighs it.
type priced struct{ dollars, work float64 }

// priceCalls makes calls on a new account. Their cost includes keeping what they add to the log.
func priceCalls(ctx context.Context, m *metered, p plan, calls int, every time.Duration, next func() object) (total priced, err error) {
	key, err := m.newKey(ctx, accounts.KeyRequest{Plan: p.name})
	if err != nil {
		return total, err
	}
	for range calls {
		m.clock.Advance(every)
		body := encode(next())
		call, err := m.measure(ctx, key.Key, "watch", body)
		if err := errors.Join(err, contains(call.reply, `"action":"`)); err != nil {
			return total, err
		}
		used := usage{call.WriteUnits, call.ReadUnits, billed(milliseconds(call.took-call.Waited), call.Requests), accessLogBytes}
		furtherRequests := float64((len(body) - 1) / gatewayBytes)
		total.dollars += used.perMillion()/1e6 + furtherRequests*gatewayRequest + float64(len(call.reply))*sentByte
		total.work += call.WriteUnits + call.ReadUnits*readUnit/writeUnit
	}
	items, err := itemsOf(ctx, m.direct, m.clock.Now(), key.Account)
	for _, item := range items {
		if strings.HasPrefix(strings.TrimPrefix(item.Sort, store.PartKind+"#"), "log#") {
			total.dollars += float64(item.Size()) * storedByteMonth * board.Keep.Hours() / 24 / daysAMonth
		}
	}
	return priced{total.dollars / float64(calls), total.work / float64(calls)}, err
}

// paddedCalls fills each body to the limit of size, with a field that nothing reads.
func paddedCalls(next func() object) func() object {
	return func() object {
		call := next()
		call["padding"] = ""
		call["padding"] = strings.Repeat("x", uploadBytes-len(encode(call)))
		return call
	}
}

// usualCalls lists the usual board, whose stalled tasks climb their ladders.
func usualCalls(m *metered) func() object {
	began := m.clock.Now()
	return func() object { return object{"tasks": team(usualTasks, stalledEvery, began, m.clock.Now())} }
}

// heaviestCalls lists as many stalled tasks as the plan takes, in a body of nearly 4 MiB. Their ids, titles and holders
// are long and random, so that nothing compresses. 200 of the tasks are new each time.
func heaviestCalls(p plan) func() object {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(length int) string {
		letters := make([]rune, length)
		for i := range letters {
			letters[i] = 0x4E00 + random.Int32N(20_000)
		}
		return string(letters)
	}
	tasks := make([]object, board.LimitsOf(p.name).Unfinished)
	return paddedCalls(func() object {
		for i := range tasks {
			if tasks[i] == nil || i < 200 {
				// Longer holders would take 2,000 tasks past what one call may store.
				tasks[i] = object{"id": noise(200), "title": noise(200), "assignee": noise(50), "status": "in_progress", "idle_minutes": 600}
			}
		}
		return object{"tasks": tasks}
	})
}
