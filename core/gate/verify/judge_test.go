package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/gate/verify"
)

func judge(t *testing.T, work verify.Work) verify.Judgment {
	t.Helper()
	if work.Commits == nil {
		work.Commits = []verify.Commit{{SHA: "1", Paths: []string{"a.go"}}}
	}
	judgment, err := verify.Judge(work)
	if err != nil {
		t.Fatal(err)
	}
	if (judgment.Verdict == verify.Verified) != (len(judgment.Findings) == 0) {
		t.Fatalf("the verdict does not follow the findings: %+v", judgment)
	}
	return judgment
}

func TestTheShapeOfACommit(t *testing.T) {
	for _, c := range []struct {
		paths, exemptions, want string
		review                  bool
	}{
		{"src/a.go", "", "", false},
		{"gates/a gates/b README.md ./NOTES.md docs/a/b.txt", "", "", true},
		{"gates/a src/a.go", "", "gate_with_code", true},
		{"gates/a src/README.md", "", "gate_with_code", true},
		{"gates/a docs2/a", "", "gate_with_code", true},
		{"./gates/a src/a.go", "", "gate_with_code", true},
		{"src/../gates//a src/a.go", "", "gate_with_code", true},
		{"gates/a docs/../src/a.go", "", "gate_with_code", true},
		{"gates/a gates/../src/a.go", "", "gate_with_code", true},
		{"./src/deep/a.go", "lib/* src/*", "self_exemption", false},
		{"gates/exempt", "src/*", "", true},
		{"gates/exempt src/a.go", "*.go", "gate_with_code self_exemption", true},
	} {
		got := judge(t, verify.Work{GateGlobs: []string{"gates/*"}, MetaPrefixes: []string{"./docs/"}, Commits: []verify.Commit{
			{SHA: "other", Paths: []string{"src/other.go", "lib/a.go"}},
			{SHA: "this", Paths: strings.Fields(c.paths), NewExemptions: strings.Fields(c.exemptions)},
		}})
		if strings.Join(got.Reasons(), " ") != c.want || slices.Equal(got.Review, []string{"this"}) != c.review {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestEveryChangeOfOutcome(t *testing.T) {
	worse := []string{"pass>fail", "pass>skip", "pass>", "skip>fail", ">fail"}
	outcomes := []verify.Outcome{verify.Pass, verify.Fail, verify.Skip, ""}
	for _, before := range outcomes {
		for _, after := range outcomes {
			suite := verify.Suite{Name: "not required", Results: verify.Cases{}, Baseline: verify.Cases{}}
			if before != "" {
				suite.Baseline["t"] = before
			}
			if after != "" {
				suite.Results["t"] = after
			}
			change, got := string(before+">"+after), judge(t, verify.Work{Suites: []verify.Suite{suite}})
			if slices.Equal(got.Reasons(), []string{"new_failure"}) != slices.Contains(worse, change) {
				t.Errorf("%s: got %+v", change, got)
			}
		}
	}
}

func TestARequiredSuiteNeedsResults(t *testing.T) {
	got := judge(t, verify.Work{RequiredSuites: []string{"absent", "empty", "ran"},
		Suites: []verify.Suite{{Name: "empty"}, {Name: "ran", Results: verify.Cases{"t": verify.Pass}}}})
	if len(got.Findings) != 2 || got.Findings[0].Suite != "absent" || got.Findings[1].Suite != "empty" ||
		!slices.Equal(got.Reasons(), []string{"missing_suite"}) {
		t.Errorf("got %+v", got)
	}
}

func TestAFloodOfFindingsIsCounted(t *testing.T) {
	cases := verify.Cases{}
	for i := range 2000 {
		cases[fmt.Sprint(i)] = verify.Fail
	}
	got := judge(t, verify.Work{RequiredSuites: []string{"absent"}, Suites: []verify.Suite{{Results: cases}}})
	if len(got.Findings) != 1+verify.MaxFindings || got.Omitted != 2000-verify.MaxFindings {
		t.Errorf("%d findings, and %d omitted", len(got.Findings), got.Omitted)
	}
}

func TestTooMuchMatchingIsAnErrorAndNoPass(t *testing.T) {
	work := verify.Work{GateGlobs: slices.Repeat([]string{"b" + strings.Repeat("*?", 400)}, 100), Commits: []verify.Commit{{}}}
	for i := range 100 {
		work.Commits[0].Paths = append(work.Commits[0].Paths, fmt.Sprint(i, strings.Repeat("b", 4000)))
	}
	if _, err := verify.Judge(work); !fault.Is(err, fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestReadNamesEveryBadField(t *testing.T) {
	a, err := args.Parse([]byte(`{"gate_globs":["ok","[a"],"meta_prefixes":[""],"required_suites":[" "],
		"commits":[{"paths":["a/../../b","/etc/a"],"new_exemptions":["{"]}],
		"suites":[{"name":"u","log_sha256":"xyz","results":{"t":"ok"}},{"name":"u"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	_, check := args.Decode[verify.Work](a, args.Options{})
	var paths []string
	for _, field := range fault.From(check.Err()).Fields {
		paths = append(paths, field.Path)
	}
	want := "task_id commits[0].sha commits[0].paths[0] commits[0].paths[1] commits[0].new_exemptions[0] suites[0].log_sha256 " +
		"suites[0].results.t suites[1].log_sha256 gate_globs[1] meta_prefixes[0] required_suites[0] suites[1].name"
	if got := strings.Join(paths, " "); got != want {
		t.Errorf("got %s", got)
	}
}

// suiteOf makes a suite from cases written "name:baseline/results/old_tests/rerun", with p, f, s or nothing for each.
func suiteOf(cases string) verify.Suite {
	suite := verify.Suite{Name: "u", Baseline: verify.Cases{}, Results: verify.Cases{}, OldTests: verify.Cases{}, Rerun: verify.Cases{}}
	runs := []verify.Cases{suite.Baseline, suite.Results, suite.OldTests, suite.Rerun}
	for entry := range strings.SplitSeq(cases, ", ") {
		name, letters, _ := strings.Cut(entry, ":")
		for i, letter := range strings.Split(letters, "/") {
			if letter != "" {
				runs[i][name] = map[string]verify.Outcome{"p": verify.Pass, "f": verify.Fail, "s": verify.Skip}[letter]
			}
		}
	}
	return suite
}

// summary lists the findings' reasons, with a ? after each that is reviewable.
func summary(judgment verify.Judgment) string {
	var words []string
	for _, finding := range judgment.Findings {
		words = append(words, string(finding.Reason)+map[bool]string{true: "?"}[finding.Reviewable])
	}
	return strings.Join(words, " ")
}

func TestTheOldTestsAndTheCriteriaJudge(t *testing.T) {
	for _, c := range []struct{ cases, mustPass, want string }{
		{"t:f/p/p, new:/p/", "*", ""},
		{"t:f/f/f", "", ""},
		{"t:f/p/f", "", "test_weakened?"},
		{"t:f/p/s", "", "test_weakened?"},
		{"t:p/p/, p (build failed)://f", "", "test_weakened?"},
		{"t:f/", "", "failing_test_removed?"},
		{"t:f/s", "", "failing_test_removed?"},
		{"t://f, p (build failed):f/", "", "failing_test_removed?"},
		{"t:/p, p (build failed):f/", "*", ""},
		{"p (build failed):f/f", "", "new_failure"},
		{"t:p/f//p", "", "new_failure?"},
		{"t:p/f//f", "", "new_failure"},
		{"t:p//p, new:/p", "", "new_failure?"},
		{"t:p//p", "", "new_failure"},
		{"t:p//f", "", "new_failure?"},
		{"t:p/s, new:/p", "", "new_failure"},
		{"t:f/f", "t", "criteria_unmet"},
		{"t:s/s", "t", "criteria_unmet"},
		{"t:p/p", "other", "criteria_unmet"},
		{"t:f/p/f", "t", "criteria_unmet test_weakened?"},
		{"t:p/f//p", "t", "criteria_unmet new_failure?"},
		{"t:f/, t2:/p", "t*", "criteria_unmet failing_test_removed?"},
		{"t:p//p, t2:/p", "t*", "new_failure?"},
		{"t:p//p, new:/p", "t", "criteria_unmet new_failure?"},
		{"GET /a//b/:p/p", "GET?/a//b/", ""},
	} {
		work := verify.Work{Commits: []verify.Commit{{Paths: []string{"a"}}}, Suites: []verify.Suite{suiteOf(c.cases + ", calm:p/p/p")}}
		work.MustPass = strings.Fields(c.mustPass)
		got := judge(t, work)
		blocked := slices.ContainsFunc(got.Findings, func(f verify.Finding) bool { return !f.Reviewable })
		if summary(got) != c.want || got.NeedsReview != (c.want != "" && !blocked) {
			t.Errorf("%+v: got %+v", c, got)
		}
		folded, err := verify.Fold(work, work.Criteria)
		if err != nil || summary(judge(t, folded)) != c.want {
			t.Errorf("%+v: folding changed the findings (%v)", c, err)
		}
		work.Accepted = "why"
		if got, err := verify.Judge(work); err != nil || (got.Verdict == verify.Refused) != blocked || got.NeedsReview {
			t.Errorf("%+v: accepted as %+v (%v)", c, got, err)
		}
	}
}

func TestFormat3AsksWhyACaseFails(t *testing.T) {
	for _, c := range []struct{ cases, known, want string }{
		{"t:f/f", "", "still_failing?"},
		{"t:f/f, u:f/f", "t", "still_failing?"},
		{"t:f/f", "t", ""},
		{"t:f/f, u:f/p", "", ""},
		{"t:f/f, new:/p", "", ""},
		{"t:f/f, u:s/p", "", ""},
		{"t:f/f, new:/s", "", "still_failing?"},
		{"t:f/f, flaky:f/p", "flaky", "still_failing?"},
		{"t:f/f, u:f/", "", "failing_test_removed? still_failing?"},
		{"t:f/f, u:p/f", "", "new_failure"},
		{"t:p/s/f", "", "new_failure?"},
		{"a/p.T:f/f, a/p.T/net:f/f", "*/net", ""},
		{"a/p.T:f/f, a/p.T/net:f/f, a/p.T/disk:f/f", "*/net", "still_failing?"},
		{"a/p.T:f/f, a/p.T/net:p/p", "*/net", "still_failing?"},

		// What the work broke is refused, known or not.
		{"t:p/f//f", "t", "new_failure"},
		{"new:/f", "", "new_failure"},
		{"t:f/p, new:/f", "", "new_failure"},
		{"t:f/f, new:/f", "t", "new_failure"},
		{"t:f/f, p (build failed):/f", "p*", "new_failure"},
		{"t:f/f, p (build failed):/f", "", "new_failure"},
		{"t:f/f, (timed out):/f", "", "new_failure"},

		// What it may not have broken is for a person.
		{"t:p//p", "", "new_failure?"},
		{"t:p/", "", "new_failure?"},
		{"t:p/s/p", "", "new_failure?"},
		{"t:f/, moved:/f", "", "new_failure? failing_test_removed?"},
		{"t:f/f, new:/f, u:/p", "", "new_failure?"},
		{"t:f/f, t2:/f", "t*", ""},
		{"p (build failed):f/, p.T:/f", "", "new_failure?"},
		{"p (build failed):f/f, new:/p", "", "new_failure?"},
		{"p (build failed):f/, moved (build failed):/f", "", "new_failure?"},
		{"p (build failed):f/f", "p*", ""},
		{"(exit status):f/f", "", "new_failure?"},
	} {
		work := verify.Work{Suites: []verify.Suite{suiteOf(c.cases + ", calm:p/p/p")}}
		work.KnownFailures = append([]string{}, strings.Fields(c.known)...)
		folded, err := verify.Fold(work, work.Criteria)
		if got := summary(judge(t, work)); got != c.want || err != nil || summary(judge(t, folded)) != c.want {
			t.Errorf("%+v: got %q (%v)", c, got, err)
		}
	}
	for cases, want := range map[string]string{"t:p/": "new_failure", "t:p/s/p": "new_failure", "p (build failed):f/f": "new_failure"} {
		if got := summary(judge(t, verify.Work{Suites: []verify.Suite{suiteOf(cases)}, KnownFailures: []string{"*"}})); got != want {
			t.Errorf("%s, with nothing passing: got %q", cases, got)
		}
	}
}

func TestProgressInOneSuiteCountsForAll(t *testing.T) {
	work := verify.Work{Suites: []verify.Suite{suiteOf("t:f/f, u:p/p"), suiteOf("new:/p")}, KnownFailures: []string{}}
	if got := summary(judge(t, work)); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCountsAsAChangeAndAsScope(t *testing.T) {
	for paths, want := range map[string]string{
		"": "no_change", ".handoffwatch/a ./.handoffwatch/b": "no_change", ".handoffwatch.json": "", "billing2/a": "",
		"billing/a/b billing/a/b": "out_of_scope?", "src/../x.lock": "out_of_scope?",
	} {
		work := verify.Work{Commits: []verify.Commit{{Paths: strings.Fields(paths)}}}
		work.MustNotTouch = []string{"billing", "*.lock"}
		if got := summary(judge(t, work)); got != want {
			t.Errorf("%q: got %q", paths, got)
		}
	}
}

func TestAFloodOfRenamesHidesNoRealFailure(t *testing.T) {
	suite := suiteOf("new:/p, z:p/f")
	for i := range 2 * verify.MaxFindings {
		suite.Baseline[fmt.Sprint(i)] = verify.Pass
	}
	if got := judge(t, verify.Work{Suites: []verify.Suite{suite}}); got.NeedsReview || got.Findings[0].Case != "z" {
		t.Errorf("got %+v", got.Findings[0])
	}
}

func TestTheLimitsThatAreCheckedEarlyAreThoseOfTheArguments(t *testing.T) {
	long := func(length int) string { return `"` + strings.Repeat("a", length+1) + `"` }
	many := func(count int) string {
		return "[" + strings.Repeat(`{"name":"u","sha":"a","paths":[]},`, count) + "{}]"
	}
	for body, limit := range map[string]int{
		`{"commits":` + many(verify.MaxCommits) + `}`:        verify.MaxCommits,
		`{"required_suites":[` + long(verify.MaxName) + `]}`: verify.MaxName,
		`{"suites":[{"name":` + long(verify.MaxName) + `}]}`: verify.MaxName,
		`{"suites":` + many(verify.MaxSuites) + `}`:          verify.MaxSuites,
	} {
		given, err := args.Parse([]byte(body))
		if err != nil {
			t.Fatal(err)
		}
		_, check := args.Decode[verify.Work](given, args.Options{})
		atLimit := func(f fault.Field) bool { return strings.Contains(f.Message, fmt.Sprintf("at most %d ", limit)) }
		if !slices.ContainsFunc(fault.From(check.Err()).Fields, atLimit) {
			t.Errorf("%.30s: %v", body, check.Err())
		}
	}
}
