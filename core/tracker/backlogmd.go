package tracker

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// backlogMD reads the front matter of its files, `backlog task list --json`, and the rows of Backlog.md's web API,
// which name their list of holders "assignee" and their time "updatedDate".
var backlogMD = format{
	name:  "backlog-md",
	marks: []string{"assignees", "parenttaskid", "createddate"},
	provenBy: func(o object) bool {
		return o.find("assignees").isList() || o.find("assignee").isList() || o.has("parenttaskid")
	},
	refutedBy: func(o object) bool { return o.find("assignee").isString() },
	paths: paths{
		partHolder: {"assignees"}, partUpdated: {"updateddate"}, partBlockedBy: {"dependencies"}, partParent: {"parenttaskid"},
	},
	uses:         []string{"isready", "createdat", brokenKey},
	listsHolders: true,
	// Links keep the spelling that an id had then: in another case, or with the first prefix, as task-7 for BACK-7.
	survey: func(r *reading, entries []entry) {
		for _, row := range entries {
			id := row.fields.find("id").word()
			_, number, _ := strings.Cut(id, "-")
			for _, spelling := range []string{strings.ToLower(id), strings.ToUpper(id), "task-" + number} {
				put(&r.known, spelling, id)
			}
		}
	},
	finish: func(r *row) {
		if cause := r.fields.find(brokenKey).word(); cause != "" {
			r.fail(field{}, "%s", task.Cut(cause, 300))
		}
		if r.task.UpdatedAt.IsZero() { // A task has no update until it is first edited.
			r.takeActivity(cmp.Or(r.fields.find("createdat"), r.fields.find("createddate")))
		}
		if !r.judged() {
			return
		}
		r.readLabels()
		r.task.Waits = r.fields.find("isready").isFalse()
		r.unnamedBlockers = r.task.Waits && len(r.task.BlockedBy) == 0
	},
	nameBlockers: "pass the output of `backlog task view ID --json` for each task in place of the list",
}

// brokenKey is where the row of a task's file says why its front matter cannot be read.
const brokenKey = "frontmattererror"

// cutFrontMatter returns the lines between the two "---" with which a Markdown file may begin, or nil.
func cutFrontMatter(text []byte) (front, body []byte) {
	rest, opens := bytes.CutPrefix(bytes.TrimLeft(text, " \t\n"), []byte("---\n"))
	front, body, closes := bytes.Cut(rest, []byte("\n---"))
	if !opens || !closes || len(front) > sample {
		return nil, text
	}
	return front, body
}

var (
	backlogID    = text.Pattern(`(?m)^id: *\S`)
	backlogOwnID = text.Pattern(`(?mi)^id: *['"]?[a-z]+-\d`)
	backlogField = text.Pattern(`(?m)^(assignee|created_date|updated_date):`)
	// backlogName matches a task's file, such as "task-7.1 - Add-totals.md", whatever the project's prefix.
	backlogName = text.Pattern(`(?i)^([a-z]+-\d+(?:\.\d+)*)(?: - .*)?\.md$`)
	// bareName matches a name such as @ada without quotes, which Backlog.md takes and YAML does not.
	bareName = text.Pattern(`(?m)(^(?:assignee|reporter): *(?:\[(?:[^\]\n]*?, *)?? *)?|^ *- +)(@[^\s,\]'"]+)`)
	// backlogTime matches a time as Backlog.md writes it: in UTC, without saying so.
	backlogTime = text.Pattern(`^\d{4}-\d\d-\d\d[ T]\d\d:\d\d$`)
)

// isBacklogTask tells a task's file, whose boxes are its acceptance criteria, from a checklist with front matter and from YAML.
func isBacklogTask(text []byte) bool {
	if !hasPrefix(bytes.TrimLeft(text, " \t\n"), "---\n") {
		return false
	}
	front, body := cutFrontMatter(text)
	if !backlogID().Match(front) || backlogID().Match(body) && looksLikeYAML(body) {
		return false
	}
	hasItsFields := backlogOwnID().Match(front) && backlogField().Match(front)
	return hasItsFields || firstBox(body) < 0 && !hasRule(body) || bytes.Contains(body, []byte("] #1 "))
}

// backlogRow writes a task's front matter as the row that `backlog task list --json` has for it.
func backlogRow(text []byte) (string, error) {
	front, _ := cutFrontMatter(text)
	// Each round quotes one more name of a list.
	for i := 0; i < maxHolders && bytes.Contains(front, []byte("@")) && bareName().Match(front); i++ {
		front = bareName().ReplaceAll(front, []byte(`$1"$2"`))
	}
	json, err := yamlToJSON(front, 0)
	if err != nil {
		return "", err
	}
	values, err := parse(json, nil)
	if err != nil {
		return "", err
	}
	fields := values.first()
	holders := cmp.Or(fields.get("assignee").json(), fields.get("assignees").json())
	if !strings.HasPrefix(holders, "[") {
		holders = "[" + holders + "]"
	}
	row := []byte(`{"assignees":` + holders)
	for member := range fields.members() {
		written := member.json()
		if isOneOf(member.name(), "createddate", "updateddate") && backlogTime().MatchString(member.text()) {
			written = `"` + strings.Replace(member.text(), " ", "T", 1) + `:00Z"`
		}
		if !isOneOf(member.name(), "assignee", "assignees") {
			row, _ = jsontext.AppendQuote(append(row, ','), member.name()) // It is valid UTF-8.
			row = append(append(row, ':'), written...)
		}
	}
	return string(row) + "}", nil
}

// backlogFileRow is backlogRow for a file of a folder. It is "" for a file that is no task. One whose front matter
// is broken is a task that cannot be judged, so those that wait for it go on waiting.
func backlogFileRow(name string, text []byte) string {
	text = withPlainLineEnds(text)
	front, _ := cutFrontMatter(text)
	named := backlogName().FindStringSubmatch(name)
	if named == nil && (!backlogID().Match(front) || !bytes.Contains(front, []byte("status:"))) {
		return ""
	}
	row, err := backlogRow(text)
	if !backlogID().Match(front) {
		err = invalid("is missing, or has no id")
	}
	if err == nil {
		return row
	}
	id := strings.TrimSuffix(name, ".md")
	if named != nil {
		id = named[1]
	}
	cause := "the front matter of " + quote(name) + " " + causeOf(err)
	return `{"assignees":[],` + string(appendRow(nil, "id", strings.ToValidUTF8(id, ""), brokenKey, cause)[1:])
}
