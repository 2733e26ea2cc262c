package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
)

const (
	// wakeLimit is how long a harness's command may take to queue a prompt.
	wakeLimit = 10 * time.Second
	// wakePrompt has none of the message. A queue takes it even when nothing is alive, so only the hook's handing it over is a delivery.
	wakePrompt = "Handoff Watch, the watchdog of this project's task board, has a message for you. If none comes with this, do nothing."
	goOnPrompt = "Handoff Watch has resumed this session. Its message is on standard input."
)

// Started is a resume or a launch, as the terminal on this machine shows it.
type Started struct {
	keeper.Run
	Log string
	// Attach is the line of the shell with which a person takes over a session that was resumed.
	Attach string
}

// Revive does this machine's part of the steps that a pass has just committed: it starts sessions and agents, and wakes those
// that no hook can. Only the call that took a step is told of it, so no step is carried out twice. A failure is the next pass's news.
func (w *Watcher) Revive(ctx context.Context, view *View, result *watch.Result) (started []Started) {
	if w.DryRun {
		return nil
	}
	r := &reviver{Watcher: w, View: view, now: result.Now, woken: map[string]bool{}}
	r.giveWay(ctx)
	for _, step := range result.Findings {
		var run keeper.Run
		var err error
		switch {
		case step.Repeat:
		case step.Action == ladder.Revive && step.How == ladder.HowResume:
			run, err = r.resume(ctx, &step)
		case step.Action == ladder.Revive && step.How == ladder.HowLaunch:
			run, err = r.launch(ctx, &step)
		case step.Delivery == string(board.InInbox) && step.Action != ladder.AskPerson:
			err = r.wake(ctx, &step)
		}
		switch {
		case errors.Is(err, keeper.ErrStarted):
		case err != nil:
			w.Warn(fmt.Sprintf("%s was not got going", step.ID), err)
		case run.Failure != "":
			w.Warn(fmt.Sprintf("%s was not got going", step.ID), fmt.Errorf("%s. The log: %s", run.Failure, w.runs().Log(&run)))
		case run.Number > 0:
			started = append(started, Started{run, w.runs().Log(&run), attachLine(&run, view.sessions)})
		}
	}
	return started
}

// reviver carries out the steps of one pass.
type reviver struct {
	*Watcher
	*View
	now time.Time
	// woken has the sessions that have had their prompt.
	woken map[string]bool
}

// giveWay ends our own process of each session that a person has opened too. The harness would let both go on.
func (r *reviver) giveWay(ctx context.Context) {
	for i := range r.started {
		run := &r.started[i]
		if s := hook.Holder(r.sessions, run.Session, ""); s != nil && s.OpenTwice() {
			if err := r.runs().Stop(ctx, run); err != nil {
				r.Warn(fmt.Sprintf("the session of %s runs twice", run.Task), err)
			}
		}
	}
}

// next is the record of a start for a step. It follows the last one that the pass knew of.
func (r *reviver) next(step *ladder.Finding, session, agent string) keeper.Run {
	run := keeper.Run{Board: r.Board, Session: session, Agent: agent, Task: step.ID, At: r.now}
	for i := range r.started {
		if last := &r.started[i]; last.Session == session && (session != "" || r.launches(last, agent)) {
			run.Number = last.Number
		}
	}
	return run
}

func (w *Watcher) launches(run *keeper.Run, agent string) bool {
	return strings.EqualFold(run.Board, w.Board) && task.NameKey(run.Agent) == task.NameKey(agent)
}

