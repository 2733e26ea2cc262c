package readiness

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/fault"
)

const (
	opening = "Fix the retry loop in core/fetch/client.go so that fetchPage() returns an error instead of hanging.\n" +
		"Today a server that keeps refusing holds the caller for ever, and the nightly import never comes to an end.\n\n"
	ready = opening + "## Done Criteria\n- core/fetch/client_test.go passes.\n"
)

// quoted returns the quote behind a rule, or "" if it did not match.
func quoted(text, rule string) string {
	found, _ := (&reading{signals: Check(text, Options{}).Signals}).quoteOf(rule)
	return found
}

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, 'a'+i)
	}
	return text.String()
}

func TestFencedCodeIsGoneForEveryRule(t *testing.T) {
	const noise = "Improve the epic: DROP a/a.go b/b.go c/c.go d/d.go, it feels good"
	want := Check(ready, Options{})
	for name, fence := range map[string]string{
		"backticks":       "\n```sql\n" + noise + "\n```\n",
		"tildes":          "\n~~~\n" + noise + "\n~~~\n",
		"unclosed":        "\n```\n" + noise,
		"a longer fence":  "\n````\n```\n" + noise + "\n```\n````\n",
		"the other kind":  "\n~~~\n```\n" + noise + "\n~~~\n",
		"in a list":       "  ```\n  " + noise + "\n  ```\n",
		"in a quote":      "\n> ```\n> " + noise + "\n> ```\n",
		"in details":      "\n<details>\n```\n" + noise + "\n```\n</details>\n",
		"deep in a list":  "    - ~~~\n      " + noise + "\n",
		"its info string": "\n``` prod\n```\n",
	} {
		if got := Check(ready+fence, Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := Check("```\n"+noise+"\n```\n"+ready, Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("before the first paragraph: %+v", got)
	}
	for _, unfenced := range []string{"\n```\nx\n```\nDrop it.", "\nRun `DROP TABLE t`.", "\nText\n\n    DROP TABLE t"} {
		if Check(ready+unfenced, Options{}).Risk != High {
			t.Errorf("%q was taken for fenced code", unfenced)
		}
	}
}

func TestLengthCountsCharactersOutsideCode(t *testing.T) {
	const code = "\n\n```go\nlong enough to tip the count\n```\n"
	if quoted(strings.Repeat("é", minLength-1)+code, "too_short") == "" || quoted(strings.Repeat("é", minLength)+code, "too_short") != "" {
		t.Error("the limit is not at 200 characters")
	}
}

func TestEveryFormOfCriteriaHeading(t *testing.T) {
	for _, heading := range []string{
		"# Done", "### DONE CRITERIA ###", "## **Acceptance Criteria:**", "## 3. Acceptance criteria (all of them)",
		"## ✅ Definition of Done",
		"Done Criteria\n===", "Acceptance\n---", "**Done criteria**", "__Done criteria:__", "**Done criteria**:",
		"Done criteria:", "done when:",
		"Acceptance Criteria", "- Done criteria:\n ", "## Done Criteria\n### Tests", "**Done criteria**\n\n**Parser**",
	} {
		separator := "\n"
		if strings.HasSuffix(heading, " ") {
			separator = " "
		}
		if got := Check(opening+heading+separator+"- core/fetch/client_test.go passes\n", Options{}); got.Route != Ready {
			t.Errorf("%q: %s %+v", heading, got.Route, got.Signals)
		}
	}
	for _, other := range []string{
		"## Work done so far", "## Add acceptance criteria", "## Done\n## Links", "**Done**\n- fine\n\n**See also**",
		"Done:\n- fine\nNon-goals:",
	} {
		if got := Check(opening+other+"\n- core/fetch/client_test.go\n", Options{}); got.Route != Ask {
			t.Errorf("%q: %s", other, got.Route)
		}
	}
}

func TestRulesQuoteTheirWords(t *testing.T) {
	const criteria = "## Done\n- "
	for _, c := range []struct{ rule, text, want string }{
		{"vague_verb", "We are Cleaning up here", "Cleaning up"},
		{"vague_verb", "Polish the cards", "Polish"},
		{"vague_verb", "Call cleanup() in lib/improve.go, in Polish", ""},
		{"vague_verb", "Keep it clean. Up to you", ""},
		{"no_target", "Fix it\nsoon", "Fix it"},
		{"no_target", `Fix src\app\main.cs`, ""},
		{"no_target", "Fix `parse(input)`", ""},
		{"no_target", "Fix the Makefile", ""},
		{"two_actions", "Fix the parser and add a flag", "Fix the parser and add"},
		{"two_actions", "# Build and deploy it", "Build and deploy"},
		{"two_actions", "Add a flag, and then document it", "Add a flag, and then document"},
		{"two_actions", "Fix the header and footer", ""},
		{"two_actions", "Fix the parser.\nAdd a flag and update the help", ""},
		{"bullets_over_modules", "- a/a.go\n- b/b.go\n- more", "a/a.go"},
		{"bullets_over_modules", "- a/a.go\n- b/b.go", ""},
		{"bullets_over_modules", "- a/a.go\n- a/b.go\n- tests/test_a.py", ""},
		{"bullets_over_modules", "Out of scope:\n- a/a.go\n- b/b.go\n- c/c.go", ""},
		{"bullets_over_modules", "- Tests: x/x.go\n- a/a.go\n- b/b.go\n- more", "a/a.go"},
		{"subjective_criteria", criteria + "It is nicer", "nicer"},
		{"subjective_criteria", "It is nicer\n" + criteria + "goods.csv matches the known-good copy", ""},
		{"nothing_observable", criteria + `It "feels good" in step 2 of v3`, "Done"},
		{"quoted_log_line", criteria + "It prints `ready`", "`ready`"},
		{"quoted_log_line", criteria + "“import finished”", "“import finished”"},
		{"quoted_log_line", criteria + "It's what the users' team wants", ""},
		{"numeric_threshold", criteria + "Coverage of 90% or so", "90%"},
		{"numeric_threshold", criteria + "At most 3 attempts", "At most 3"},
		{"file_or_diff_target", criteria + "The diff touches nothing else", "diff touches"},
		{"risk_word", "Rotate the SECRETS", "SECRETS"},
		{"risk_word", "Read PROD_URL", "PROD"},
		{"risk_word", "<!-- then drop it -->", "drop"},
		{"risk_word", "The authors' authority over productive products, a dropdown, a droplet, migraine", ""},
		{"flow_with_stages", "An end-to-end run: fetch, parse, store", "end-to-end"},
		{"flow_with_stages", "The journey\n\n1. land\n2. pick\n3. pay", "journey"},
		{"flow_with_stages", "An end-to-end test of fetch and parse", ""},
		{"flow_with_stages", "The flow from cart to payment to receipt", "flow"},
		{"flow_with_stages", "The login flow fails to redirect and shows a blank page", ""},
		{"flow_with_stages", "The workflow: a -> b -> c", ""},
		{"waits_on_other_work", "Blocked by the parser", "Blocked by"},
		{"waits_on_outsider", "It depends on a third-party fix", "depends on"},
	} {
		if got := quoted(c.text, c.rule); got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.rule, c.text, got, c.want)
		}
	}
}

