package gating

import (
	"fmt"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/stages"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func stampCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stamp STAGE --iteration ID --run-id ID",
		Short: "Add a stage to the branch's audit trail",
		Long: "Stamp a stage (scope, spec, align, build, validate or close), and append it to the iteration's file\n" +
			"in the repository, to be committed. A stamp out of order exits 2.",
		Example:   `  handoffwatch stamp build --iteration T-42 --run-id run-7`,
		Args:      frame.Words(0, 1),
		ValidArgs: stages.Names(),
	}
	arguments := s.Arguments(cmd, gates.StampTool, "branch")
	branch := cmd.Flags().String("branch", "", "The branch; by default, the one that is checked out")
	openRepo := repoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := arguments.SetWords(words, "stage"); err != nil {
			return err
		}
		repo, err := openRepo(cmd.Context())
		if err != nil {
			return err
		}
		if *branch == "" {
			if *branch, err = repo.Branch(cmd.Context()); err != nil {
				return fmt.Errorf("%w; name one with --branch", err)
			}
		}
		arguments.SetFrom(s.Origin("branch"), "branch", *branch)
		result, exact, err := frame.Ask[gates.StampResult](cmd.Context(), arguments)
		if err != nil {
			return err
		}
		if len(result.Trail) == 0 {
			return fmt.Errorf("the reply to %s has no trail", gates.StampTool)
		}
		iteration := result.Trail[len(result.Trail)-1].Iteration
		file, err := ledger.AppendStamps(repo, result.Branch, iteration, result.Trail)
		if err != nil {
			return fmt.Errorf("the stamp is recorded, but its line could not be written; mend this and stamp it again: %w", err)
		}
		return s.Print(exact, func() { showTrail(s, result, file) })
	}
	return cmd
}

func showTrail(s *frame.Session, result *gates.StampResult, file string) {
	last, verb := result.Trail[len(result.Trail)-1], "Stamped"
	if result.Repeated {
		verb = "Already stamped"
	}
	s.Out.Say("%s %s for %s on %s.", verb, screen.Bold(string(last.Stage)), last.Iteration, result.Branch)
	var rows [][]any
	for _, stamp := range result.Trail {
		if stamp.Iteration == last.Iteration {
			rows = append(rows, []any{string(stamp.Stage), stamp.RunID, screen.Moment(stamp.At)})
		}
	}
	s.Out.Blank()
	s.Out.Table([]screen.Column{{Name: "Stage"}, {Name: "Run", Min: 10}, {Name: "At"}}, rows)
	s.Out.Blank()
	s.Out.Line("Commit the trail: %s", file)
}
