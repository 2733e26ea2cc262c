package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

// secretVariable holds the account's signing secret, for what up itself sends while a deployment cannot.
const secretVariable = "HANDOFFWATCH_SIGNING_SECRET"

// upRun is the watch over one project.
type upRun struct {
	*host
	// s and arguments are its own copies where projects are watched beside each other.
	s         *frame.Session
	arguments *frame.Arguments
	source    *boardfile.Source
	board     string
	watcher   *watcher.Watcher
	// post is "" for a run that may go beside the board's watcher.
	post project.Post
	// endRelief is set while this run keeps the background watcher from the project.
	endRelief func()

	// lastSaid keeps a quiet board from filling the terminal. The host's printing guards it.
	lastSaid string
	wasEmpty bool
}

// newRun finds what to watch at a path. With no board here or in the flags, that is the project's.
func (h *host) newRun(ctx context.Context, path, board string) (*upRun, error) {
	s, arguments := h.s, h.arguments
	if h.background {
		s, arguments = arguments.Fork()
	}
	source, err := boardfile.Open(path, boardfile.Options{
		Command: h.sourceCommand, CommandName: s.Origin("source-command"), Timeout: time.Duration(h.sourceSeconds) * time.Second,
		Getenv: s.Getenv, Unasked: h.background,
	})
	if err != nil {
		return nil, err
	}
	given, err := frame.Peek[watch.Options](arguments)
	if err != nil {
		return nil, err
	}
	survey := &watcher.Survey{Source: source, Boards: s.Boards(), Project: s.Project(source.Folder), Getenv: s.Getenv}
	survey.Boards.DryRun = h.dryRun
	if h.cmd.Flags().Changed("board") {
		board = given.Board
	} else {
		// The choice is also how a project's tracker is remembered, so that its loss is noticed.
		if board == "" || survey.Boards.Has(survey.Project, board) {
			chosen, err := survey.ChooseBoard(ctx, &given.Settings, s.Now())
			if err != nil {
				return nil, err
			}
			board = cmp.Or(board, chosen)
		}
		arguments.Set("board", board)
	}
	u := &upRun{host: h, s: s, arguments: arguments, source: source, board: board}
	u.watcher = &watcher.Watcher{
		Board: board, DryRun: h.dryRun, Clock: s.Now, Survey: survey, Watch: u.watch, Describe: u.describe, Warn: u.warn,
		Settings: given.Settings, SigningSecret: s.Getenv(secretVariable), Passed: u.passed,
		// Each pass on a deployment counts against its quota.
		Eager: s.RealTime() && !s.Remote(),
	}
	return u, nil
}

// takeBoard makes this the board's one watcher, or returns project.ErrHeld. A dry run may go beside that, and a single pass
// becomes one: a step that it took would miss the watcher's routes, phone and command.
func (u *upRun) takeBoard(ctx context.Context) (leave func(), err error) {
	boards := u.watcher.Survey.Boards
	if u.dryRun || boards.Data == "" {
		return func() {}, nil
	}
	if u.once {
		if post := boards.Post(u.board); post.Held() {
			u.s.Warn("this pass is a dry run. To take steps, it needs a --board of its own: %v", heldBy(u.board, post.Holder()))
			u.dryRun, u.watcher.DryRun, boards.DryRun = true, true, true
			u.arguments.Set("dry_run", true)
		}
		return func() {}, nil
	}
	u.post = boards.Post(u.board)
	// The background watcher knows only a project's own lists, so it gives way to one that the user names.
	if u.source.WholeProject() {
		leave, err = u.post.Take(ctx)
	} else {
		leave, err = u.post.TakeOver(ctx)
	}
	if err != nil && !errors.Is(err, project.ErrHeld) && u.s.Remote() {
		// A sandbox with a read-only home can still call a deployment.
		u.post = ""
		return func() {}, nil
	}
	return leave, err
}

// relieve keeps the background watcher from a project whose own hooks check in to this run's other store, such as a deployment.
// Each store has its own ladders, so the two would take every step twice. Where no session checks in here, only that one sees them.
func (u *upRun) relieve(ctx context.Context, seen *watcher.View) {
	if u.background || u.post == "" || u.endRelief != nil || len(seen.Machine.Processes) == 0 {
		return
	}
	theirs := *u.watcher.Survey.Boards
	order, _ := background.Home(theirs.Data).Order() // One that cannot be read starts no watcher.
	if order == nil || order.Table == theirs.Store {
		return
	}
	theirs.Store = order.Table
	var err error
	if u.endRelief, err = theirs.Post(u.board).Want(ctx); err != nil {
		u.warn("the background watcher has this project too", err)
	}
}

