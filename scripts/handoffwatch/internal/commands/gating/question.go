package gating

import (
	"github.com/spf13/cobra"

	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func questionCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "question [QUESTION]",
		Short: "Find who rules on a question",
		Example: `  handoffwatch question "Keep the old flag?" --class intent --options keep --options remove \
    --recommendation keep --evidence "Two scripts use it" --settled-by docs/compat.md`,
		Args: frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "route_question")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := arguments.SetWords(words, "question"); err != nil {
			return err
		}
		_, err := frame.Show(cmd.Context(), arguments, func(routed *gates.Routed) {
			s.Out.Say("To %s. %s", screen.Bold(string(routed.To)), routed.Message)
		})
		return err
	}
	return cmd
}
