package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/costliest"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/emulator"
)

// deployment is the watch Lambda's binary, a table and a Pro key.
type deployment struct {
	table
	rig             *rig
	binary          string
	key, revokedKey string
	began           time.Time
}

func (r *rig) deploy(ctx context.Context) (*deployment, error) {
	binary, err := r.build(ctx, "./functions/watch")
	if err != nil {
		return nil, err
	}
	t, err := r.newTable(ctx)
	if err != nil {
		return nil, err
	}
	now, people := time.Now(), accounts.New(store.Records{Items: t.direct}, accounts.Settings{})
	live, liveErr := people.CreateKey(ctx, now, accounts.KeyRequest{Plan: tool.Pro})
	revoked, revokedErr := people.CreateKey(ctx, now, accounts.KeyRequest{})
	_, err = people.RevokeKey(ctx, now, revoked.ID)
	d := &deployment{table: t, rig: r, binary: binary, key: live.Key, revokedKey: revoked.Key, began: now}
	return d, errors.Join(liveErr, revokedErr, err)
}

// launch starts the emulator for a binary that finds DynamoDB at url.
func (d *deployment) launch(ctx context.Context, binary, url string) (*emulator.Function, error) {
	dir, err := d.rig.newDir()
	if err != nil {
		return nil, err
	}
	return emulator.Launch(ctx, dir, binary,
		append(env.AWSEnvironment(url), "TABLE_NAME="+d.name, "AWS_LAMBDA_FUNCTION_NAME=HandoffWatch-watch",
			fmt.Sprint("AWS_LAMBDA_FUNCTION_MEMORY_SIZE=", memoryMB))...)
}

// event is the gateway's event for the usual board, whose busy tasks were last updated about then.
func (d *deployment) event(key string, updated time.Time) []byte {
	return encode(object{
		"version": "2.0", "rawPath": "/v1/watch",
		"headers":        object{"host": "bench.example", "authorization": "Bearer " + key, "content-type": "application/json"},
		"requestContext": object{"http": object{"method": http.MethodPost, "sourceIp": "203.0.113.7"}},
		"body":           string(encode(object{"board": "bench", "tasks": team(usualTasks, stalledEvery, d.began, updated)})),
	})
}

// invoke returns the body of a function's reply, which must have this status, and how long that took.
func invoke(ctx context.Context, f *emulator.Function, event []byte, status int) ([]byte, time.Duration, error) {
	started := time.Now()
	answer, err := f.Call(ctx, event)
	took := time.Since(started)
	var reply struct {
		Status int    `json:"statusCode"`
		Body   string `json:"body"`
	}
	if err != nil || json.Unmarshal(answer, &reply) != nil || reply.Status != status {
		return nil, 0, errors.Join(err, fmt.Errorf("a function did not answer %d: %.400s", status, answer))
	}
	return []byte(reply.Body), took, nil
}

// watch is invoke for the usual board, each of whose stalled tasks must have this in its finding.
func watch(ctx context.Context, f *emulator.Function, event []byte, finding string) (time.Duration, error) {
	body, took, err := invoke(ctx, f, event, http.StatusOK)
	if err != nil {
		return 0, err
	}
	return took, expect(body, finding, usualTasks/stalledEvery)
}

