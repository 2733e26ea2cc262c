package tracker

import (
	"maps"
	"slices"

	"handoffwatch/core/task"
)

// ParseStatus reads one of our status words, or a common word for the same, in any case and spacing.
func ParseStatus(word string) (task.Status, bool) { return statusMap(nil).parse(word) }

// statusMap is a team's own status words, folded.
type statusMap map[string]task.Status

func foldStatusMap(given map[string]task.Status) statusMap {
	if len(given) == 0 {
		return nil
	}
	folded := make(statusMap, len(given))
	// Sorted, so that two spellings of one word give the same result on every call.
	for _, word := range slices.Sorted(maps.Keys(given)) {
		if key := fold(word); key != "" {
			folded[key] = given[word]
		}
	}
	return folded
}

// own looks a word up among the team's words alone.
func (m statusMap) own(word string) (task.Status, bool) {
	if len(m) == 0 {
		return "", false
	}
	var buffer [32]byte
	status, ok := m[string(appendFolded(buffer[:0], word))]
	return status, ok
}

// parse looks a word up among the team's words and then among ours.
func (m statusMap) parse(word string) (task.Status, bool) {
	var buffer [32]byte
	folded := appendFolded(buffer[:0], word)
	if status, ok := m[string(folded)]; ok {
		return status, true
	}
	switch string(folded) {
	case "open", "todo", "pending", "new", "submitted", "ready", "notstarted", "planned":
		return task.Open, true
	case "inprogress", "claimed", "doing", "working", "started", "running", "hooked":
		return task.InProgress, true
	case "blocked":
		return task.Blocked, true
	case "failed", "error":
		return task.Failed, true
	case "needreview", "review", "inreview", "needsreview", "inputrequired", "authrequired":
		return task.NeedReview, true
	case "deferred", "onhold", "paused", "backlog":
		return task.Deferred, true
	case "done", "closed", "complete", "completed", "resolved", "finished", "passes", "passing", "passed":
		return task.Done, true
	case "cancelled", "canceled", "rejected", "duplicate", "deleted", "tombstone", "wontdo", "won'tdo":
		return task.Cancelled, true
	}
	return task.Unknown, false
}
