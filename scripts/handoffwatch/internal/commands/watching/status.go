package watching

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/background"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

// status is what the command of that name prints.
type status struct {
	// Running says that the background watcher runs, or else an up. PID and URL, the signed-in link, are that one's.
	Running     bool            `json:"running"`
	Background  bool            `json:"background"`
	PID         int             `json:"pid,omitzero"`
	URL         string          `json:"url,omitzero"`
	Projects    []projectStatus `json:"projects"`
	NeedsPerson []history.Open  `json:"needs_person"`
	Problems    []string        `json:"problems"`

	// started says that start was run with this data folder, and elsewhere that it was with another.
	started, elsewhere bool
}

type projectStatus struct {
	Folder   string    `json:"folder"`
	Board    string    `json:"board"`
	LastPass time.Time `json:"last_pass,omitzero"`
	// PID and URL are those of an up that has the board, if that is not the watcher above.
	PID int    `json:"pid,omitzero"`
	URL string `json:"url,omitzero"`
}

func statusCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say what is watched, what needs you and what is wrong",
		Long: `Say whether a watcher runs, what it watches, what needs you and what is wrong, and
print the page's link. It exits 1 when nothing is watching.`,
		Args: frame.Words(0, 0),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := homeOf(s, cmd)
		if err != nil {
			return err
		}
		order, err := orderOf(s, home)
		if err != nil {
			return err
		}
		result := &status{started: order != nil}
		result.addWatchers(s, home)
		if order != nil {
			var folders []string
			for _, p := range result.Projects {
				folders = append(folders, p.Folder)
			}
			result.Problems = append(result.Problems, machineProblems(s, home, order, folders...)...)
		} else if err := home.Elsewhere(s.Getenv); err != nil {
			result.elsewhere, result.Problems = true, append(result.Problems, err.Error())
		}
		s.RunDry()
		if err := result.addFromStore(cmd.Context(), s); err != nil {
			result.Problems = append(result.Problems, s.Describe(err))
			s.ReportCause(err)
		}
		if err := s.Print(result, func() { result.show(s) }); err != nil || result.Running {
			return err
		}
		return frame.Findings
	}
	return cmd
}

func (t *status) addWatchers(s *frame.Session, home background.Home) {
	holders := s.Boards().Watchers()
	slices.SortFunc(holders, func(a, b project.Holder) int { return cmp.Compare(a.Board, b.Board) })
	// One that has not yet said where its page is has not begun to watch.
	if main := home.Post().Holder(); main.Link != "" && home.Post().Held() && !main.Process.Gone() {
		t.Running, t.Background, t.PID, t.URL, t.Problems = true, true, main.Process.ID, main.Link, main.Problems
	} else if failed := home.Failed(); !failed.IsZero() {
		t.Problems = append(t.Problems, fmt.Sprintf("The watcher failed at %s. The end of %s: %s",
			screen.Moment(failed), home.Log(), home.LastWords()))
	}
	for _, h := range holders {
		if h.Background && !t.Background {
			continue
		}
		if !t.Running {
			t.Running, t.PID, t.URL = true, h.Process.ID, h.Link
		}
		p := projectStatus{Folder: h.Folder, Board: h.Board, LastPass: h.LastPass.Truncate(time.Second)}
		if h.Process.ID != t.PID {
			p.PID, p.URL = h.Process.ID, h.Link
		}
		t.Projects = append(t.Projects, p)
		for _, problem := range h.Problems {
			t.Problems = append(t.Problems, h.Board+": "+problem)
		}
		const overdue = 5 * time.Minute
		if !h.LastPass.IsZero() && s.Now().Sub(h.LastPass) > overdue {
			t.Problems = append(t.Problems, fmt.Sprintf("%s: its last pass was %s", h.Board, screen.Relative(h.LastPass, s.Now())))
		}
	}
}