// benchQuiet prices a call of the watch Lambda in which only the busy tasks' times move.
func benchQuiet(ctx context.Context, r *rig, out *report) error {
	const warmUp, calls = 50, 200
	d, err := r.deploy(ctx)
	if err != nil {
		return err
	}
	f, err := d.launch(ctx, d.binary, d.meter.URL)
	if err != nil {
		return err
	}
	defer f.Stop()
	updated := d.began.Add(-(warmUp + calls + 1) * time.Second)
	call := func(f *emulator.Function, finding string) (env.Traffic, time.Duration, error) {
		updated = updated.Add(time.Second)
		took, err := watch(ctx, f, d.event(d.key, updated), finding)
		seen, meterErr := d.meter.Take()
		return seen, took - seen.Waited, errors.Join(meterErr, err)
	}
	if _, _, err := call(f, nudged); err != nil {
		return err
	}
	var requests, writes, reads sample
	own, err := inTurn(warmUp, calls, func() (float64, error) {
		seen, own, err := call(f, inCooldown)
		requests = append(requests, seen.Requests)
		writes, reads = append(writes, seen.WriteUnits), append(reads, seen.ReadUnits)
		return milliseconds(own), err
	})
	if err != nil {
		return err
	}
	logged, err := loggedBytes(f)
	if err != nil {
		return err
	}
	// A new process has no key in its cache.
	fresh, err := d.launch(ctx, d.binary, d.meter.URL)
	if err != nil {
		return err
	}
	defer fresh.Stop()
	uncached, _, err := call(fresh, inCooldown)
	if err != nil {
		return err
	}

	// The key is read again every 30 seconds, so requests and reads go by the median. Writes go by the dearest call.
	logBytes := logged/(warmUp+calls+1) + costliest.AccessLogBytes
	price := func(what string, writeUnits, readUnits, requests float64) row {
		used := usage{writeUnits, readUnits, billed(own[0].median(), requests), logBytes}
		ours := fmt.Sprintf("%.0f requests, %.4g read units, %.0f ms", requests, readUnits, used.milliseconds)
		return row{what, ours, "", used.perMillion(), target{atMost, 2.4, dollars}}
	}
	out.add(
		price("A million quiet calls, from callers minutes apart", uncached.WriteUnits, uncached.ReadUnits, uncached.Requests),
		price("A million quiet calls, with the key cached", writes.quantile(1), reads.median(), requests.median()),
	)
	out.note("A quiet call's duration on Lambda is taken as its own %s under the emulator, on %.0f%% of a core, "+
		"plus %.0f ms assumed for each store request. It logs %.0f bytes.",
		showTime(own[0].median()), 100*memoryMB/coreMB, storeMilliseconds, logBytes)
	return nil
}

// loggedBytes counts the function's own lines. The stack turns Lambda's START, END and REPORT off.
func loggedBytes(f *emulator.Function) (total float64, err error) {
	log, err := os.ReadFile(f.LogPath)
	for line := range bytes.Lines(log) {
		if line[0] == '{' {
			total += float64(len(line))
		}
	}
	return total, err
}

// benchColdStart times the first invocation of new processes: their start, their init and the call.
func benchColdStart(ctx context.Context, r *rig, out *report) error {
	d, err := r.deploy(ctx)
	if err != nil {
		return err
	}
	bare, err := r.build(ctx, "./scripts/bench/bare")
	if err != nil {
		return err
	}
	// A revoked key is refused after one read, which is just what the bare handler does.
	event, revoked := d.event(d.key, d.began), d.event(d.revokedKey, d.began)
	cold := func(binary string, call func(*emulator.Function) (time.Duration, error)) measurement {
		return func() (float64, error) {
			f, err := d.launch(ctx, binary, d.url)
			if err != nil {
				return 0, err
			}
			defer f.Stop()
			took, err := call(f)
			return milliseconds(took), err
		}
	}
	answers := func(event []byte, status int) func(*emulator.Function) (time.Duration, error) {
		return func(f *emulator.Function) (time.Duration, error) {
			_, took, err := invoke(ctx, f, event, status)
			return took, err
		}
	}
	// The first call takes the steps. The others have Java compile DynamoDB Local, whose real counterpart is never cold.
	_, err = cold(d.binary, func(f *emulator.Function) (time.Duration, error) {
		_, err := watch(ctx, f, event, nudged)
		for i := 0; i < 1000 && err == nil; i++ {
			_, err = watch(ctx, f, event, inCooldown)
		}
		return 0, err
	})()
	if err != nil {
		return err
	}
	samples, err := inTurn(3, 60,
		cold(bare, answers(event, http.StatusOK)),
		cold(d.binary, answers(revoked, http.StatusUnauthorized)),
		cold(d.binary, func(f *emulator.Function) (time.Duration, error) { return watch(ctx, f, event, inCooldown) }))
	if err != nil {
		return err
	}
	yardstick := samples[0].median()
	for i, what := range []string{"Cold start, to the reply after one read", "Cold start, to the reply of a whole quiet `watch`"} {
		ours := samples[i+1].median()
		out.add(row{what, showTime(ours), "bare handler " + showTime(yardstick), ours / yardstick, target{atMost, 1.25, times}})
	}
	return nil
}
