package board

import (
	"cmp"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/task"
)

// dayWriter adds to a Day.
type dayWriter struct {
	*Day
	// maxMarks bounds the rows that are not counters.
	maxMarks int
	// index finds a row by all that cannot change in it.
	index    map[Row]int
	names    map[string]uint8
	counters int
	changed  bool
}

func newDayWriter(day *Day, maxMarks int) *dayWriter {
	w := &dayWriter{Day: day, maxMarks: maxMarks, index: make(map[Row]int, len(day.Rows)), names: map[string]uint8{}}
	for i, row := range day.Rows {
		w.index[row.identity()] = i
		if row.Fact.isCounter() {
			w.counters++
		}
	}
	for i, name := range day.Names {
		w.names[task.NameKey(name)] = uint8(i + 1)
	}
	return w
}

func (f Fact) isCounter() bool { return f >= firstCounter && f < FactRecovery }

func (r Row) identity() Row {
	if r.Fact.isCounter() {
		r.Value = 0
	} else {
		r.First, r.Last = 0, 0
	}
	return r
}

func (w *dayWriter) row(at time.Time, fact Fact, name string) Row {
	minute := uint16(at.Sub(w.Start) / time.Minute)
	row := Row{Fact: fact, First: minute, Last: minute}
	key := task.NameKey(name)
	room := len(w.Names) < namedAgents || fact == FactGateReason && len(w.Names) < maxNames
	if key != "" && w.names[key] == 0 && room {
		w.Names = append(w.Names, task.Cut(name, task.MaxName))
		w.names[key] = uint8(len(w.Names))
	}
	row.Name = w.names[key]
	return row
}

func (w *dayWriter) add(row Row) {
	if row.Fact.isCounter() {
		w.counters++
	} else if len(w.Rows)-w.counters >= w.maxMarks {
		w.changed = w.changed || !w.Partial
		w.Partial = true
		return
	}
	w.index[row.identity()] = len(w.Rows)
	w.Rows = append(w.Rows, row)
	w.changed = true
}

// mark records a fact about a task at a time, and returns its row, or nil if the day is full.
func (w *dayWriter) mark(at time.Time, fact Fact, agent, taskID string) *Row {
	row := w.row(at, fact, agent)
	row.Value = TaskHash(taskID)
	if _, known := w.index[row.identity()]; !known {
		w.add(row)
	}
	i, known := w.index[row.identity()]
	if !known {
		return nil
	}
	marked := &w.Rows[i]
	marked.First = min(marked.First, row.First)
	marked.Last = max(marked.Last, row.Last)
	w.changed = true
	return marked
}

// addSighting brings the lasting marks up to date. Quiet calls write nothing, so a mark stays open until a list no longer shows it.
func (w *dayWriter) addSighting(at time.Time, seen *Sighting) {
	watched := w.row(at, FactWatched, "")
	if _, again := w.index[watched.identity()]; !again {
		w.open(w.Start, seen.before)
	}
	w.mark(at, FactWatched, "", "")
	for i := range w.Rows {
		row := &w.Rows[i]
		if row.Last == lastMinute && (row.Fact == FactHeld || row.Fact == FactStalled || row.Fact == FactFailing) {
			row.Last = max(row.First, watched.Last)
		}
	}
	w.open(at, seen.present)
}

// open marks facts as lasting from a time on.
func (w *dayWriter) open(at time.Time, facts []lasting) {
	for _, fact := range facts {
		if row := w.mark(at, fact.fact, fact.agent, fact.taskID); row != nil {
			row.Last = lastMinute
		}
	}
}

func (w *dayWriter) count(at time.Time, fact Fact, detail uint8, name string, count int) {
	if w.counters >= exactCounters {
		at = at.Truncate(time.Hour)
	}
	row := w.row(at, fact, name)
	row.Detail = detail
	if _, known := w.index[row]; !known {
		w.add(row)
	}
	w.Rows[w.index[row]].Value += uint32(count)
	w.changed = true
}

func (w *dayWriter) addEntry(entry *Entry) {
	for i := range entry.Steps {
		w.addStep(entry.At, &entry.Steps[i])
	}
	for i := range entry.Changes {
		w.addChange(entry.At, &entry.Changes[i])
	}
	if entry.Verdict != nil {
		w.addVerdict(entry.At, entry.Verdict)
	}
	if entry.Seen != nil {
		w.addSighting(entry.At, entry.Seen)
	}
	if entry.undelivered > 0 {
		w.count(entry.At, FactUndelivered, 0, "", entry.undelivered)
	}
}

func (w *dayWriter) addStep(at time.Time, step *Step) {
	kind := KindOf(step.Action)
	if kind == nil || step.IsCopy() {
		return
	}
	holder := cmp.Or(step.Assignee, step.Holder)
	carried := CarriedByRoute
	switch {
	case step.Action != step.Action.Rung():
		carried = CarriedInShadow
	case step.Via == 0 && !step.StartsProcess():
		carried = CarriedByCaller
	}
	w.count(at, kind.Fact, carried, holder, 1)
	if trouble, troubled := TroubleFact(step.State); troubled {
		w.mark(at, trouble, holder, step.TaskID)
	}
}

func (w *dayWriter) addChange(at time.Time, change *ladder.Change) {
	holder := cmp.Or(change.Assignee, change.Holder)
	switch {
	case change.Kind == ladder.Left:
		w.mark(at, FactLeft, "", change.TaskID)
	case change.Kind == ladder.Opened:
		trouble, _ := TroubleFact(change.State)
		w.mark(at, trouble, holder, change.TaskID)
		if change.Relapse {
			w.count(at, FactRelapse, 0, "", 1)
		}
	case change.Cancelled:
		w.mark(at, FactCancelled, holder, change.TaskID)
	default:
		w.mark(at, FactRecovered, holder, change.TaskID)
		recovery := w.row(at, FactRecovery, "")
		recovery.Detail = uint8(max(slices.Index(RecoverySteps[:], change.After), 0))
		recovery.Value = uint32(max(at.Sub(change.Since), 0) / time.Second)
		w.add(recovery)
		if change.Aided {
			w.count(at, FactAided, 0, "", 1)
		}
	}
}

func (w *dayWriter) addVerdict(at time.Time, verdict *Verdict) {
	if verdict.Passed {
		w.count(at, FactGatePassed, 0, "", 1)
		return
	}
	w.count(at, FactGateStopped, 0, "", 1)
	reasons := slices.Compact(slices.Sorted(slices.Values(verdict.Reasons)))
	for _, reason := range reasons {
		w.count(at, FactGateReason, 0, reason, 1)
	}
	w.Stops = append(w.Stops, Stop{
		At: at, Board: verdict.Board, TaskID: verdict.TaskID, HandoffID: verdict.HandoffID, Gate: verdict.Gate, Reasons: reasons,
	})
	w.Stops = w.Stops[max(len(w.Stops)-LatestStops, 0):]
}
