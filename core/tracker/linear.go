package tracker

import (
	"strings"

	"handoffwatch/core/task"
)

// linear reads issues from Linear's GraphQL API, where the state is an object,
// and from its MCP server, where it is "status" and "statusType".
var linear = format{
	name:  "linear",
	marks: []string{"state", "statustype"},
	provenBy: func(o object) bool {
		return o.has("identifier") && o.has("state.name", "state.type") ||
			isOneOf(linearType(o).word(), "triage", "backlog", "unstarted", "started", "completed", "canceled", "duplicate")
	},
	refutedBy: func(o object) bool { return o.has("status") && !o.has("statustype") },
	paths: paths{
		partID: {"identifier"}, partStatus: {"state.name", "state"}, partHolder: {"delegate"},
		partDeferUntil: {"snoozeduntilat"}, partParent: {"parentid"},
	},
	uses:    []string{"type", "inverserelations", "issue"},
	innerID: "id",
	status:  linearStatus,
	finish: func(r *row) {
		for link := range r.linksAt("inverserelations") {
			if spells(link.get("type").word(), "blocks") {
				r.waitFor(link.descend("issue"))
			}
		}
	},
}

func namesReview(state string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ToLower(state), "preview", ""), "review")
}

func linearType(o object) field {
	if kind := o.find("state.type"); kind.exists() {
		return kind
	}
	return o.find("statustype")
}

// linearStatus goes by the state's type, because each team names its states as it likes.
func linearStatus(r *row) {
	name, kind := r.find(partStatus), linearType(r.fields)
	if !kind.exists() {
		kind = name
	}
	switch {
	case r.takeOwnStatus(name.word(), kind.word()):
	case isOneOf(kind.word(), "triage", "unstarted"):
		r.task.Status = task.Open
	case spells(kind.word(), "started") && namesReview(name.word()):
		r.task.Status = task.NeedReview
	default:
		r.readStatus(kind)
	}
}
