package watch

import (
	"context"
	"slices"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

func (s *Service) watchTool() tool.Tool {
	return tool.Tool{
		Name: "watch", Title: "Watch a task list", Set: tool.Watch, Result: Result{}, Supervisor: true, OpenWorld: true,
		Description: "Pass your team's whole task list every few minutes. Says which tasks are stalled or failing, and takes at most one step " +
			"for each: nudge, nudge again, then offer it to a backup agent or ask the person. Cooldowns make it safe to call often. " +
			`Where a finding's delivery is "caller", pass its message on. Where it has a call, make that call in your tracker; ` +
			"make a pending_call only if you have not already. Without a Pro key, steps begin with would_ and nothing is sent.",
		Params:  slices.Concat([]args.Param{tasksParam(), board.Param}, board.SettingsParams(), PassParams()),
		Prepare: s.prepareWatch,
	}
}

// PassParams declares the arguments that ReadPass reads besides the settings.
func PassParams() []args.Param {
	return []args.Param{
		{Name: "dry_run", Kind: args.Boolean, Default: false, Description: "Say what this call would do. Store and send nothing."},
		{Name: "explain", Kind: args.String, Description: "A task's id: why it is in its state, and what happens next. Implies dry_run."},
		{Name: "brief", Kind: args.Boolean, Default: false, Description: "Return only the findings with a step or a pending_call."},
	}
}

// ReadPass reads the arguments of a pass but for its board and list, and notes their mistakes in call.Args.
func (s *Service) ReadPass(call tool.Call) *Pass {
	a := call.Args
	pass := &Pass{Now: call.Now, Settings: board.ReadSettings(a, s.AllowLocalURLs), Explain: a.String("explain", task.MaxID)}
	pass.DryRun = a.Bool("dry_run") || pass.Explain != ""
	pass.Brief = a.Bool("brief")
	return pass
}

// Reading returns how the list of a pass is to be read. It needs the Board.
func (p *Pass) Reading() (tracker.Options, error) {
	settings := p.settings()
	return settings.Reading(p.Now, board.LimitsFor(p.Board.Caller))
}

// CheckExplain refuses to explain a task that is not in the List.
func (p *Pass) CheckExplain() error {
	if p.Explain != "" && !slices.ContainsFunc(p.List.Tasks, func(t task.Task) bool { return t.ID == p.Explain }) {
		return fault.At(fault.Invalid, "explain", "no task of this list has the id %q", p.Explain)
	}
	return nil
}

func tasksParam() args.Param {
	return args.Param{
		Name: "tasks", Kind: args.List, Required: true, Each: &args.Param{Kind: args.Map},
		Description: "The tasks, finished ones included. A task has id, and may have title, status (open, in_progress, blocked, failed, " +
			"need_review, deferred, done, cancelled), assignedTo, updatedAt or idle_minutes, failures, backup, blocked_by, parent, " +
			"defer_until and stall_minutes. A tracker's own rows or whole reply work as they are, as does text of JSON, JSON Lines or CSV.",
	}
}

func (s *Service) prepareWatch(ctx context.Context, call tool.Call) (tool.Run, error) {
	a := call.Args
	a.Require("tasks")
	name := board.Name(a)
	pass := s.ReadPass(call)
	if a.Err() != nil {
		return nil, withListMistakes(call)
	}
	pass.Board = &board.Board{Record: board.Record{Name: name}, Caller: call.Caller}
	var err error
	if !call.Caller.Keyless() {
		if pass.Board, err = s.Boards.Load(ctx, call.Now, call.Caller, name); err != nil {
			return nil, err
		}
	}
	reading, err := pass.Reading()
	if err != nil {
		return nil, err
	}
	if pass.List, err = tracker.Read(a.Raw("tasks"), reading); err != nil {
		return nil, err
	}
	if err := pass.CheckExplain(); err != nil {
		return nil, err
	}
	if pass.stores() {
		if err := s.Boards.CheckRoom(ctx, call.Now, pass.Board); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (any, error) { return s.Call(ctx, pass) }, nil
}

// Call runs a pass over a caller's list, again after each version conflict.
func (s *Service) Call(ctx context.Context, pass *Pass) (result *Result, err error) {
	err = s.Boards.Retry(ctx, pass.Now, pass.Board, func(b *board.Board) (err error) {
		pass.Board = b
		if pass.stores() && b.KeepsList() {
			if err := s.Boards.KeepLastList(ctx, pass.Now, b, pass.List); err != nil {
				return err
			}
		}
		// A list shows that its caller is alive and can read it, but a caller's own says nothing of a schedule's source.
		b.EndNotice(board.WhyBoardSilent)
		if b.Schedule == nil || b.KeepsList() || pass.FromSource {
			b.EndNotice(board.WhySourceDown)
		}
		result, err = s.Run(ctx, pass, &store.Batch{})
		return err
	})
	if err == nil && pass.Brief {
		result.brief()
	}
	return result, err
}

// withListMistakes refuses a call's bad arguments, the list among them if it cannot be read.
func withListMistakes(call tool.Call) error {
	if raw := call.Args.Raw("tasks"); raw != nil {
		limits := board.LimitsFor(call.Caller)
		_, err := tracker.Read(raw, tracker.Options{Now: call.Now, MaxBytes: limits.Bytes, MaxRows: limits.Rows})
		if fault.Is(err, fault.Invalid) {
			for _, field := range fault.From(err).Fields {
				call.Args.Fail(field.Path, "%s", field.Message)
			}
		}
	}
	return call.Args.Err()
}
