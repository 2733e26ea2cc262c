package watcher

import (
	"slices"
	"time"

	"handoffwatch/core/service/board"
)

// The lists of a miss that have no folder to name them.
const (
	// mainList is the project's tracker. A failure of the whole pass counts as that list's.
	mainList = ""
	// furtherLists are those that there is no room for, or no record of.
	furtherLists = "*"
)

// miss is a list that could not be read, and why.
type miss struct {
	list  string
	cause error
}

// misses are those of one pass. As an error they are the first.
type misses []miss

func (m misses) Error() string { return m[0].cause.Error() }

func (m misses) Unwrap() error { return m[0].cause }

// outage follows each list that fails, so that one which stays broken does not hide the next. It is keyed by miss.list.
type outage map[string]*failingList

type failingList struct {
	board.Failures
	// told says that the list was failing when the person was last told.
	told bool
}

// add counts a failed pass. If that read the lists, those that it did not miss are well again.
func (o outage) add(failed misses, listsRead bool, now time.Time) {
	for _, m := range failed {
		if o[m.list] == nil {
			o[m.list] = &failingList{}
		}
	}
	for name, list := range o {
		if slices.ContainsFunc(failed, func(m miss) bool { return m.list == name }) {
			list.Add(now)
		} else if listsRead {
			delete(o, name)
		}
	}
}

// grown reports whether a list is down that the person has not been told of.
func (o outage) grown() bool {
	for _, list := range o {
		if list.Down() && !list.told {
			return true
		}
	}
	return false
}

func (o outage) markTold() {
	for _, list := range o {
		list.told = true
	}
}
