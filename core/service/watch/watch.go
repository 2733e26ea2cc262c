package watch

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/tracker"
)

// Args are the arguments of watch.
type Args struct {
	Tasks jsontext.Value `json:"tasks" arg:"required,rows" doc:"The tasks, finished ones included. A task has id, and may have title, status (open, in_progress, blocked, failed, need_review, deferred, done, cancelled), assignedTo, updatedAt or idle_minutes, failures, backup, blocked_by, parent, defer_until and stall_minutes. A tracker's own rows or whole reply work as they are, as does text of JSON, JSON Lines, CSV, YAML or a Markdown checklist."`
	Options
	Machine *Machine `json:"machine" arg:"hidden"`
	// FileTime is when the file of Tasks last changed, if they have no times of their own.
	FileTime time.Time `json:"file_time" arg:"hidden"`
}

// Options are all of them but the list.
type Options struct {
	board.Named
	board.Settings
	Mode
}

// Mode says what a pass is for, wherever its list comes from.
type Mode struct {
	DryRun  bool   `json:"dry_run" default:"false" doc:"Say what this call would do. Store and send nothing."`
	Explain string `json:"explain" arg:"id" doc:"A task's id: why it is in its state, and what happens next. Implies dry_run."`
	Brief   bool   `json:"brief" default:"false" doc:"Return only the findings with a step or a pending_call."`
}

// Check makes an explanation a dry run.
func (m *Mode) Check(*args.Checker) { m.DryRun = m.DryRun || m.Explain != "" }

// CheckCall names the list's mistakes together with the other arguments'. With none of those, the list is read once, by the pass.
func (a *Args) CheckCall(call tool.Call, c *args.Checker) error {
	if c.Err() != nil && a.Tasks != nil && !c.Field(&a.Tasks).Failed() {
		limits := board.LimitsFor(call.Caller)
		_, err := tracker.ReadArgument(a.Tasks, tracker.Options{Now: call.Now, MaxBytes: limits.Bytes, MaxRows: limits.Rows})
		c.Refuse(err)
	}
	return nil
}

func init() { tools.Add((*Service).watchTool) }

func (s *Service) watchTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "watch", Title: "Watch a task list", Set: tool.Watch, Function: "watch", Supervisor: true, OpenWorld: true,
		Description: "Pass your team's whole task list every few minutes. Says which tasks are stalled or failing, and takes at most one step " +
			"for each: revive, nudge, nudge again, then offer it to a backup agent or ask the person. Cooldowns make it safe to call often. " +
			`Where a finding's or notice's delivery is "caller", pass its message on, and any handover to the backup. ` +
			"Where it has a call, make that call in your tracker; make a pending_call only if you have not already. " +
			"Without a Pro key, steps begin with would_ and nothing is sent.",
	}, s.prepareWatch)
}

// CheckExplain makes the id to explain that of one task of the List, or refuses it.
func (p *Pass) CheckExplain() (err error) {
	if p.Explain == "" {
		return nil
	}
	ids := make([]string, len(p.List.Tasks))
	for i := range p.List.Tasks {
		ids[i] = p.List.Tasks[i].ID
	}
	meant := ladder.Meant(p.Explain, ids)
	if len(meant) == 0 {
		return fault.At(fault.Invalid, "explain", "no task of this list has the id %q", p.Explain)
	}
	p.Explain, err = board.OneTask("explain", p.Explain, meant)
	return err
}

func (s *Service) prepareWatch(ctx context.Context, call tool.Call, a *Args) (tool.Work[Result], error) {
	pass := &Pass{Now: call.Now, Settings: a.Settings, Mode: a.Mode, Machine: a.Machine}
	pass.Board = &board.Board{Record: board.Record{Name: a.Board}, Caller: call.Caller}
	var err error
	if !call.Caller.Keyless() {
		if pass.Board, err = s.Boards.Load(ctx, call.Now, call.Caller, a.Board); err != nil {
			return nil, err
		}
	}
	settings := pass.settings()
	reading, err := settings.Reading(call.Now, board.LimitsFor(pass.Board.Caller))
	if err != nil {
		return nil, err
	}
	reading.Forgetful = call.Caller.Keyless()
	list, err := a.readList(ctx, reading)
	if err != nil {
		return nil, err
	}
	pass.List = &list
	if err := pass.CheckExplain(); err != nil {
		return nil, err
	}
	if pass.stores() {
		if err := s.Boards.CheckRoom(ctx, call.Now, pass.Board); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (*Result, error) { return s.Run(ctx, pass) }, nil
}