func TestShapeAtItsThresholds(t *testing.T) {
	const criteria, epic = "## Done\n", "An epic.\n\n"
	for _, c := range []struct {
		before, unit string
		strongFrom   int
	}{
		{criteria, "- %c\n", 8},
		{criteria, "### Part %c\n- x\n", 6},
		{criteria, "**Part %c**\n- x\n\n", 6},
		{criteria, "- Part %c\n  - x\n", 6},
		{epic + criteria, "### Part %c\n- x\n", 4},
		{"", "%c/x.go ", 4},
		{epic, "%c/x.go ", 3},
	} {
		for n, want := range map[int]Shape{c.strongFrom - 1: Weak, c.strongFrom: Strong} {
			if got := Check(c.before+repeat(n, c.unit), Options{}).Shape; got != want {
				t.Errorf("%q and %d of %q: %s", c.before, n, c.unit, got)
			}
		}
	}
}

func TestTheRouteFollowsTheFinalLevels(t *testing.T) {
	programme := ready + repeat(8, "- %c\n")
	for _, c := range []struct {
		text    string
		options Options
		want    Route
	}{
		{ready, Options{Judgment: Levels{Risk: High}}, Ask},
		{ready, Options{Judgment: Levels{Risk: Medium}}, Ask},
		{ready, Options{Judgment: Levels{Risk: High, Clarity: Low}}, Escalate},
		{ready, Options{Judgment: Levels{Granularity: Low}}, Ask},
		{ready + "\nNo secret is involved.", Options{Judgment: Levels{Risk: Low}}, Ready},
		{opening, Options{Judgment: Levels{High, High, High, Low}}, Ask},
		{programme, Options{Judgment: Levels{High, High, High, Low}}, NeedsSplit},
		{programme, Options{OperatorOverride: true}, Ready},
		{programme + "\noperator_override: true", Options{}, NeedsSplit},
		{"Clean up prod", Options{OperatorOverride: true}, Escalate},
	} {
		got := Check(c.text, c.options)
		if got.Route != c.want {
			t.Errorf("%+v on %q: %s, want %s", c.options, c.text, got.Route, c.want)
		}
		checkInvariants(t, c.text, got)
	}
}