func (r *reviver) resume(ctx context.Context, step *ladder.Finding) (keeper.Run, error) {
	// The session is read again: it may have come back during the pass, and a deployment's word is not enough to start a process.
	sessions, err := hook.Sessions(r.Survey.Boards, r.Board)
	if err != nil {
		return keeper.Run{}, err
	}
	s, facts := hook.Holder(sessions, step.Session, ""), factsOf(sessions, nil, r.now)
	i := slices.IndexFunc(facts, func(p ladder.Process) bool { return p.Session == step.Session })
	if s == nil || i < 0 || !facts[i].Gone || facts[i].ByPerson {
		return keeper.Run{}, keeper.ErrStarted
	}
	h, err := harness.Named(s.Harness)
	if err != nil {
		return keeper.Run{}, err
	}
	prompt, input := harness.AsPrompt(hook.Heading+"\n"+step.Message), ""
	// On Windows a harness may be a batch file, whose arguments go through the shell.
	if runtime.GOOS == "windows" {
		prompt, input = goOnPrompt, prompt
	}
	command, err := h.Resume(s.Past(), prompt)
	if err != nil {
		return keeper.Run{}, err
	}
	job := keeper.Job{Words: command.Words, Folder: s.Invocation.Folder, Input: input}
	run := r.next(step, s.ID, "")
	run.Resumed = s.Resumed
	return r.start(ctx, run, job, r.environ(s.Given, command.Variables))
}

func (r *reviver) launch(ctx context.Context, step *ladder.Finding) (keeper.Run, error) {
	job := keeper.Job{Folder: r.Survey.Project.Folder}
	for agent, line := range r.Starter.Launch {
		if task.NameKey(agent) == task.NameKey(step.To) {
			job.Line = line
		}
	}
	if job.Line == "" {
		return keeper.Run{}, fmt.Errorf("no --launch names %s", step.To)
	}
	// The folder is one in which the hooks saw a session of this project, and never one that a task names.
	holder := hook.Holder(r.sessions, step.Session, step.Assignee)
	if holder != nil && holder.Project == r.Survey.Project.Root {
		job.Folder = holder.Folder
	}
	lines := []string{hook.Heading, cmp.Or(step.Handover, step.Message), hook.Standing(ctx, job.Folder, holder)}
	job.Input = harness.AsPrompt(strings.Join(lines, "\n") + "\n")
	return r.start(ctx, r.next(step, "", step.To), job, r.environ(step.To, nil))
}

func (r *reviver) start(ctx context.Context, run keeper.Run, job keeper.Job, environ []string) (keeper.Run, error) {
	if len(r.Starter.Keeper) == 0 || r.Survey.Boards.Data == "" {
		return run, errors.New("this watcher has no program or data folder with which to start an agent")
	}
	return keeper.Starter{Runs: r.runs(), Keeper: r.Starter.Keeper}.Start(ctx, run, job, environ)
}

// wake starts a turn in the session for which a step waits, if its harness needs a command for that.
func (r *reviver) wake(ctx context.Context, step *ladder.Finding) error {
	s := r.addressee(step)
	if s == nil || r.woken[s.ID] || len(r.Starter.Keeper) == 0 {
		return nil
	}
	h, err := harness.Named(s.Harness)
	if err != nil {
		return err
	}
	words, facts := h.Queue(s.ID, wakePrompt), s.Facts(r.now)
	waits := s.Doing == ladder.AgentIdle && len(s.Prompts) == 0
	if words == nil || !waits || !facts.Wakes || facts.ByPerson {
		return nil
	}
	r.woken[s.ID] = true
	limited, cancel := context.WithTimeout(ctx, wakeLimit)
	defer cancel()
	queue := script.Program(limited, words)
	// In the project's folder it would read the repository's settings.
	queue.Dir, queue.Env = r.Survey.Boards.Data, r.environ(s.Given, nil)
	if err := queue.Run(); err != nil {
		failure := fmt.Sprintf("%s %s failed (%v)", words[0], words[1], cmp.Or(errors.Unwrap(err), err)) // Only the wrapper has a path.
		return errors.Join(errors.New(failure), r.runs().Fail(ctx, r.next(step, s.ID, ""), failure))
	}
	return nil
}

// addressee is the session that will get a step's message: the one that the step names, else its agent's latest live one.
func (r *reviver) addressee(step *ladder.Finding) *hook.Session {
	live := slices.DeleteFunc(slices.Clone(r.sessions), func(s hook.Session) bool {
		return s.State == ladder.AgentEnded || task.NameKey(s.Agent) != task.NameKey(step.To)
	})
	named := hook.Holder(live, step.Session, "")
	if named != nil || step.Action == ladder.Revive {
		return named
	}
	return hook.Holder(live, "", step.To)
}
