package watching

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/keeper"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

const (
	keepName = "keep"
	// maxLaunches is as many as watch takes.
	maxLaunches = 50
)

// launchFeature lets a watcher start agents: the sessions that it resumes, and the backups that --launch names.
func launchFeature(h *host, cmd *cobra.Command) feature {
	given := cmd.Flags().StringArray("launch", nil,
		"`AGENT=CMD`: under --keep-going, start this backup with the shell command CMD, which gets the handover on standard input")
	var starter watcher.Starter
	return feature{
		check: func() (err error) {
			if starter.Launch, err = readLaunches(*given); err != nil {
				return fmt.Errorf("%s: %w", h.s.Origin("launch"), err)
			}
			rules, _ := frame.Peek[board.Settings](h.arguments) // The call refuses a bad one.
			if len(starter.Launch) > 0 && (rules.KeepGoing == nil || !*rules.KeepGoing) {
				h.s.Warn("%s starts nothing without --keep-going.", h.s.Origin("launch"))
			}
			return nil
		},
		project: func(u *upRun) (err error) {
			u.watcher.Starter = starter
			if u.s.Program == "" {
				return nil
			}
			u.watcher.Starter.Keeper, u.watcher.Starter.Environ = []string{u.s.Program, keepName}, os.Environ()
			store, err := u.s.StoreFlags()
			if len(store) == 2 {
				u.watcher.Starter.Store = []string{frame.Variable(strings.TrimPrefix(store[0], "--")) + "=" + store[1]}
			}
			return err
		},
	}
}

func readLaunches(given []string) (map[string]string, error) {
	if len(given) > maxLaunches {
		return nil, fmt.Errorf("may name %d agents at most", maxLaunches)
	}
	lines, named := map[string]string{}, map[string]bool{}
	for _, launch := range given {
		agent, line, _ := strings.Cut(launch, "=")
		agent = strings.TrimSpace(agent)
		// Neither part is quoted in an error, since a command may hold a token.
		switch {
		case task.NameKey(agent) == "" || strings.TrimSpace(line) == "":
			return nil, errors.New("must be AGENT=CMD, such as codex='codex exec --sandbox workspace-write -'")
		case agent != task.Cut(text.Line(agent), task.MaxName):
			return nil, fmt.Errorf("an agent's name must be one line of at most %d characters", task.MaxName)
		case named[task.NameKey(agent)]:
			return nil, fmt.Errorf("names %s twice", agent)
		}
		lines[agent], named[task.NameKey(agent)] = line, true
	}
	return lines, nil
}

// revive carries out a pass's revives, and says on standard error what it has started.
func (u *upRun) revive(ctx context.Context, seen *watcher.View, result *watch.Result) {
	for _, started := range u.watcher.Revive(ctx, seen, result) {
		u.printing.Lock()
		if started.Agent != "" {
			u.s.Err.Say("Launched %s for %s. Its output is in:", started.Agent, screen.Bold(started.Task))
		} else {
			u.s.Err.Say("Resumed the session of %s. Its output is in:", screen.Bold(started.Task))
		}
		u.s.Err.Line("  %s", started.Log)
		if started.Attach != "" {
			u.s.Err.Say("To take it over:")
			u.s.Err.Line("  %s", started.Attach)
		}
		u.printing.Unlock()
	}
}

// KeepCommand is the process under which a watcher runs an agent.
func KeepCommand(s *frame.Session) *cobra.Command {
	return &cobra.Command{
		Use: keepName, Short: "Run an agent for a watcher, and cap its log", Hidden: true, Args: frame.Words(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := frame.UntilSignal(cmd.Context())
			defer stop()
			return keeper.Keep(ctx, s.In, cmd.OutOrStdout())
		},
	}
}
