package gating

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/contract"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func contractCommand(s *frame.Session) *cobra.Command {
	return frame.Group("contract", "Save, find and export what was agreed for a request",
		contractSaveCommand(s), contractFindCommand(s), contractExportCommand(s))
}

func contractSaveCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "save [FILE or -]",
		Short:   "Save a contract, which then never changes",
		Long:    "Save a contract from a JSON object of the arguments of save_contract.",
		Example: "  handoffwatch contract save contract.json --request request.md",
		Args:    frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "save_contract", "source", "request_text", "readiness", "handoff", "handoffs")
	request := cmd.Flags().String("request", "", "Read request_text from this Markdown `FILE`")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		name, given := s.Input(words)
		if !given {
			return errors.New("name the contract's file, or pipe it in")
		}
		members, err := readMembers(s, name)
		if err != nil {
			return err
		}
		if err := setMembers(s, arguments, name, members); err != nil {
			return err
		}
		if *request != "" {
			if members["request_text"] != nil {
				return fmt.Errorf("request_text is given twice: in %s and as %s", frame.InputName(name), s.Origin("request"))
			}
			if err := setRequestText(s, arguments, *request); err != nil {
				return err
			}
		}
		if err := setLeafBoards(cmd.Context(), s, arguments, members); err != nil {
			return err
		}
		show := func(saved *gates.Saved) {
			s.Out.Say("%s %s.", screen.Good("Saved contract"), saved.RequestID)
			s.Out.Fields(screen.Field{Label: "Leaves", Value: strings.Join(saved.LeafOrder, ", ")},
				screen.Field{Label: "SHA-256", Value: saved.SHA256})
			showIgnored(s, saved.Warned)
		}
		if _, err = frame.Show(cmd.Context(), arguments, show); !fault.Is(err, fault.Conflict) {
			return err
		}
		// The same file may have been saved as it is, before its project had a board. Saving it again must succeed.
		for _, leaves := range []string{"handoff", "handoffs"} {
			if members[leaves] != nil {
				arguments.Set(leaves, members[leaves])
			}
		}
		_, err = frame.Show(cmd.Context(), arguments, show)
		return err
	}
	return cmd
}

func contractFindCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "find",
		Short:   "List an issue's contracts, newest first",
		Example: "  handoffwatch contract find --repo acme/app --issue-number 7",
		Args:    frame.Words(0, 0),
	}
	arguments := s.Arguments(cmd, "find_contract")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := frame.Show(cmd.Context(), arguments, func(found *gates.Found) {
			if len(found.Contracts) == 0 {
				s.Out.Say("%s", noContract(found))
			}
			for i, sealed := range found.Contracts {
				if i > 0 {
					s.Out.Blank()
				}
				showContract(s, sealed)
			}
			if found.Omitted > 0 {
				s.Out.Blank()
				s.Out.Say("%s did not fit. Use --skip to reach them.", screen.Count(found.Omitted, "older contract"))
			}
		})
		return err
	}
	return cmd
}

func noContract(found *gates.Found) string {
	return strings.TrimSpace("No contract matches. " + found.Note)
}

func showContract(s *frame.Session, sealed contract.Sealed) {
	s.Out.Fields(
		screen.Field{Label: "Contract", Value: screen.Bold(sealed.RequestID)},
		screen.Field{Label: "Saved", Value: screen.Moment(sealed.SavedAt)},
		screen.Field{Label: "SHA-256", Value: sealed.SHA256})
	for _, leaf := range sealed.Leaves() {
		line := leaf.ID + ": " + leaf.Title
		if len(leaf.DependsOn) > 0 {
			line += ", after " + strings.Join(leaf.DependsOn, " and ")
		}
		if leaf.TaskID != "" {
			line += " (task " + leaf.TaskID + " on " + leaf.Board + ")"
		}
		s.Out.Say("  %d. %s", leaf.Order, line)
		s.Out.Text("     ", leaf.DoneCriteria)
	}
}