func TestSummaryNamesGranularityAsAContractDoes(t *testing.T) {
	for level, want := range map[Level]Size{High: SingleTask, Medium: Unclear, Low: MultiTask} {
		if got := Check(ready, Options{Judgment: Levels{Granularity: level}}).Readiness; got != (Summary{High, want, High,
			Low, NoDependency}) {
			t.Errorf("%s: %+v", level, got)
		}
	}
}

func TestQuestionsAimAtWhatIsMissing(t *testing.T) {
	for text, wants := range map[string][]string{
		opening:                        {"Done Criteria"},
		"Enhance it":                   {"Done Criteria", "Which file", `"Enhance"`},
		opening + "Done: it is nicer":  {`"nicer"`},
		ready + "\nIt needs a secret.": {`"secret"`},
	} {
		if got := Check(text, Options{}).Questions; !slices.EqualFunc(got, wants, strings.Contains) {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	if longest := strings.Repeat("é", MaxCharacters); CheckSize(longest) != nil || !fault.Is(CheckSize(longest+"x"), fault.TooLarge) {
		t.Error("the limit is not at MaxCharacters")
	}
}

// pathological returns requests of about this size that make careless Markdown readers quadratic.
func pathological(size int) map[string]string {
	texts := map[string]string{}
	for _, unit := range []string{"> ", "- ", "[", "*a ", "`a", "“", "a/", "a/b.go ", "- a\n", "```\n", "**a**\n",
		"flow and fix ", "<!--->", "1"} {
		texts[unit] = strings.Repeat(unit, size/len([]rune(unit))-5)
	}
	texts["blank lines in a deep list"] = strings.Repeat("- ", 100) + "a" + strings.Repeat("\n", size-300)
	return texts
}

func TestPathologicalMarkdownIsStillReadToItsEnd(t *testing.T) {
	for name, text := range pathological(MaxCharacters / 20) {
		if name == "```\n" && strings.Count(text, name)%2 == 1 {
			text += name
		}
		if got := Check(text+"\n\nprod", Options{}); got.Risk != High || len(got.Signals) > 20 {
			t.Errorf("%q: risk %s, %d signals", name, got.Risk, len(got.Signals))
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	texts := pathological(MaxCharacters)
	texts["typical"] = ready
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Check(text, Options{})
			}
		})
	}
}

func TestPlainOutcomesAreObservable(t *testing.T) {
	for want, criteria := range map[Route][]string{
		Ready: {
			"An empty name returns 400", "The export has one row for each invoice.", "Expired sessions are redirected to the sign-in page",
			"The Save button is disabled until a title is typed", "Given a full cart, when I pay, then I see a receipt",
			"Each refusal is logged", "The total is never negative", "The table has 12 columns", "Files from the drop zone are uploaded",
			"The drop-down lists every country", "A drop-in client passes the suite", "Drag & drop moves a card", "No frame drops appear",
		},
		Ask: {
			"It matches mockup #1 for v2.", "It is the #1 users' pick in v2.1 items", "It works", "Errors are shown properly",
			"The export is good", "The code is clean and tested", "Users are happy with the report", "The design for the export",
			"| A\\|B | agreed |", "The old rows are dropped, and the drop zone is hidden",
		},
	} {
		for _, criterion := range criteria {
			request := opening + "## Done\n- " + criterion
			got := Check(request, Options{})
			if got.Route != want {
				t.Errorf("%q: %s %+v", criterion, got.Route, got.Signals)
			}
			checkInvariants(t, request, got)
		}
	}
}
