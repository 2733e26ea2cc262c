package watching

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"handoffwatch/core/app/server"
	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/history"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// backgroundCommand is the process that start leaves running. It reads start's own words again, as start did.
func backgroundCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: background.Command + " ORDER", Hidden: true, Args: frame.Words(0, 1)}
	probe := cmd.Flags().Bool("probe", false, "Only show that this binary runs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := homeOf(s, cmd)
		if err != nil || *probe {
			return err
		}
		leave, err := home.Post().Take(cmd.Context())
		if errors.Is(err, project.ErrHeld) {
			return nil // Another hook's came first.
		} else if err != nil {
			return err
		}
		defer leave()
		order, err := home.Order()
		if err != nil || order == nil || order.ID != cmd.Flags().Arg(0) {
			return err
		}
		m := &machine{home: home, order: order, upgrades: background.WatchProgram(order.Program), running: map[string]*running{}}
		process := frame.Process{Program: order.Program, Args: order.Words, Stdout: s.Out.Writer(), Stderr: s.Err.Writer(), Getenv: s.Getenv}
		if status := frame.Run(cmd.Context(), process, m.commands); status != 0 {
			return errors.Join(frame.Exit(status), home.SetFailed(true))
		}
		if m.upgraded {
			leave()
			_, err = home.Launch(order)
		}
		return err
	}
	return cmd
}

// machine is the host of every project in which a session checks in.
type machine struct {
	*host
	home     background.Home
	order    *background.Order
	upgrades *background.Upgrades
	upgraded bool
	roster   *background.Roster
	// running is keyed as the roster is.
	running map[string]*running
	// said are the problems that status was last told of.
	said []string
}

// running is one try at watching a project.
type running struct {
	folder string
	post   project.Post
	cancel func()
	// done is closed when it has ended, and failure then says why, if not by cancel.
	done    chan struct{}
	failure error
	// retry is when the next try may begin, by the real clock.
	retry time.Time
}

func (r *running) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// commands is a tree in which start runs the watcher itself.
func (m *machine) commands(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "start"}
	m.host = machineHost(s, cmd)
	m.background = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return m.run(cmd.Context()) }
	return frame.Group("handoffwatch", "", cmd)
}

func (m *machine) run(ctx context.Context) error {
	if err := m.check(); err != nil {
		return err
	}
	ctx, stop := frame.UntilSignal(ctx)
	defer stop()
	listener, err := server.Listen(m.order.Address)
	if err != nil {
		// Another program may have taken the port since a reboot. The projects must be watched all the same.
		m.noteTrouble("the page has moved, so earlier links do not work", err)
		if listener, err = server.Listen("127.0.0.1:0"); err != nil {
			return err
		}
	}
	defer func() { _ = listener.Close() }() // The server has closed it, unless it never ran.
	// In a project's folder, that project would choose what ./notify.sh is.
	defer m.takeSteps(ctx, m.order.Folder)()
	if err := m.openAt(listener); err != nil {
		return err
	}
	m.useKey(m.order.Key)
	if m.roster, err = m.home.Roster(m.s.Boards(), m.s.Project); err != nil {
		m.warn("the list of projects begins anew", err)
	}
	m.said = m.problems()
	if err := errors.Join(m.home.SetFailed(false), m.home.Post().Say(m.holder(m.said...))); err != nil {
		m.warn("status cannot be told of this watcher", err)
	}
	return m.serve(ctx, listener, func(ctx context.Context) {
		m.watchAll(ctx)
		stop()
	})
}

// watchAll returns once the order is withdrawn or there is a new binary, and each project has finished its pass.
func (m *machine) watchAll(ctx context.Context) {
	defer func() {
		for _, r := range m.running {
			r.cancel()
		}
		for _, r := range m.running {
			<-r.done
		}
		m.tidy()
	}()
	minutes := m.s.Minutes()
	for {
		m.follow(ctx)
		select {
		case <-ctx.Done():
			return
		case <-minutes:
			m.tidy()
		case <-watcher.NextGlance():
		}
		// An order that cannot be read just now still stands.
		if order, err := m.home.Order(); err == nil && (order == nil || order.ID != m.order.ID) {
			return
		}
		if m.upgraded = m.upgrades.Ready(ctx); m.upgraded {
			return
		}
	}
}

func (m *machine) tidy() {
	if err := errors.Join(m.roster.Save(), m.home.TrimLog()); err != nil {
		m.warn("the data folder was not brought up to date", err)
	}
}

// follow starts and ends the projects' watchers, to match the roster.
func (m *machine) follow(ctx context.Context) {
	wanted, problems := m.roster.Update(m.s.Now()), m.problems()
	for _, name := range m.roster.Over(m.s.Now()) {
		if err := m.forget(ctx, name); err != nil {
			m.warn("the board "+name+" of a deleted project was not forgotten", err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m.running)) {
		r := m.running[key]
		// A project that was deleted is over, and is no tracker that has gone missing.
		if wanted[key].Folder != r.folder || !wanted[key].Gone.IsZero() || r.post.Wanted() {
			r.cancel()
		}
		switch {
		case !r.ended():
		case r.failure == nil || time.Now().After(r.retry):
			delete(m.running, key)
		case !errors.Is(r.failure, project.ErrHeld):
			problems = append(problems, fmt.Sprintf("%s is not watched: %v", r.folder, r.failure))
		}
	}
	added := false
	for key, entry := range wanted {
		if m.running[key] != nil || !entry.Gone.IsZero() {
			continue
		}
		if post := m.s.Boards().Post(entry.Board); !post.Wanted() && !post.Held() {
			m.running[key], added = m.begin(ctx, entry, post), true
		}
	}
	if added {
		m.tidy()
	}
	if !slices.Equal(problems, m.said) && m.home.Post().Say(m.holder(problems...)) == nil {
		m.said = problems
	}
}

// forget ends the questions of a deleted project, which no pass would ever settle. A board that something else watches stays.
func (m *machine) forget(ctx context.Context, name string) error {
	arguments, err := json.Marshal(map[string]string{"board": name})
	if err != nil || m.s.Boards().Post(name).Held() {
		return err
	}
	var found history.BoardList
	reply, err := m.s.Call(ctx, "boards", arguments)
	if err == nil {
		err = json.Unmarshal(reply, &found)
	}
	if err == nil && len(found.Boards) == 1 && found.Boards[0].Schedule == nil {
		_, err = m.s.Call(ctx, "forget", arguments)
	}
	return err
}

func (m *machine) begin(ctx context.Context, entry background.Entry, post project.Post) *running {
	ctx, cancel := context.WithCancel(ctx)
	r := &running{folder: entry.Folder, post: post, cancel: cancel, done: make(chan struct{}), retry: time.Now().Add(time.Minute)}
	go func() {
		defer close(r.done)
		defer cancel()
		if err := m.watch(ctx, entry); ctx.Err() == nil {
			r.failure = err
			m.warn(entry.Folder+" is not watched", err)
		}
	}()
	return r
}

// watch is up for one project.
func (m *machine) watch(ctx context.Context, entry background.Entry) (err error) {
	// One project's files must not end the watch of all the others.
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(m.s.Err.Writer(), "%s\n", debug.Stack())
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	u, err := m.newRun(ctx, entry.Folder, entry.Board)
	if err != nil {
		return err
	}
	leave, err := u.takeBoard(ctx)
	if err != nil {
		return err
	}
	defer leave()
	remove, err := u.join()
	if err != nil {
		return err
	}
	defer remove()
	u.watcher.Run(ctx, u.s.Minutes())
	return nil
}
