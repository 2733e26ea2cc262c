package sweep

import (
	"cmp"
	"context"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// pausedMinutes stands in for the interval that a paused schedule need not name.
const pausedMinutes = 5

// Saved is what schedule returns.
type Saved struct {
	board.ShownSchedule
	tool.Warned
}

// ScheduleArgs are the arguments of schedule.
type ScheduleArgs struct {
	board.Named
	EveryMinutes       int          `json:"every_minutes" arg:"max=1440" doc:"1 to 1440; 0 removes the schedule. Required unless paused."`
	Source             *spec.Source `json:"source" doc:"Where to read the task list, all pages: url, or mcp_url and tool. Without one, sweeps use the last watch's list."`
	Paused             bool         `json:"paused" doc:"Save it for watch_source, and do not sweep."`
	SilentAfterMinutes *float64     `json:"silent_after_minutes" arg:"minutes,min=1" doc:"Without a source: how long watch may go uncalled. By default twice the stall time."`
	board.Settings
	DryRun bool `json:"dry_run" arg:"hidden"`

	removal bool
}

// Check tells a removal from a schedule.
func (a *ScheduleArgs) Check(c *args.Checker) {
	a.removal = c.Given(&a.EveryMinutes) && a.EveryMinutes == 0
	if !a.Paused && !c.Given(&a.EveryMinutes) {
		c.Field(&a.EveryMinutes).Fail("is required")
	}
	if a.Paused && a.removal {
		c.Field(&a.EveryMinutes).Fail("of 0 removes the schedule, so it cannot go with paused. To pause, leave it out")
	}
	// Ignoring this one would save a schedule that acts, for a caller who asked that nothing be done.
	if a.DryRun {
		c.Field(&a.DryRun).Fail("is not an argument of schedule. Try the list with watch instead")
	}
}

// CheckCall wants Pro. Whoever lost it can still remove a schedule, and the secrets in it.
func (a *ScheduleArgs) CheckCall(call tool.Call, _ *args.Checker) error {
	if !a.removal && call.Caller.Plan != tool.Pro {
		return fault.New(fault.ProRequired, "Schedules need Pro. The usage tool has the way to upgrade.")
	}
	return nil
}

func init() { tools.Add((*Service).scheduleTool) }

func (s *Service) scheduleTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "schedule", Title: "Sweep a board on a schedule", Set: tool.Watch,
		NeedsKey: true, Supervisor: true, Destructive: true, Idempotent: true, OpenWorld: true,
		Description: "Pro: keep watching a board when nobody calls. With a source, each sweep reads a fresh list. " +
			"Without one, the person is told when watch stops being called. " +
			"It replaces the board's schedule, and its arguments become the board's defaults for watch.",
	}, s.prepareSchedule)
}

func (s *Service) prepareSchedule(ctx context.Context, call tool.Call, a *ScheduleArgs) (tool.Work[Saved], error) {
	if a.removal {
		return func(ctx context.Context) (*Saved, error) { return s.remove(ctx, call, a.Board) }, nil
	}
	if err := s.config.Boards.CheckRoomFor(ctx, call.Now, call.Caller, a.Board); err != nil {
		return nil, err
	}
	schedule := &board.Schedule{
		ID: store.NewVersion(), EveryMinutes: cmp.Or(a.EveryMinutes, pausedMinutes), Paused: a.Paused,
		SilentAfterMinutes: a.SilentAfterMinutes, Source: a.Source, Settings: a.OnBoard(&board.Record{}),
	}
	return func(ctx context.Context) (*Saved, error) { return s.start(ctx, call, a.Board, schedule) }, nil
}

// start runs once the call is metered, so that a call past the quota fetches nothing.
func (s *Service) start(ctx context.Context, call tool.Call, name string, schedule *board.Schedule) (*Saved, error) {
	warnings, wait, err := s.try(ctx, call, schedule)
	if err != nil {
		return nil, err
	}
	timer := board.Timer{Board: name, Schedule: schedule.ID, EveryMinutes: schedule.EveryMinutes, Paused: schedule.Paused}
	if wait > 0 {
		timer.HeldUntil = call.Now.Add(wait)
	}
	saved := &Saved{ShownSchedule: schedule.Shown(name, tool.Pro, call.Now.Add(wait))}
	if !schedule.Paused {
		if _, err := board.RaiseMark(ctx, s.config.Records, call.Now); err != nil {
			return nil, err
		}
	}
	supervised, err := s.save(ctx, call, schedule, timer)
	if !schedule.Paused && !supervised && schedule.Settings.RouteOfPerson().URL == "" {
		saved.Warn(fault.Field{Path: "person_webhook", Message: "is not set, and nor is person_route, so sweeps cannot reach the person. " +
			"Only the page will show that the board has gone silent or its source is down"})
	}
	saved.Warn(warnings...)
	return saved, err
}

// try reads a new schedule's source once. It also returns how long that source asks the first sweep to wait.
func (s *Service) try(ctx context.Context, call tool.Call, schedule *board.Schedule) ([]fault.Field, time.Duration, error) {
	if schedule.Source == nil {
		return nil, 0, nil
	}
	var visit spec.Visit
	list, err := s.read(ctx, call.Now, schedule, &visit)
	if err != nil {
		return nil, 0, sourceRefusal(err, visit.Wait)
	}
	return list.Warnings, min(visit.Wait, maxSilentWait), nil
}

// save also reports whether a supervisor subscribes to the board, and so hears of what is meant for the person.
func (s *Service) save(ctx context.Context, call tool.Call, schedule *board.Schedule, timer board.Timer) (supervised bool, err error) {
	name := timer.Board
	err = s.config.Boards.UpdateByName(ctx, call.Now, call.Caller, name, func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
		supervised = len(b.Subscribers("", call.Now)) > 0
		var old board.Timer
		meta, err := s.config.Records.Load(ctx, call.Now, board.TimerKey(call.Caller.Account, b.Name), &old)
		if err != nil {
			return nil, err
		}
		if schedule.Paused {
			meta.Due = cmp.Or(meta.Due, call.Now.Add(day)) // Saving it again does not put off the charge for its keeping.
		} else {
			meta.Due = cmp.Or(timer.HeldUntil, call.Now)
		}
		timer.LastSweep = old.LastSweep
		batch.Put(meta, timer)
		keptList := b.KeepsList()
		b.Schedule = schedule
		// A board that goes on without a source keeps its last list: its caller may already be dead.
		if keptList && b.KeepsList() {
			return nil, nil
		}
		b.Notice = board.Notice{}
		return nil, s.config.Boards.DropList(ctx, call.Now, batch, b)
	})
	return supervised, err
}

func (s *Service) remove(ctx context.Context, call tool.Call, name string) (*Saved, error) {
	err := s.config.Boards.UpdateByName(ctx, call.Now, call.Caller, name, func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
		// Checking the board keeps a schedule saved this very moment from losing only its timer.
		if b.Schedule == nil {
			batch.Check(b.Meta)
		}
		return nil, s.config.Boards.Unschedule(ctx, call.Now, batch, b)
	})
	return &Saved{ShownSchedule: board.ShownSchedule{Board: name}}, err
}
