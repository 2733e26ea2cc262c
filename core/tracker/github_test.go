package tracker

import (
	"fmt"
	"strings"
	"testing"
)

func TestGitHubREST(t *testing.T) {
	board := read(t, `[
		{"id":901,"number":1,"title":"Fix","state":"open","assignees":[{"login":"ada"},{"login":"bo"}],"updated_at":"$old"},
		{"id":902,"number":2,"state":"open","assignee":null,"assignees":[],"labels":[{"name":"bug"},{"name":"Blocked"}]},
		{"id":903,"number":3,"state":"closed","labels":["blocked"]}, {"id":904,"number":4,"state":"closed","state_reason":"not_planned"},
		{"id":905,"number":5,"state":"open","pull_request":{"url":"u"}}]`, Options{})
	wantTasks(t, board, "github", `1 open "Fix" @ada idle=90 with=bo`, "2 blocked", "3 done", "4 cancelled")
	wantWarnings(t, board, "tasks[1]")
	same(t, "skipped", board.Skipped, 1)
}

func TestGitHubCommandWithMappedStatesAndLabels(t *testing.T) {
	board := read(t, `[{"number":1,"state":"OPEN","assignees":[{"name":"Ada L","login":"ada"}],"labels":[{"name":"qa"}],"updatedAt":"$new"},
		{"number":2,"state":"CLOSED"},{"number":3,"state":"MERGED"}]`, Options{StatusMap: testStatuses})
	wantTasks(t, board, "github", "1 need_review @ada idle=5", "2 failed", "3 done")
}

func TestGitHubParentsWaitsAndPullRequests(t *testing.T) {
	board := read(t, strings.ReplaceAll(`[{"number":1,"state":"open","url":"$app/1","issue_dependencies_summary":{"blocked_by":2}},
		{"number":2,"state":"open","url":"$app/2","parent_issue_url":"$app/1",
			"issue_dependencies_summary":{"blocked_by":0,"total_blocked_by":1}},
		{"number":3,"state":"open","url":"$app/3","parent_issue_url":"https://api.github.com/repos/acme/web/issues/1"},
		{"number":4,"state":"open","url":"$app/4","closedByPullRequestsReferences":[{"number":9,"state":"OPEN"}]},
		{"number":5,"state":"open","url":"$app/5","closedByPullRequestsReferences":{"nodes":[{"number":9,"state":"MERGED"}]}},
		{"number":6,"state":"open","url":"$app/6"},
		{"number":7,"state":"open","url":"$app/7","pull_request":{},"body":"Fixes #6. See #2, and closes acme/web#3"},
		{"number":8,"state":"closed","url":"$app/8","pull_request":{},"body":"Fixes #5"}]`,
		"$app", "https://api.github.com/repos/acme/app/issues"), Options{})
	wantTasks(t, board, "github", "1 open waits", "2 open parent=1", "3 open parent=acme/web#1", "4 need_review", "5 open", "6 need_review")
	wantWarnings(t, board)
}

func TestOnlyAPullRequestKnownToBeOpenMeansReview(t *testing.T) {
	for pulls, want := range map[string]string{
		`[{"number":9,"url":"https://github.com/acme/app/pull/9"}]`: "open", // As gh writes it.
		`[{"number":9,"state":"CLOSED"}]`:                           "open",
		`{"nodes":[{"number":9,"merged":false},null]}`:              "open",
		`{"nodes":[{"number":9,"closed":true}]}`:                    "open",
		`{"nodes":[{"number":9,"closed":false}]}`:                   "need_review",
		`{"nodes":[{"state":"MERGED"},{"state":"OPEN"}]}`:           "need_review",
	} {
		board := read(t, `[{"number":1,"state":"OPEN","stateReason":"REOPENED","closedByPullRequestsReferences":`+pulls+`}]`, Options{})
		same(t, pulls, describe(board), []string{"1 " + want})
	}
}

func TestGitHubGraphQLPagesInARow(t *testing.T) {
	const page = `{"data":{"repository":{"issues":{"pageInfo":{"hasNextPage":%t,"endCursor":"c"},"nodes":[{"number":%d,"state":"OPEN",
		"updatedAt":"$old","assignees":{"nodes":[{"login":"ada"}]},"closedByPullRequestsReferences":{"nodes":[{"state":%q}]}}]}}}}`
	board := read(t, fmt.Sprintf(page+page, true, 1, "OPEN", false, 2, "MERGED"), Options{})
	wantTasks(t, board, "github", "1 need_review @ada idle=90", "2 open @ada idle=90")
	same(t, "warnings", board.Warnings, nil)
}

func TestGitHubNumbersAreQualifiedOnlyWhereTheyCollide(t *testing.T) {
	board := read(t, `[{"number":1,"state":"open","url":"https://github.com/Acme/app/issues/1"},
		{"number":1,"state":"open","repository":{"nameWithOwner":"acme/web"}},
		{"number":2,"state":"open","url":"https://github.com/acme/web/issues/2","parent":{"number":1},
			"blockedBy":{"nodes":[{"number":1,"url":"https://github.com/acme/app/issues/1"}]}}]`, Options{})
	wantTasks(t, board, "github", "acme/app#1 open", "acme/web#1 open", "2 open on=acme/app#1 parent=acme/web#1")
	wantWarnings(t, board)
}
