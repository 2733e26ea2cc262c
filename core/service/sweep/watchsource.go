package sweep

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
)

// WatchSourceArgs are the arguments of watch_source.
type WatchSourceArgs struct {
	board.Named
	watch.Mode
	Tasks jsontext.Value `json:"tasks" arg:"hidden"`
}

// Check refuses a list, which would otherwise be ignored.
func (a *WatchSourceArgs) Check(c *args.Checker) {
	if a.Tasks != nil {
		c.Field(&a.Tasks).Fail("is not an argument of watch_source, which reads the board's source. Pass tasks to watch")
	}
}

func init() { tools.Add((*Service).watchSourceTool) }

func (s *Service) watchSourceTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "watch_source", Title: "Watch a board's source", Set: tool.Watch, NeedsKey: true, Supervisor: true, OpenWorld: true,
		Description: "Pro: as watch, with no tasks to pass. It reads the source and uses the settings that schedule saved.",
	}, s.prepareWatchSource)
}

func (s *Service) prepareWatchSource(ctx context.Context, call tool.Call, a *WatchSourceArgs) (tool.Work[watch.Result], error) {
	b, err := s.config.Boards.Load(ctx, call.Now, call.Caller, a.Board)
	switch {
	case err != nil:
		return nil, err
	case b.Caller.Plan != tool.Pro:
		return nil, fault.New(fault.ProRequired, "Sources need Pro. Pass the tasks to watch, or see the usage tool for the way to upgrade.")
	case b.Schedule == nil || b.Schedule.Source == nil:
		return nil, fault.At(fault.NotFound, "board", `%q has no source. Save one with schedule; with "paused": true it is not swept`, a.Board)
	}
	pass := &watch.Pass{Now: call.Now, Board: b, Mode: a.Mode}
	return func(ctx context.Context) (*watch.Result, error) { return s.watchSource(ctx, pass) }, nil
}

// watchSource runs once the call is metered, so that a call past the quota fetches nothing.
func (s *Service) watchSource(ctx context.Context, pass *watch.Pass) (*watch.Result, error) {
	b := pass.Board
	list, wait, err := s.readCached(ctx, pass.Now, b, !pass.DryRun)
	if err != nil {
		return nil, sourceRefusal(err, wait)
	}
	pass.Sight = watch.Sight{List: &list, FromSource: true}
	if err := pass.CheckExplain(); err != nil {
		return nil, err
	}
	if !pass.DryRun {
		if err := s.noteGoodRead(ctx, pass.Now, b); err != nil {
			return nil, err
		}
	}
	return s.config.Watch.Run(ctx, pass)
}
