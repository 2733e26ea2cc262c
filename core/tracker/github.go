package tracker

import (
	"cmp"
	"strings"
	"unicode"

	"handoffwatch/core/task"

	"handoffwatch/core/text"
)

// gitHub reads issues from the REST API, from search, from GraphQL and from `gh issue list --json`.
var gitHub = format{
	name:  "github",
	marks: []string{"number"},
	provenBy: func(o object) bool {
		return o.has("number") && (o.mentions("assignees", "pullrequest") || isOneOf(o.find("state").word(), "open", "closed", "merged"))
	},
	refutedBy: func(o object) bool { return o.has("status") },
	paths:     paths{partID: {"number"}, partStatus: {"state"}, partHolder: {"assignees"}, partParent: {"parentissueurl"}},
	uses: []string{
		"pullrequest", "statereason", "url", "htmlurl", "repository", "namewithowner",
		"issuedependenciessummary", "closedbypullrequestsreferences", "closed",
	},
	listsHolders: true,
	survey:       indexIssues,
	id:           func(r *row) string { return r.issues.id(issueOf(r.fields.value)) },
	linkID:       gitHubLink,
	skips:        func(r *row) bool { return r.fields.has("pullrequest") },
	status:       gitHubStatus,
	finish: func(r *row) {
		r.task.Waits = r.judged() && isPositive(r.fields.find("issuedependenciessummary.blockedby").value)
		if r.task.Assignee == "" {
			r.task.Assignee = r.nameOf(r.fields.find("assignee"))
		}
	},
}

// gitHubStatus lets labels and pull requests say more than "open", since they are all the status that GitHub has.
func gitHubStatus(r *row) {
	state := r.find(partStatus)
	_, mapped := r.statuses.own(state.word())
	switch {
	case !mapped && spells(state.word(), "merged"):
		r.task.Status = task.Done
	case !mapped && spells(state.word(), "closed") && isOneOf(r.fields.find("statereason").word(), "notplanned", "duplicate"):
		r.task.Status = task.Cancelled
	default:
		r.readStatus(state)
	}
	if !r.judged() {
		return
	}
	r.readLabels()
	for label := range r.fields.find("labels").nodes().items() {
		if r.takeOwnStatus(labelName(label)) {
			break
		}
	}
	if (r.task.Status == task.Open || r.task.Status == task.InProgress) && hasOpenPull(r) {
		r.task.Status = task.NeedReview
	}
}

func hasOpenPull(r *row) bool {
	for pull := range r.fields.find("closedbypullrequestsreferences").nodes().items() {
		// GitHub lists merged ones here too, as on an issue that was reopened, so one with no state proves nothing.
		if spells(pull.get("state").word(), "open") || pull.get("closed").isFalse() {
			return true
		}
	}
	return len(r.issues.inReview) > 0 && r.issues.inReview[issueOf(r.fields.value)]
}

// issueRef names an issue or a pull request. Its repo is "owner/name" in lower case, or "" if the row does not say.
type issueRef struct {
	repo, number string
	pull         bool
}

// issueAt reads a URL that ends in /owner/name/issues/12, or in /pull/12 or /pulls/12.
func issueAt(url string) issueRef {
	rest, number := cutLast(strings.TrimSuffix(url, "/"))
	repo, kind := cutLast(rest)
	rest, name := cutLast(repo)
	rest, owner := cutLast(rest)
	if owner == "" || name == "" || !allDigits(number) || kind != "issues" && kind != "pull" && kind != "pulls" {
		return issueRef{}
	}
	return issueRef{repo: strings.ToLower(repo[len(rest)+1:]), number: number, pull: kind != "issues"}
}

// cutLast splits a path at its last slash. With none, both parts are empty.
func cutLast(path string) (before, last string) {
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		return path[:slash], path[slash+1:]
	}
	return "", ""
}

// issueOf reads a row, or a link that is an object, a URL or a number.
func issueOf(v value) issueRef {
	if allDigits(v.word()) {
		return issueRef{number: v.word()}
	}
	url := v
	if v.isObject() {
		url = v.get("url")
	}
	if url.word() == "" {
		url = v.get("htmlurl")
	}
	at := issueAt(url.word())
	if at.repo == "" {
		at.repo = strings.ToLower(v.get("repository.namewithowner").word())
	}
	return issueRef{repo: at.repo, number: cmp.Or(v.get("number").word(), at.number)}
}

// gitHubLink keeps a link into another repository from matching an issue here that has the same number.
func gitHubLink(r *row, link value) string {
	target := issueOf(link)
	target.repo = cmp.Or(target.repo, issueOf(r.fields.value).repo)
	return r.issues.id(target)
}

// issueIndex is what the rows of a GitHub list say about each other.
type issueIndex struct {
	// repos holds the repository of each issue's number, or severalRepos.
	repos map[string]string
	// inReview holds the issues that an open pull request of the list will close.
	inReview map[issueRef]bool
}

const severalRepos = "*"

func indexIssues(r *reading, entries []entry) {
	r.issues = issueIndex{repos: make(map[string]string, len(entries)), inReview: map[issueRef]bool{}}
	for i := range entries {
		row := entries[i].fields
		ref := issueOf(row.value)
		switch repo := r.issues.repos[ref.number]; {
		case row.has("pullrequest"):
			for _, match := range closedIssues(openPullBody(row.value)) {
				r.issues.inReview[issueRef{repo: cmp.Or(strings.ToLower(match[1]), ref.repo), number: match[2]}] = true
			}
		case repo == "":
			r.issues.repos[ref.number] = ref.repo
		case ref.repo != "" && ref.repo != repo:
			r.issues.repos[ref.number] = severalRepos
		}
	}
}

// maxClosedIssues bounds the issues that one pull request's description links.
const maxClosedIssues = 20

// closingWords link a pull request to an issue, as in "Fixes #12" or "closes acme/app#12".
var closingWords = text.Pattern(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+/[\w.-]+)?#(\d+)\b`)

// closedIssues returns the matches of closingWords in a description.
// The expression is slow, so it sees only the words that have a "#", each with the word before.
func closedIssues(body string) (matches [][]string) {
	isWord := func(char rune) bool { return !unicode.IsSpace(char) }
	for len(matches) < maxClosedIssues {
		hash := strings.IndexByte(body, '#')
		if hash < 0 {
			break
		}
		before := strings.TrimRightFunc(body[:hash], isWord)
		before = strings.TrimRightFunc(strings.TrimRightFunc(before, unicode.IsSpace), isWord)
		end := hash + 1 + leadingDigits(body[hash+1:])
		// One byte more shows whether the number ends its word.
		if match := closingWords().FindStringSubmatch(body[len(before):min(end+1, len(body))]); match != nil {
			matches = append(matches, match)
		}
		body = body[hash+1:]
	}
	return matches
}

// openPullBody returns the description of a row that is an open pull request, and "" for any other.
func openPullBody(row value) string {
	if !row.has("pullrequest") || !spells(row.get("state").word(), "open") {
		return ""
	}
	return row.get("body").text()
}

// id is the bare number, unless that would name an issue of another repository too. Then it is "owner/name#number".
func (x issueIndex) id(ref issueRef) string {
	if repo := x.repos[ref.number]; ref.number == "" || ref.repo == "" || repo == "" || repo == ref.repo {
		return ref.number
	}
	return ref.repo + "#" + ref.number
}
