package gating

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/text"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func readyCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ready [FILE or -]",
		Short: "Check that a request is ready to hand to an agent",
		Long:  "Read a request in Markdown, and say whether it is ready, needs answers, needs a split, or needs a person.",
		Example: `  handoffwatch ready request.md
  gh issue view 7 --json body --jq .body | handoffwatch ready --check`,
		Args: frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "check_ready", "request_text")
	check := cmd.Flags().Bool("check", false, "Exit 1 unless the request is ready")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		name, given := s.Input(words)
		if !given {
			return errors.New("name the request's file, or pipe it in")
		}
		if err := setRequestText(s, arguments, name); err != nil {
			return err
		}
		verdict, err := frame.Show(cmd.Context(), arguments, func(verdict *gates.Readiness) { showReadiness(s, verdict) })
		if err == nil && *check && verdict.Route != readiness.Ready {
			return frame.Findings
		}
		return err
	}
	return cmd
}

func setRequestText(s *frame.Session, arguments *frame.Arguments, name string) error {
	data, err := s.ReadInput(name)
	if err != nil {
		return err
	}
	data, err = text.Decode(data)
	if err != nil {
		return fmt.Errorf("%s %w", frame.InputName(name), err)
	}
	if strings.TrimSpace(string(data)) == "" {
		return fmt.Errorf("%s is empty", frame.InputName(name))
	}
	arguments.SetFrom(frame.InputName(name), "request_text", string(data))
	return nil
}

func showReadiness(s *frame.Session, verdict *gates.Readiness) {
	switch verdict.Route {
	case readiness.Ready:
		s.Out.Say("%s it can be handed over.", screen.Good("Ready:"))
	case readiness.Ask:
		s.Out.Say("%s get these answered before the work starts.", screen.Caution("Ask:"))
	case readiness.NeedsSplit:
		s.Out.Say("%s this is more than one handoff. Divide it, and check each part.", screen.Caution("Needs a split:"))
	case readiness.Escalate:
		s.Out.Say("%s it is risky and not well defined, so a person decides.", screen.Bad("Escalate:"))
	}
	for _, question := range verdict.Questions {
		s.Out.Item("%s", question)
	}
	s.Out.Blank()
	s.Out.Say("Clarity %s, granularity %s, verifiability %s, risk %s, shape %s.",
		verdict.Clarity, verdict.Granularity, verdict.Verifiability, verdict.Risk, verdict.Shape)
	var rows [][]any
	for _, signal := range verdict.Signals {
		words := `"` + strings.Join(append([]string{signal.Quote}, signal.Also...), `", "`) + `"`
		rows = append(rows, []any{signal.Factor, signal.Level, signal.Rule, words})
	}
	if len(rows) > 0 {
		s.Out.Blank()
		s.Out.Table([]screen.Column{{Name: "Factor"}, {Name: "Level"}, {Name: "Rule"}, {Name: "Words", Min: 20, Max: 70}}, rows)
	}
	showIgnored(s, verdict.Warned)
}
