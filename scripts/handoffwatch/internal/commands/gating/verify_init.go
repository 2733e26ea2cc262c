package gating

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/recheck"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func verifyInitCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a " + recheck.ConfigFile + " for a Go, Python, Node or Rust repository",
		Long:  "Write the suites and the globs of the tests, from the files of the repository. Nothing is run or overwritten.",
		Args:  frame.Words(0, 0),
	}
	openRepo := repoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		repo, err := openRepo(cmd.Context())
		if err != nil {
			return err
		}
		config, err := recheck.Detect(cmd.Context(), repo)
		if err != nil {
			return err
		}
		content, err := json.Marshal(config, jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		err = ledger.CreateFile(filepath.Join(repo.Root, recheck.ConfigFile), string(content)+"\n")
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and was left as it is: edit it, or remove it to start again", recheck.ConfigFile)
		} else if err != nil {
			return err
		}
		return s.Print(config, func() {
			s.Out.Say("%s %s, with %s:", screen.Good("Wrote"), recheck.ConfigFile, screen.Count(len(config.Suites), "suite"))
			for _, suite := range config.Suites {
				s.Out.Line("  %s (%s): %s", suite.Name, suite.Format, suite.Run)
			}
			s.Out.Say("Check that test_globs covers your tests' helpers and data. Then commit it, before the work that it judges.")
		})
	}
	return cmd
}
