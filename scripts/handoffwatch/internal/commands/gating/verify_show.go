package gating

import (
	"fmt"
	"slices"

	"handoffwatch/core/gate/testresults"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/verifier"
	"handoffwatch/core/recheck"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func describeRun(run recheck.Run) string {
	suffixes := map[recheck.Role]string{recheck.OldTests: " with the old tests", recheck.Rerun: " again"}
	return fmt.Sprintf("%s on %.12s%s", run.Suite, run.Commit, suffixes[run.Role])
}

func showOutcome(s *frame.Session, repo gitrepo.Repo, outcome verifier.Outcome) {
	showFindings(s.Out, outcome)
	if outcome.NeedsReview {
		s.Out.Say(`If the change is honest, a person can pass it: run this again with --accept "why".`)
	}
	if outcome.NeedsReview && slices.Contains(outcome.Reasons(), string(verify.StillFailing)) {
		s.Out.Say("Cases that no task is to mend belong in the known_failures of %s.", recheck.ConfigFile)
	}
	if len(outcome.Review) > 0 {
		s.Out.Heading("Read these commits, which change a gate")
	}
	for _, id := range outcome.Review {
		s.Out.Item("%.12s", id)
	}
	var rows [][]any
	failing := 0
	for _, suite := range outcome.Suites {
		count := func(outcome verify.Outcome) int { return testresults.Count(suite.Results, outcome) }
		rows = append(rows, []any{suite.Name, count(verify.Pass), count(verify.Fail), count(verify.Skip)})
		failing += count(verify.Fail)
	}
	s.Out.Blank()
	s.Out.Table([]screen.Column{
		{Name: "Suite", Min: 10}, {Name: "Pass", Right: true}, {Name: "Fail", Right: true}, {Name: "Skip", Right: true},
	}, rows)
	if outcome.Verdict == verify.Verified && failing > 0 && len(outcome.Work.MustPass)+len(outcome.Receipt.Contract.MustPass) == 0 {
		s.Out.Say("What failed before the work may still fail. To require a fix, name its cases with --must-pass.")
	}
	showLogs(s.Out, repo, outcome)
	s.Out.Blank()
	s.Out.Line("Commit the evidence: %s", outcome.File)
}

func showFindings(out *screen.Screen, outcome verifier.Outcome) {
	const shown = 20
	label := screen.Bad("Refused")
	switch {
	case outcome.NeedsReview:
		label = screen.Caution("Needs review")
	case outcome.Verdict == verify.Verified:
		label = screen.Good("Verified")
	}
	out.Say("%s: %s, %s.", label, outcome.Work.TaskID, screen.Count(len(outcome.Work.Commits), "commit"))
	if outcome.Receipt.Accepted != "" {
		out.Say("These findings were accepted: %s", outcome.Receipt.Accepted)
	}
	counts, more := map[verify.Reason]int{}, outcome.Omitted
	for _, finding := range outcome.Findings {
		counts[finding.Reason]++
		if counts[finding.Reason] > shown {
			more++
		} else {
			out.Item("%s", finding.String())
		}
	}
	if more > 0 {
		out.Item("and %d more", more)
	}
}

// showLogs points to the output of each run of the new code that failed or found no case.
func showLogs(out *screen.Screen, repo gitrepo.Repo, outcome verifier.Outcome) {
	for _, run := range outcome.Runs {
		if run.Trouble != "" {
			out.Say("%s: %s.", describeRun(run), run.Trouble)
		}
		if (run.Role == recheck.Results || run.Role == recheck.OldTests) && run.Failed() {
			out.Line("Output of %s: %s", describeRun(run), recheck.LogPath(repo, run))
		}
	}
}