// machineProblems says what keeps sessions from checking in, anywhere or in these folders and the current one.
func machineProblems(s *frame.Session, home background.Home, order *background.Order, folders ...string) (problems []string) {
	if _, err := os.Stat(order.Program); err != nil {
		problems = append(problems, fmt.Sprintf("The hooks run %s, which has gone. Run handoffwatch start again", order.Program))
	}
	installed, err := home.Settings()
	if err != nil {
		return append(problems, err.Error())
	}
	found := harness.Found(s.Getenv)
	for _, settings := range installed {
		h, err := harness.Named(settings.Harness)
		if err != nil {
			continue
		}
		found = slices.DeleteFunc(found, func(other *harness.Harness) bool { return other == h })
		problems = append(problems, h.Problem(settings.File, userHooks(home, order)))
		for _, folder := range append(folders, ".") {
			problems = append(problems, h.ProblemsIn(s.Project(folder))...)
		}
	}
	for _, h := range found {
		problems = append(problems, h.Title+" has no hooks yet. Run handoffwatch start again")
	}
	if len(installed)+len(found) == 0 {
		problems = append(problems, "Found none of Claude Code, Codex and Gemini CLI. Install one, and run handoffwatch start again")
	}
	slices.Sort(problems)
	return slices.DeleteFunc(slices.Compact(problems), func(problem string) bool { return problem == "" })
}

// addFromStore adds what needs the person, and each recipient whose latest message has not arrived.
func (t *status) addFromStore(ctx context.Context, s *frame.Session) error {
	var report history.Report
	var log history.Actions
	for tool, call := range map[string]struct {
		arguments string
		result    any
	}{"report": {`{}`, &report}, "actions": {`{"limit": 200}`, &log}} {
		reply, err := s.Call(ctx, tool, []byte(call.arguments))
		if err == nil {
			err = json.Unmarshal(reply, call.result)
		}
		if err != nil {
			return err
		}
	}
	t.NeedsPerson = report.NeedsPerson
	settled := map[string]bool{}
	for i := range log.Actions {
		a := &log.Actions[i]
		to := cmp.Or(a.To, "you")
		if a.Action == ladder.AskPerson {
			to = "you"
		}
		failed := a.DeliveryError != "" && a.Delivery != board.Delivered
		if way := a.Board + "\n" + to; !settled[way] && (failed || a.Delivery == board.Delivered) {
			settled[way] = true
			if failed {
				t.Problems = append(t.Problems, fmt.Sprintf("%s: the route to %s failed for a message of %s: %s",
					a.Board, to, screen.Moment(a.At), a.DeliveryError))
			}
		}
	}
	return nil
}

func (t *status) show(s *frame.Session) {
	out := s.Out
	switch {
	case t.Background:
		out.Say("The watcher runs in the background, as process %d. Its page:", t.PID)
	case t.Running:
		out.Say("An up runs, as process %d, and no background watcher. Its page:", t.PID)
	case t.elsewhere:
		out.Say("No watcher uses this data folder.")
	case t.started:
		out.Say("%s The next hook starts the watcher again, and so does handoffwatch start.", screen.Bad("Nothing is watching."))
	default:
		out.Say("%s To watch every project, run: handoffwatch start", screen.Bad("Nothing is watching."))
	}
	if t.Running {
		out.Line("  %s", t.URL)
		t.showProjects(s)
	}
	if len(t.NeedsPerson) > 0 {
		out.Heading("Needs you")
		view.NeedsPerson(out, t.NeedsPerson, s.Now())
	}
	showProblems(s, t.Problems)
}

func (t *status) showProjects(s *frame.Session) {
	if len(t.Projects) == 0 {
		s.Out.Say("No session has checked in yet.")
		return
	}
	var rows [][]any
	for _, p := range t.Projects {
		last := "under way"
		if !p.LastPass.IsZero() {
			last = screen.Relative(p.LastPass, s.Now())
		}
		rows = append(rows, []any{screen.Bold(p.Board), p.Folder, last})
	}
	s.Out.Blank()
	s.Out.Table([]screen.Column{{Name: "Board"}, {Name: "Folder"}, {Name: "Last pass"}}, rows)
	for _, p := range t.Projects {
		if p.PID != 0 {
			s.Out.Line("An up has %s, as process %d: %s", p.Board, p.PID, p.URL)
		}
	}
}

func showProblems(s *frame.Session, problems []string) {
	if len(problems) > 0 {
		s.Out.Heading("What is wrong")
	}
	for _, problem := range problems {
		s.Out.Item("%s", problem)
	}
}