// join puts the project among the host's, once that is open.
func (u *upRun) join() (remove func(), err error) {
	if u.service != nil {
		u.service.Host(u.watcher)
	} else {
		u.watcher.Alarm = &delivery.Alarm{Sender: u.s.Sender()}
	}
	for _, f := range u.features {
		if f.project == nil {
			continue
		}
		if err := f.project(u); err != nil {
			return nil, err
		}
	}
	u.report(time.Time{})
	return u.watchers.Add(u.watcher), nil
}

// holder is what this process says of itself.
func (h *host) holder(problems ...string) project.Holder {
	return project.Holder{Process: process.Find(os.Getpid()), Background: h.background, URL: h.url, Link: h.link, Problems: problems}
}

func (u *upRun) passed(failure error) {
	if failure != nil {
		u.report(u.s.Now(), u.describe(failure))
	} else {
		u.report(u.s.Now())
	}
}

// report leaves word for status, and for a second up.
func (u *upRun) report(lastPass time.Time, problems ...string) {
	if u.post == "" {
		return
	}
	if !u.background {
		problems = append(problems, u.problems()...)
	}
	holder := u.holder(problems...)
	holder.Board, holder.Folder, holder.LastPass = u.board, u.watcher.Survey.Project.Folder, lastPass
	_ = u.post.Say(holder) // The pass reports a disk that takes no writes.
}

var errNothingToWatch = fmt.Errorf("%w. Nor has a session checked in yet, as each does after \"handoffwatch hook install\"",
	boardfile.ErrNoTracker)

// attach makes a view the arguments of the next call. It says once that there is nothing in it.
func (u *upRun) attach(seen *watcher.View) error {
	if seen.Empty() && !u.wasEmpty {
		u.s.Warn("%v.", errNothingToWatch)
	}
	u.wasEmpty = seen.Empty()
	u.arguments.Set("machine", seen.Machine)
	return u.arguments.AttachTasks(seen.Tracker)
}

// showWords prints what the agents say about the tasks in trouble. It is no part of the result.
func (u *upRun) showWords(result *watch.Result) {
	said, headed := u.watcher.Said(), false
	for _, finding := range result.Findings {
		about, found := said[finding.ID]
		if !found {
			continue
		}
		if !headed {
			u.s.Out.Heading("In their own words")
			headed = true
		}
		id, agent := screen.Bold(finding.ID), cmp.Or(about.Agent, "its agent")
		if about.Command != "" && finding.Reason == ladder.ReasonNeedsPerson {
			u.s.Out.Item("%s: %s asks about: %s", id, agent, about.Command)
		}
		if about.Words != "" {
			u.s.Out.Item("%s: %s said %s: %s", id, agent, screen.Relative(about.At, result.Now), about.Words)
		}
	}
}

// watch passes a view to the tool, and prints the result if it is news.
func (u *upRun) watch(ctx context.Context, seen *watcher.View) error {
	if err := u.attach(seen); err != nil {
		return err
	}
	result, exact, err := frame.Ask[watch.Result](ctx, u.arguments)
	if err != nil {
		return err
	}
	u.relieve(ctx, seen)
	defer u.revive(ctx, seen, result)
	stepped := len(result.Notices) > 0 && !u.dryRun
	for _, finding := range result.Findings {
		stepped = stepped || finding.Action != ladder.None && !finding.Repeat && !u.dryRun
	}
	u.printing.Lock()
	defer u.printing.Unlock()
	gist := fmt.Sprint(u.source, result.Counts, len(result.Warnings))
	if !stepped && gist == u.lastSaid {
		return nil
	}
	u.lastSaid = gist
	defer warnUndelivered(u.s, result)
	return u.s.Print(exact, func() {
		u.s.Out.Heading(screen.Moment(result.Now))
		view.Watch(u.s.Out, result)
		u.showWords(result)
	})
}

// describe words an error, and calls the list by its source.
func (u *upRun) describe(err error) string {
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		return err.Error()
	}
	u.s.SpellAs("tasks", u.source.String())
	return u.s.Describe(err)
}

func (u *upRun) warn(what string, cause error) {
	u.printing.Lock()
	defer u.printing.Unlock()
	u.lastSaid = ""
	if u.background {
		what = u.board + ": " + what
	}
	u.s.Warn("%s: %s: %s", screen.Moment(u.s.Now()), what, u.describe(cause))
	u.s.ReportCause(cause)
}
