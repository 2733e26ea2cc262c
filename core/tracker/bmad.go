package tracker

import (
	"bytes"
	"cmp"
	"strings"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// bmadKey is the member of BMAD's sprint-status.yaml that maps the ids of epics and stories to their statuses.
const bmadKey = "developmentstatus"

var bmad = format{
	name: "bmad", omitsHolder: true, derived: true,
	survey: func(r *reading, entries []entry) {
		for _, story := range entries {
			status, _ := r.statuses.parse(story.fields.find("status").word())
			if epic := story.fields.find("parent").word(); epic != "" {
				put(&r.hasWorkLeft, epic, r.hasWorkLeft[epic] || !status.Finished())
			}
		}
	},
	status: func(r *row) {
		switch word := r.find(partStatus).word(); {
		case r.takeOwnStatus(word):
		case spells(word, "optional"):
			r.task.Status = task.Deferred
		case isOneOf(word, "readyfordev", "drafted"):
			r.task.Status = task.Open
		case spells(word, "contexted"): // An epic that has begun, in older versions.
			r.task.Status = task.Open
			r.leaveToStories()
		case spells(word, "readyforreview"):
			r.task.Status = task.NeedReview
		default:
			r.readStatus(r.find(partStatus))
			if r.task.Status == task.InProgress {
				r.leaveToStories()
			}
		}
	},
}

// leaveToStories keeps an epic from stalling. BMAD marks it in progress with its first story, and leaves it so until a person
// closes it. The work is its stories'.
func (r *row) leaveToStories() {
	workLeft, hasStories := r.hasWorkLeft[r.task.ID]
	if workLeft {
		r.task.Status = task.Open
	} else if hasStories {
		r.task.Status = task.Deferred
	}
}

// These match the number of an epic, without its leading zeros: in epic-01, and in a story's 1-2-name, 1.2 or e-01-2-name.
var (
	epicID  = text.Pattern(`(?i)^epic-0*([a-z]*\d+[a-z]?(?:\.\d+)?)(?:-|$)`)
	storyID = text.Pattern(`(?i)^(?:story-|[es]-)?0*([a-z]*\d+[a-z]?(?:\.\d+)?)[-.]\d`)
)

// addStatuses adds a row for each id. The story 1-2-name and epic-1-retrospective are children of epic-1.
func (l *listing) addStatuses(statuses value) error {
	epics, count := map[string]string{}, 0
	for member := range statuses.members() {
		if count++; l.maxRows > 0 && count > l.maxRows {
			return errTooManyRows(l.maxRows)
		}
		id := member.name()
		if match := epicID().FindStringSubmatch(id); match != nil && !strings.Contains(id, "retro") {
			epics[match[1]] = cmp.Or(epics[match[1]], id)
		}
	}
	var rows []byte
	for member := range statuses.members() {
		id, parent := member.name(), ""
		for _, match := range [][]string{epicID().FindStringSubmatch(id), storyID().FindStringSubmatch(id)} {
			if match != nil && epics[match[1]] != id {
				parent = epics[match[1]]
			}
		}
		rows = appendStatus(rows, member, parent)
		for story := range member.get("stories").parts() {
			if count++; l.maxRows > 0 && count > l.maxRows {
				return errTooManyRows(l.maxRows)
			}
			rows = appendStatus(rows, story, id)
		}
	}
	return l.addDerived(&bmad, rows)
}

// appendStatus appends the row of an epic or a story. Agents sometimes write an object where BMAD has a status word.
func appendStatus(rows []byte, v value, parent string) []byte {
	id := cmp.Or(v.name(), v.get("id").word(), v.get("key").word())
	status := cmp.Or(v.word(), v.get("status").word(), task.Cut(v.json(), maxHeading))
	return appendRow(rows, "id", id, "status", status, "parent", task.Cut(parent, task.MaxID))
}

// statusBlock returns the lines of development_status alone, or nil.
func statusBlock(text []byte) []byte {
	start := bytes.Index(append([]byte("\n"), text...), []byte("\ndevelopment_status:"))
	if start < 0 {
		return nil
	}
	end := start
	for line := range bytes.Lines(text[start:]) {
		if end > start && isLetter(line[0]) {
			break
		}
		end += len(line)
	}
	return text[start:end]
}
