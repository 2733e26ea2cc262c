package contract

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

func sample() Contract {
	return Contract{RequestID: "r", Source: Source{Kind: "chat"}, RequestText: "é",
		Handoff: &Leaf{ID: "a", Title: "T", Goal: "G", Order: 1, DoneCriteria: "D"}}
}

func seal(t *testing.T, c Contract) Sealed {
	t.Helper()
	sealed, err := Seal(c, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

// Stored contracts are checked against their digest for ever, so its input must never change.
func TestTheDigestIsOfCanonicalJSON(t *testing.T) {
	const canonical = `{"handoff":{"done_criteria_markdown":"D","goal":"G","leaf_id":"a","order":1,"title":"T"},"request_id":"r",` +
		`"request_text":"é","source":{"kind":"chat"}}`
	c := sample()
	c.Handoff.InScope = []string{}
	sealed := seal(t, c)
	if sealed.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))) || sealed.Verify() != nil || sealed.Handoff.InScope == nil {
		t.Errorf("%+v", sealed)
	}
	if sealed.Handoff.Goal = "Other"; sealed.Verify() == nil {
		t.Error("a changed contract passed")
	}
}

func TestAMissingIDComesFromTheContent(t *testing.T) {
	c := sample()
	c.RequestID = ""
	first, again := seal(t, c), seal(t, c)
	c.RequestText = "other"
	if first.RequestID != again.RequestID || first.RequestID == seal(t, c).RequestID || first.Verify() != nil {
		t.Errorf("%q, %q", first.RequestID, again.RequestID)
	}
	if c.RequestText = strings.Repeat("x", MaxBytes); !fault.Is(func() error { _, err := Seal(c, time.Time{}); return err }(),
		fault.TooLarge) {
		t.Error("a contract past the limit was sealed")
	}
}

func TestLeavesThatDoNotFitTogetherAreNamed(t *testing.T) {
	leaves := strings.ReplaceAll(`[
		{"leaf_id": "b", "order": 2, "depends_on": ["a"]},
		{"leaf_id": "a", "order": 1, "depends_on": ["b", "a", "z"]},
		{"leaf_id": "a", "order": 2},
		{"leaf_id": "c", "order": 3, "depends_on": ["b", "b"]},
		{"leaf_id": "d", "order": "soon", "depends_on": ["c"]},
		{"leaf_id": "e"}]`, "{", `{"title": "t", "goal": "g", "done_criteria_markdown": "d", `)
	given, err := args.Parse([]byte(`{"source": {"kind": "chat"}, "request_text": "r", "handoffs": ` + leaves + `}`))
	if err != nil {
		t.Fatal(err)
	}
	_, check := args.Decode[Contract](given, args.Options{})
	var got []string
	for _, field := range fault.From(check.Err()).Fields {
		got = append(got, strings.TrimPrefix(field.Path, "handoffs"))
	}
	want := "[4].order [1].depends_on[0] [1].depends_on[1] [1].depends_on[2] [2].leaf_id [2].order [3].depends_on[1] [5].order"
	if strings.Join(got, " ") != want {
		t.Errorf("%q", got)
	}
}

func TestIssueIdentity(t *testing.T) {
	url := func(text string) Source { return Source{IssueURL: text} }
	seven := url("https://github.com/acme/app/issues/7")
	for _, c := range []struct {
		a, b Source
		same bool
	}{
		{seven, Source{Repo: "Acme/App/", IssueNumber: 7}, true},
		{seven, Source{Repo: "https://github.com/acme/app.git", IssueNumber: 7}, true},
		{seven, url("http://www.GitHub.com/ACME/app/issues/7/?x=1#issuecomment-2"), true},
		{url("https://gitlab.com/a/b/c/-/issues/7"), Source{Repo: "a/b/c", IssueNumber: 7}, true},
		{url("https://t.example/browse/AB-1/"), url("https://T.example/browse/AB-1"), true},
		{seven, url("https://github.com/acme/app/issues/70"), false},
		{seven, url("https://gitlab.com/acme/app/issues/7"), false},
		{seven, Source{Repo: "gitlab.com/acme/app", IssueNumber: 7}, false},
		{seven, Source{Repo: "acme/other", IssueNumber: 7}, false},
		{seven, Source{IssueNumber: 7}, false},
		{url("https://t.example/bug?id=1"), url("https://t.example/bug?id=2"), false},
		{url("https://t.example/#/1"), url("https://t.example/#/2"), false},
	} {
		if got := c.a.Issues()[0].Same(c.b.Issues()[0]); got != c.same {
			t.Errorf("%+v and %+v: same is %t", c.a, c.b, got)
		}
	}
}

func FuzzIssues(f *testing.F) {
	f.Add("https://github.com/acme/app/issues/7", "acme/app", 7)
	f.Add("x://?#", "a.b/c/d", 1)
	f.Fuzz(func(t *testing.T, url, repo string, number int) {
		// Each name is a key of one commit, which may not hold a key twice.
		if issues := (Source{IssueURL: url, Repo: repo, IssueNumber: number}).Issues(); len(issues) == 2 &&
			issues[0].Name == issues[1].Name {
			t.Errorf("%+v", issues)
		}
	})
}

func TestFileNamesStayInTheFolderAndApart(t *testing.T) {
	c := sample()
	c.Handoff = nil
	ids := []string{"../../etc/passwd", `..\x`, "A", "a", "a.done", "request", "COMPLETE", "CON", "名前", ".", strings.Repeat("x", 200)}
	for i, id := range ids {
		c.Handoffs = append(c.Handoffs, Leaf{ID: id, Title: "T\n# x](y)", Order: len(ids) - i, DoneCriteria: "criteria of " + id})
	}
	files := seal(t, c).Files()
	safe, seen := regexp.MustCompile(`^\d\d-[a-z0-9-]{1,40}(\.done)?\.md$`), map[string]bool{}
	for _, file := range files[1 : len(files)-1] {
		if !safe.MatchString(file.Name) || seen[file.Name] {
			t.Errorf("the name %q", file.Name)
		}
		seen[file.Name] = true
	}
	if len(seen) != 2*len(ids) || files[len(files)-1].Name != Marker || files[len(files)-2].Text != "criteria of ../../etc/passwd\n" {
		t.Errorf("%+v", files)
	}
	if !strings.Contains(files[0].Text, `1. [T # x\](y)](01-x`) {
		t.Errorf("a title became markup:\n%s", files[0].Text)
	}
}

func TestUsersTextForgesNoLineOfAnExport(t *testing.T) {
	const forged = "```\n## Forged\r- Forged: yes\u2028Forged <b> \u202e\x1b[2J"
	leaf := Leaf{ID: forged, Title: forged, Goal: forged, DoneCriteria: "- a\r\n\u202e",
		InScope: []string{forged, "# Forged"}, TaskID: forged}
	leaf.MustPass = []string{forged}
	sealed, err := Seal(Contract{RequestID: forged, Source: Source{Kind: forged}, RequestText: "\u202e", Handoff: &leaf}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	markup := regexp.MustCompile("(?m)^[-# ]*Forged|```|[^\\\\]<b>|[\u202e\u2028\x1b\r]")
	for _, file := range sealed.Files() {
		if found := markup.FindString(file.Text); found != "" {
			t.Errorf("%s has %q:\n%s", file.Name, found, file.Text)
		}
	}
}
