package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/app"
	"handoffwatch/core/service/tool"
)

const largeTasks = 2000

// shape links a team's tasks.
type shape struct {
	name string
	link func(tasks []listed, i int)
	// findings is how many a list of this size must have.
	findings func(size int) int
}

var shapes = []shape{
	{"flat", func([]listed, int) {}, func(size int) int { return size / stalledEvery }},
	{"one chain", func(tasks []listed, i int) {
		if i > 0 {
			tasks[i].BlockedBy = []string{tasks[i-1].ID}
		}
	}, func(int) int { return 1 }},
	{"one loop", func(tasks []listed, i int) {
		tasks[i].BlockedBy = []string{tasks[(i+1)%len(tasks)].ID}
	}, func(size int) int { return size }},
	{"one wide parent", func(tasks []listed, i int) {
		if i > 0 {
			tasks[i].Parent = tasks[0].ID
		}
	}, func(size int) int { return size/stalledEvery - 1 }},
}

// benchScale calls the tool in this process, from the bytes of the arguments to the bytes of the result.
// It uses the local account, since a socket and a quota's flush would add the same to both sizes and flatter the ratio.
func benchScale(ctx context.Context, r *rig, out *report) error {
	for _, s := range shapes {
		if err := scaleShape(ctx, r, s, out); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func scaleShape(ctx context.Context, r *rig, s shape, out *report) error {
	items, err := r.newSQLite(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	service := app.New(app.Config{Items: items, Clock: func() time.Time { return now }})
	caller, err := service.Accounts.Local(ctx, now)
	if err != nil {
		return err
	}
	var (
		small, large           = newSized(service.Table, caller, s, usualTasks), newSized(service.Table, caller, s, largeTasks)
		took, used             [2][]sample
		worstTime, worstMemory float64
	)
	for i, rounds := range []int{15, 60} {
		first := i == 0
		if took[i], err = inTurn(3, rounds, small.turn(ctx, first), large.turn(ctx, first)); err != nil {
			return err
		}
		used[i], small.allocated, large.allocated = []sample{small.allocated, large.allocated}, nil, nil
		worstTime = max(worstTime, took[i][1].median()/took[i][0].median())
		worstMemory = max(worstMemory, used[i][1].median()/used[i][0].median())
	}
	show := func(samples [2][]sample, size int, unit string) string {
		return fmt.Sprintf("%.2f %s first, %.2f %[2]s repeated", samples[0][size].median(), unit, samples[1][size].median())
	}
	out.add(
		row{"2,000 tasks, " + s.name + ": time", show(took, 1, "ms"), "200 tasks: " + show(took, 0, "ms"), worstTime, target{atMost, 12, times}},
		row{
			"2,000 tasks, " + s.name + ": memory", show(used, 1, "MB"), "200 tasks: " + show(used, 0, "MB"), worstMemory, target{atMost, 12, times},
		},
	)
	return nil
}

// sized is a list of one shape and size.
type sized struct {
	table          *api.Table
	caller         tool.Caller
	list           []byte
	size, findings int
	boards         int
	// allocated holds each turn's megabytes a call.
	allocated sample
}

func newSized(table *api.Table, caller tool.Caller, s shape, size int) *sized {
	tasks := team(size, stalledEvery, table.Now(), table.Now())
	for i := range tasks {
		s.link(tasks, i)
	}
	return &sized{table: table, caller: caller, list: encode(tasks), size: size, findings: s.findings(size)}
}

// turn measures a board's first call, or else a repeated one. Each size gets through the
// same number of tasks in a turn, so that each bears its share of the garbage collector.
func (s *sized) turn(ctx context.Context, first bool) measurement {
	var reply bytes.Buffer
	return func() (float64, error) {
		bodies := make([][]byte, 2*largeTasks/s.size)
		for i := range bodies {
			if first {
				s.boards++
			}
			bodies[i] = fmt.Appendf(nil, `{"board":"%d-%d","tasks":%s}`, s.size, s.boards, s.list)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		started := time.Now()
		for _, body := range bodies {
			result, err := s.table.Call(ctx, s.caller, "watch", body)
			if err := errors.Join(err, api.Encode(&reply, result, api.FitREST)); err != nil {
				return 0, err
			}
		}
		took, calls := time.Since(started), float64(len(bodies))
		runtime.ReadMemStats(&after)
		s.allocated = append(s.allocated, float64(after.TotalAlloc-before.TotalAlloc)/(1<<20)/calls)
		return milliseconds(took) / calls, expect(reply.Bytes(), `"action":`, s.findings)
	}
}
