package gating

import (
	"errors"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/contract"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// Exported is what contract export prints under --json.
type Exported struct {
	RequestID string   `json:"request_id"`
	SHA256    string   `json:"sha256"`
	Folder    string   `json:"folder"`
	Files     []string `json:"files"`
}

func contractExportCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write an issue's newest contract as Markdown",
		Long: "Write the request, a file for each leaf and one for its done criteria, and last " + contract.Marker + ".\n" +
			"No file is overwritten. Exporting the same contract again succeeds.",
		Example: "  handoffwatch contract export handoffs/7 --repo acme/app --issue-number 7",
		Args:    frame.Words(1, 1),
	}
	arguments := s.Arguments(cmd, "find_contract")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		found, _, err := frame.Ask[gates.Found](cmd.Context(), arguments)
		if err != nil {
			return err
		}
		if len(found.Contracts) == 0 {
			return errors.New(noContract(found))
		}
		sealed := found.Contracts[0]
		// The files quote this digest, so check that the reply still matches it.
		if err := sealed.Verify(); err != nil {
			return err
		}
		files := sealed.Files()
		if err := ledger.Export(words[0], files); err != nil {
			return err
		}
		result := Exported{RequestID: sealed.RequestID, SHA256: sealed.SHA256, Folder: words[0]}
		for _, file := range files {
			result.Files = append(result.Files, file.Name)
		}
		return s.Print(result, func() {
			s.Out.Say("Exported contract %s to %s:", result.RequestID, result.Folder)
			for _, name := range result.Files {
				s.Out.Line("  %s", name)
			}
		})
	}
	return cmd
}
