package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// load is one request, repeated at one server.
type load struct {
	server *server
	body   []byte
	// cooldowns is how many findings in cooldown each reply must have.
	cooldowns int
	latencies sample
}

// benchPost repeats a list at both servers: in three forms from one connection, and then as plain rows from many.
func benchPost(ctx context.Context, r *rig, out *report) error {
	// The peer's receiver does nothing, as ours does nothing during a cooldown.
	configuration := object{"route": object{"receiver": "nobody", "group_by": []string{"agent"}}, "receivers": []object{{"name": "nobody"}}}
	return withServers(ctx, r, configuration, func(ours, peer *server) error {
		tasks := team(usualTasks, stalledEvery, time.Now(), time.Now())
		lists, err := startBoards(ctx, ours, tasks)
		if err != nil {
			return err
		}
		us, beads, gitHub := lists[0], lists[1], lists[2]
		them := &load{server: peer, body: alertsOf("bench", tasks)}
		alone, err := inTurn(2, 20, us.oneByOne(ctx), beads.oneByOne(ctx), gitHub.oneByOne(ctx), them.oneByOne(ctx))
		if err != nil {
			return err
		}
		together, err := inTurn(1, 9, us.allAtOnce(ctx), them.allAtOnce(ctx))
		if err != nil {
			return err
		}
		ourMemory, ourErr := peakMegabytes(ours.process.Process.Pid)
		theirMemory, theirErr := peakMegabytes(peer.process.Process.Pid)
		var reply bytes.Buffer
		err = errors.Join(ourErr, theirErr, peer.send(ctx, http.MethodGet, peer.url, nil, &reply),
			expect(reply.Bytes(), `"fingerprint"`, usualTasks))
		if err != nil {
			return err
		}
		beside := func(what string, ours sample, wanted target) row {
			theirs := alone[3].median()
			return row{"POST of 200 " + what + ": median", showTime(ours.median()), "Alertmanager " + showTime(theirs),
				theirs / ours.median(), wanted}
		}
		const asFast = times + " as fast"
		out.add(
			beside("plain rows", alone[0], target{atLeast, 3.5, asFast}),
			beside("beads rows", alone[1], target{atLeast, 3, asFast}),
			beside("issues in a GitHub reply", alone[2], target{atLeast, 2, asFast}),
			row{"Calls a second at 16 connections", fmt.Sprintf("%.0f", together[0].median()),
				fmt.Sprintf("Alertmanager %.0f", together[1].median()),
				together[0].median() / together[1].median(), target{atLeast, 2, times}},
			row{"Peak resident memory", fmt.Sprintf("%.1f MB", ourMemory), fmt.Sprintf("Alertmanager %.1f MB", theirMemory),
				ourMemory / theirMemory, target{atMost, 1, times}},
		)
		out.note("The POST's body is %d bytes of plain rows, %d of beads' or %d of GitHub's, and Alertmanager's %d. "+
			"The 99th percentile of plain rows is %s, and Alertmanager's %s.", len(us.body), len(beads.body), len(gitHub.body), len(them.body),
			showTime(us.latencies.quantile(0.99)), showTime(them.latencies.quantile(0.99)))
		return nil
	})
}

// startBoards posts the tasks as plain rows, as beads rows and as a GitHub reply, each to a board of its own.
// That nudges the stalled ones, so that the loads which it returns are quiet.
func startBoards(ctx context.Context, ours *server, tasks []listed) ([]*load, error) {
	var loads []*load
	var reply bytes.Buffer
	for _, list := range []struct {
		format string
		tasks  any
	}{{"plain", tasks}, {"beads", beadsOf(tasks)}, {"github", gitHubReplyOf(tasks)}} {
		l := &load{server: ours, body: encode(object{"board": list.format, "tasks": list.tasks}), cooldowns: len(tasks) / stalledEvery}
		if err := ours.post(ctx, l.body, &reply); err != nil {
			return nil, err
		}
		if err := errors.Join(expect(reply.Bytes(), nudged, l.cooldowns), contains(reply.Bytes(), `"format":"`+list.format+`"`)); err != nil {
			return nil, err
		}
		loads = append(loads, l)
	}
	return loads, nil
}

// call returns how long the server took. The reply is checked after the clock has stopped.
func (l *load) call(ctx context.Context, reply *bytes.Buffer) (float64, error) {
	started := time.Now()
	if err := l.server.post(ctx, l.body, reply); err != nil {
		return 0, err
	}
	return milliseconds(time.Since(started)), expect(reply.Bytes(), inCooldown, l.cooldowns)
}

// oneByOne measures the median of a run of calls on one connection.
func (l *load) oneByOne(ctx context.Context) measurement {
	var reply bytes.Buffer
	return func() (float64, error) {
		run, err := inTurn(10, 100, func() (float64, error) { return l.call(ctx, &reply) })
		if err != nil {
			return 0, err
		}
		l.latencies = append(l.latencies, run[0]...)
		return run[0].median(), nil
	}
}

// allAtOnce measures calls a second, for one second.
func (l *load) allAtOnce(ctx context.Context) measurement {
	const mostCalls = 50_000
	return func() (float64, error) {
		var (
			callers errgroup.Group
			calls   atomic.Int64
		)
		started := time.Now()
		for range connections {
			callers.Go(func() error {
				var reply bytes.Buffer
				for time.Since(started) < time.Second && calls.Load() < mostCalls {
					if _, err := l.call(ctx, &reply); err != nil {
						return err
					}
					calls.Add(1)
				}
				return nil
			})
		}
		err := callers.Wait()
		return float64(calls.Load()) / time.Since(started).Seconds(), err
	}
}
