// Package replaying holds the command that shows a team what watch would have done in its past.
package replaying

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/replay"
	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// deliveryFlags change nothing where nothing is stored or sent. They are accepted, so that a line written for watch runs as it is.
var deliveryFlags = []string{
	"board", "dry-run", "brief", "webhooks", "person-webhook", "routes", "person-route", "offer-via", "max-quiet-minutes",
}

type flags struct {
	dir, rev string
	every    float64
}

// Command builds "replay".
func Command(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [FILE]",
		Short: "Show what watch would have done over a board's git history",
		Long: `Play each committed version of a board through the ladder, and show the steps
that watch would have taken. Nothing is stored or sent. With no FILE, it looks
for the board of the project. It takes every rule flag of watch.`,
		Example: `  handoffwatch replay .beads/issues.jsonl
  handoffwatch replay --default-holder crew --person-hours 08:00-22:00 --timezone Europe/Berlin`,
		Args: frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "watch", "tasks", "explain")
	for _, name := range deliveryFlags {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			flag.Hidden = true
		}
	}
	var given flags
	cmd.Flags().StringVar(&given.dir, "repo-dir", "", "A `DIR` in the repository, from which FILE is taken. By default the current one.")
	cmd.Flags().StringVar(&given.rev, "rev", "HEAD", "The `REV` whose history is played.")
	cmd.Flags().Float64Var(&given.every, "every-minutes", 30, "Call watch every `N` minutes.")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		options, err := given.options(s, arguments)
		if err != nil {
			return err
		}
		dir, file, err := given.locate(words)
		if err != nil {
			return err
		}
		history, err := replay.Open(cmd.Context(), dir, given.rev, file)
		if err != nil {
			return err
		}
		if history.Shallow {
			s.Warn("this clone is shallow, so its oldest versions are missing. Run: git fetch --unshallow")
		}
		if options.Policy.RequireVerification {
			s.Warn("the past passed no gate, so with %s every task that turned done counts as unverified", s.Origin("require-verification"))
		}
		var line progress
		if screen.IsTerminal(s.Err.Writer()) {
			line.out, options.Progress = s.Err.Writer(), line.show
		}
		result, err := replay.Run(cmd.Context(), history, options)
		line.clear()
		if err != nil {
			return err
		}
		return s.Print(result, func() { show(s.Out, history.Path, options, result) })
	}
	return cmd
}

func (f flags) options(s *frame.Session, arguments *frame.Arguments) (replay.Options, error) {
	if math.IsNaN(f.every) || f.every < 1 || f.every > task.MaxDuration.Minutes() {
		return replay.Options{}, fmt.Errorf("%s: must be from 1 minute to ten years", s.Origin("every-minutes"))
	}
	settings, reading, err := arguments.Rules()
	if err != nil {
		return replay.Options{}, err
	}
	return replay.Options{Policy: settings.Policy(), Reading: reading, Every: board.Minutes(f.every).Round(time.Second)}, nil
}

// locate returns the folder in which git runs, and the board's file.
func (f flags) locate(words []string) (dir, file string, err error) {
	dir = cmp.Or(f.dir, ".")
	if len(words) > 0 {
		if f.dir == "" && filepath.IsAbs(words[0]) {
			dir = filepath.Dir(words[0])
		}
		return dir, words[0], nil
	}
	file = boardfile.FileIn(dir)
	if file == "" {
		return "", "", errors.New(`found no board's file here. Name one that is in git, as in "handoffwatch replay .beads/issues.jsonl"`)
	}
	return dir, file, nil
}
