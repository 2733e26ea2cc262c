package tracker

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"handoffwatch/core/task"
)

// readFast reads what agents send every few minutes: a JSON array, bare or alone under "todos"
// or "tasks", of flat rows with our own field names and nothing to warn about. It is one pass with no leniency.
// At anything else it gives up, and the general path starts again; so it never refuses
// and never warns. FuzzFastPathAgrees holds the two to one result.
func readFast(input []byte, o Options) (Board, bool) {
	if start := bytes.TrimLeft(input, " \t\r\n"); !hasPrefix(start, "[") && !hasPrefix(start, "{") || !utf8.Valid(input) {
		return Board{}, false
	}
	s := fastScanner{text: string(input), now: o.Now, statuses: foldStatusMap(o.StatusMap)}
	key := ""
	if s.take('{') {
		key = s.quoted()
		s.require((key == "todos" || key == "tasks") && s.take(':'))
	}
	if !s.take('[') {
		return Board{}, false
	}
	// Titles may hold braces too, so the guess is capped.
	const maxGuess = 2048
	guess := min(strings.Count(s.text, "{"), maxGuess)
	tasks := make([]task.Task, 0, guess)
	ids := make(map[string]struct{}, guess)
	for more := !s.take(']'); more; more = s.more(']') {
		tasks = append(tasks, task.Task{Status: task.Open, Row: len(tasks)})
		t := &tasks[len(tasks)-1]
		s.row(t)
		ids[t.ID] = struct{}{}
		if len(ids) != len(tasks) || o.MaxRows > 0 && len(tasks) > o.MaxRows {
			return Board{}, false
		}
	}
	s.require(key == "" || s.take('}'))
	// A list that lacks one of these is warned of.
	s.require(len(tasks) == 0 || s.seen&(1<<partStatus) != 0 && s.seen&(1<<partUpdated|1<<partIdle) != 0 &&
		(s.seen&(1<<partHolder) != 0 || o.DefaultHolder != ""))
	for range untimed(tasks) {
		return Board{}, false
	}
	s.peek()
	if s.gaveUp || s.at < len(s.text) || checkUnfinished(tasks, o.MaxUnfinished) != nil {
		return Board{}, false
	}
	return Board{Tasks: slices.Clip(tasks), Format: plainName(key)}, true
}

// fastScanner walks valid UTF-8. Once it has given up, its results mean nothing.
type fastScanner struct {
	text     string
	at       int
	gaveUp   bool
	now      time.Time
	statuses statusMap
	// ignored holds names that were found to mean nothing to any tracker.
	ignored []string
	// seen has a bit for each part that any row mentions.
	seen uint
	// links is the memory that all rows' BlockedBy share.
	links []string
}

func (s *fastScanner) number(limit float64) float64 {
	number, err := strconv.ParseFloat(s.digits(), 64)
	s.require(err == nil && number <= limit)
	return number
}

// id takes a number's text, or a string that needs no trimming.
func (s *fastScanner) id() string {
	var id string
	if s.peek() == '"' {
		id = s.quoted()
	} else {
		id = s.digits()
	}
	s.require(id != "" && len(id) <= task.MaxID && len(strings.TrimSpace(id)) == len(id))
	return id
}

func (s *fastScanner) name() string {
	name := s.quoted()
	s.require(len(name) <= task.MaxName && (name != "" && isLetter(name[0]) || task.NameKey(name) != ""))
	return name
}

func (s *fastScanner) time() time.Time {
	const longest = len(time.RFC3339Nano)
	text := s.quoted()
	at, err := time.Parse(time.RFC3339, text)
	s.require(err == nil && len(text) <= longest && inYears(at))
	return at.UTC()
}

func (s *fastScanner) row(t *task.Task) {
	s.require(s.take('{'))
	var seen uint
	for more := true; more; more = s.more('}') {
		name := s.quoted()
		s.require(s.take(':'))
		p := exactPart(name)
		if p == partCount {
			s.skip(name)
			continue
		}
		s.require(seen&(1<<p) == 0)
		seen |= 1 << p
		if c := s.peek(); c == 'n' && s.literal("null") || c == '"' && s.literal(`""`) {
			continue
		}
		s.field(p, t)
		if p == partUpdated && t.UpdatedAt.After(s.now) {
			t.TimeField = name
		}
	}
	s.seen |= seen
	s.require(t.ID != "")
}

// exactPart returns the part that a name stands for in one of its usual spellings, or else partCount.
func exactPart(name string) part {
	switch name {
	case "id":
		return partID
	case "title":
		return partTitle
	case "status":
		return partStatus
	case "assignedTo", "assignee", "assigned_to":
		return partHolder
	case "updatedAt", "updated_at":
		return partUpdated
	case "idle_minutes", "idleMinutes":
		return partIdle
	case "failures":
		return partFailures
	case "backup":
		return partBackup
	case "blocked_by", "blockedBy":
		return partBlockedBy
	case "parent":
		return partParent
	case "defer_until", "deferUntil":
		return partDeferUntil
	case "stall_minutes", "stallMinutes":
		return partStall
	}
	return partCount
}

func (s *fastScanner) field(p part, t *task.Task) {
	var active time.Time
	switch p {
	case partID:
		t.ID = s.id()
	case partTitle:
		t.Title = s.quoted()
		s.require(strings.TrimSpace(t.Title) != "")
	case partStatus:
		var known bool
		t.Status, known = s.statuses.parse(s.quoted())
		s.require(known)
	case partHolder:
		t.Assignee = s.name()
	case partBackup:
		t.Backup = s.name()
	case partUpdated:
		active = s.time()
	case partIdle:
		active = s.now.Add(-toDuration(s.number(task.MaxDuration.Minutes()))).UTC()
	case partDeferUntil:
		t.DeferUntil = s.time()
	case partStall:
		t.Stall = new(toDuration(s.number(task.MaxDuration.Minutes())))
	case partFailures:
		count := s.number(maxFailures)
		t.Failures = int(count)
		s.require(float64(t.Failures) == count)
	case partParent:
		t.Parent = s.id()
	case partBlockedBy:
		s.require(s.take('['))
		start := len(s.links)
		for more := !s.take(']'); more; more = s.more(']') {
			s.links = append(s.links, s.id())
			t.BlockedBy = slices.Clip(s.links[start:])
		}
	case partCount:
	}
	if active.After(t.UpdatedAt) {
		t.UpdatedAt = active
	}
}

// skip passes over a field that means nothing to us, if it is a scalar or a list of them.
func (s *fastScanner) skip(name string) {
	const maxIgnored = 32
	if !slices.Contains(s.ignored, name) {
		s.require(len(s.ignored) < maxIgnored && !isMeaningful(name))
		s.ignored = append(s.ignored, name)
	}
	if !s.take('[') {
		s.skipScalar()
		return
	}
	for more := !s.take(']'); more; more = s.more(']') {
		s.skipScalar()
	}
}

func (s *fastScanner) skipScalar() {
	if s.peek() == '"' {
		s.quoted()
	} else if !s.literal("null") && !s.literal("true") && !s.literal("false") {
		s.digits()
	}
}

// isMeaningful reports whether a field of this name could change how the general path reads rows that all have an id.
func isMeaningful(name string) bool {
	return isOneOf(name, otherStatus, "jsonrpc", "details") ||
		slices.ContainsFunc(plainPaths[:], func(names []string) bool { return isOneOf(name, names...) }) ||
		slices.ContainsFunc(trackers, func(f *format) bool { return isOneOf(name, f.marks...) })
}
