package gating

import (
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"handoffwatch/core/gate/evidence"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func evidenceCommand(s *frame.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "evidence FILE or -",
		Short: "Ask whether an artifact may cross a boundary now",
		Long: "Check an artifact against its evidence. The input is the JSON arguments of check_evidence, read strictly.\n" +
			"Exits 0 on a draft, 1 on a hold or an escalation, and 2 on an error. It never authorises an outside action.",
		Example: `  handoffwatch evidence booking.json`,
		Args:    frame.Words(0, 1),
		RunE: func(cmd *cobra.Command, words []string) error {
			// It has no flags: merging them into the input could hide what strict reading must see.
			body, err := s.ReadArguments(gates.EvidenceTool, words)
			if err != nil {
				return err
			}
			if body, err = withBoard(cmd.Context(), s, body); err != nil {
				return err
			}
			exact, err := s.Call(cmd.Context(), gates.EvidenceTool, body)
			if err != nil {
				return err
			}
			var result gates.EvidenceResult
			if err := json.Unmarshal(exact, &result); err != nil {
				return err
			}
			err = s.Print(exact, func() { showEvidence(s, result) })
			if err != nil || result.Decision == evidence.Draft {
				return err
			}
			return frame.Findings
		},
	}
}

func showEvidence(s *frame.Session, result gates.EvidenceResult) {
	decision, receipt := screen.Bad("Hold"), result.Receipt.ID+", "+screen.Moment(result.Receipt.At)
	switch result.Decision {
	case evidence.Draft:
		decision = screen.Good("Draft")
	case evidence.Escalate:
		decision = screen.Caution("Escalate")
	case evidence.Hold:
	}
	if result.Replayed {
		receipt += " (the first)"
	}
	s.Out.Say("%s: %s", decision, result.Reason)
	for _, finding := range result.Findings {
		if finding.Fact != "" {
			s.Out.Item("%s: %s", screen.Bold(finding.Fact), finding.Message)
		} else {
			s.Out.Item("%s", finding.Message)
		}
	}
	s.Out.Blank()
	s.Out.Fields(
		screen.Field{Label: "SHA-256", Value: result.ArtifactSHA256},
		screen.Field{Label: "Receipt", Value: receipt},
		screen.Field{Label: "Owner", Value: result.Receipt.Owner},
		screen.Field{Label: "Must refuse", Value: result.Receipt.MustRefuse},
	)
	s.Out.Blank()
	s.Out.Say("No outside action is authorised. A person must review it.")
}
