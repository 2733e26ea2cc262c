package watching

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/answers"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/watch"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
	"handoffwatch/scripts/handoffwatch/internal/view"
)

// front makes cmd call the tool of its name and show the result. The words after
// its name give the arguments in positional, each of which also has a flag.
func front[Result any](s *frame.Session, cmd *cobra.Command, show func(*Result), positional ...string) *cobra.Command {
	arguments := s.Arguments(cmd, strings.ReplaceAll(cmd.Name(), "-", "_"))
	cmd.Args, cmd.ValidArgsFunction = frame.Words(0, len(positional)), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := arguments.SetWords(words, positional...); err != nil {
			return err
		}
		if err := findBoard(s, cmd, arguments); err != nil {
			return err
		}
		_, err := frame.Show(cmd.Context(), arguments, show)
		return err
	}
	return cmd
}

// findBoard gives a command about a task or an agent its board, if it names none.
func findBoard(s *frame.Session, cmd *cobra.Command, arguments *frame.Arguments) error {
	given, err := frame.Peek[struct {
		board.Only
		TaskID string `json:"task_id" arg:"id"`
	}](arguments)
	if err != nil || given.Board != "" {
		return nil //nolint:nilerr // The tool names every mistake at once.
	}
	var name string
	switch id := given.TaskID; {
	case cmd.Name() == "check-in":
		name, err = s.Boards().OfAgent(cmd.Context(), s.Project("."))
	case cmd.Name() == "answer" && id != "":
		name, err = s.Boards().OfQuestion(cmd.Context(), s.Project("."), id)
	case cmd.Name() == "snooze" && id != "":
		name, err = s.Boards().OfTask(cmd.Context(), s.Project("."), id)
	}
	if name != "" {
		arguments.Set("board", name)
	}
	return err
}

func actionsCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "actions [BOARD]", Short: "List the steps taken, newest first, and whether they arrived"}
	return front(s, cmd, func(result *history.Actions) { view.Actions(s.Out, result) }, "board")
}

func reportCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "report", Short: "Sum up the last seven days, or --days N"}
	return front(s, cmd, func(result *history.Report) { view.Report(s.Out, result) })
}

func boardsCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "boards [BOARD]", Short: "Show each board's findings, agents and schedule"}
	return front(s, cmd, func(result *history.BoardList) { view.Boards(s.Out, result, s.Now()) }, "board")
}

func snoozeCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snooze TASK_ID MINUTES",
		Short: "Leave one task alone for a while",
		Example: `  handoffwatch snooze T-1 90 --board team-ops
  handoffwatch snooze T-1 0    # cancels it`,
	}
	return front(s, cmd, func(result *watch.Snoozed) {
		if result.Until == nil {
			s.Out.Say("The snooze is cancelled.")
		} else {
			s.Out.Say("Snoozed until %s, %s.", screen.Moment(*result.Until), screen.Relative(*result.Until, s.Now()))
		}
		view.Warnings(s.Out, result.Warnings)
	}, "task_id", "minutes")
}

func answerCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer TASK_ID CHOICE",
		Short: "Answer a question: mine, give, nudge, resume, snooze, ignore or undo",
		Example: `  handoffwatch answer T-1 mine
  handoffwatch answer T-1 give --to cy
  handoffwatch answer T-1 nudge --note "Use the staging database."`,
	}
	return front(s, cmd, func(result *answers.Result) { view.Answer(s.Out, result) }, "task_id", "choice")
}

func checkInCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check-in [AGENT [STATE]]",
		Short: "Say what an agent is doing, and list its messages",
		Example: `  handoffwatch check-in ada --board shop
  handoffwatch check-in ada needs_person --note "May I push?"`,
	}
	return front(s, cmd, func(result *agents.Result) { view.CheckIn(s.Out, result) }, "agent", "state")
}

func scheduleCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule [BOARD] --every-minutes N",
		Short: "Keep watching a board when nobody calls",
		Long: `Keep watching a board when nobody calls, from a source or from its last list.
This replaces the board's schedule, and its flags become the defaults of watch
on that board. On this machine, serve or sweep does the sweeping.`,
		Example: `  handoffwatch schedule ops --every-minutes 5 --person-webhook "$SLACK_URL" \
    --source https://example.com/tasks --source-header "Authorization: Bearer $T"
  handoffwatch schedule ops --every-minutes 5 \
    --source-mcp-url https://example.com/mcp --source-tool list_todos
  handoffwatch schedule ops --every-minutes 0    # removes it`,
	}
	return front(s, cmd, func(result *sweep.Saved) {
		view.Schedule(s.Out, result, s.Now())
		if result.EveryMinutes > 0 && !s.Remote() && s.Table() == "" {
			s.Out.Blank()
			s.Out.Say("Sweeps happen while handoffwatch serve runs, or each time cron runs handoffwatch sweep.")
		}
	}, "board")
}

func forgetCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "forget BOARD", Short: "Remove a board's ladders, schedule and pending deliveries"}
	return front(s, cmd, func(*watch.Forgotten) {
		name := cmp.Or(cmd.Flags().Arg(0), cmd.Flag("board").Value.String())
		s.Out.Say("Board %s is forgotten. Its log stays.", strings.ToLower(strings.TrimSpace(name)))
	}, "board")
}
