package gating

import (
	"cmp"

	"github.com/spf13/cobra"

	"handoffwatch/core/machine/ledger"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func auditCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the repository's stamps and evidence, with no service",
		Long: "Check that the stamp files are in order and were only appended to, and that each evidence manifest\n" +
			"matches its receipt and the commits in git. Exits 0 if all is well, 1 on findings, and 2 on an error.",
		Example: `  handoffwatch audit --since origin/main`,
		Args:    frame.Words(0, 0),
	}
	since := cmd.Flags().String("since", "", "The `commit` whose stamps must all still be there; by default, HEAD")
	openRepo := repoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		repo, err := openRepo(cmd.Context())
		if err != nil {
			return err
		}
		// A new repository has no HEAD, and so no stamps to lose.
		commit, err := repo.Resolve(cmd.Context(), cmp.Or(*since, "HEAD"))
		if err != nil && *since != "" {
			return err
		}
		report, err := ledger.Audit(cmd.Context(), repo, commit)
		if err != nil {
			return err
		}
		err = s.Print(report, func() { showAudit(s, report) })
		if err != nil || len(report.Findings) == 0 {
			return err
		}
		return frame.Findings
	}
	return cmd
}

func showAudit(s *frame.Session, report ledger.Report) {
	verdict := screen.Good("No findings")
	if len(report.Findings) > 0 {
		verdict = screen.Bad(screen.Count(len(report.Findings), "finding"))
	}
	s.Out.Say("%s in %s and %s.", verdict, screen.Count(report.StampFiles, "stamp file"), screen.Count(report.Manifests, "manifest"))
	for _, finding := range report.Findings {
		s.Out.Item("%s in %s: %s", screen.Bold(finding.Reason), finding.File, finding.Message)
	}
	if len(report.Notes) > 0 {
		s.Out.Heading("Not checked")
	}
	for _, note := range report.Notes {
		s.Out.Item("%s: %s", note.File, note.Message)
	}
}
