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

func (w *dayWriter) mark(at time.Time, fact Fact, agent, taskID string) {
	row := w.row(at, fact, agent)
	row.Value = TaskHash(taskID)
	i, known := w.index[row.identity()]
	if !known {
		w.add(row)
		return
	}
	w.Rows[i].First = min(w.Rows[i].First, row.First)
	w.Rows[i].Last = max(w.Rows[i].Last, row.Last)
	w.changed = true
}

// addHolders marks who holds what now. Quiet calls write nothing, so the holdings marked last are taken to have lasted until now.
func (w *dayWriter) addHolders(at time.Time, holdings []holding) {
	watched := w.row(at, FactWatched, "")
	if i, known := w.index[watched.identity()]; known && watched.Last > w.Rows[i].Last {
		for n, row := range w.Rows {
			if row.Fact == FactHeld && row.Last == w.Rows[i].Last {
				w.Rows[n].Last = watched.Last - 1
			}
		}
	}
	w.mark(at, FactWatched, "", "")
	for _, held := range holdings {
		w.mark(at, FactHeld, held.agent, held.taskID)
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

var stepFacts = map[ladder.Action]Fact{ladder.Nudge: FactNudge, ladder.Reassign: FactReassign, ladder.AskPerson: FactQuestion}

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
}

func (w *dayWriter) addStep(at time.Time, step *Step) {
	fact, onLadder := stepFacts[step.Action.Rung()]
	if !onLadder || step.IsCopy() {
		return
	}
	holder := cmp.Or(step.Assignee, step.Holder)
	carried := CarriedByRoute
	switch {
	case step.Action != step.Action.Rung():
		carried = CarriedInShadow
	case step.Via == 0:
		carried = CarriedByCaller
	}
	w.count(at, fact, carried, holder, 1)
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
	case change.Cancelled:
		w.mark(at, FactCancelled, holder, change.TaskID)
	default:
		w.mark(at, FactRecovered, holder, change.TaskID)
		recovery := w.row(at, FactRecovery, "")
		recovery.Detail = uint8(max(slices.Index(RecoverySteps[:], change.After), 0))
		recovery.Value = uint32(max(at.Sub(change.Since), 0) / time.Second)
		w.add(recovery)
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
	w.Stops = append(w.Stops, Stop{At: at, Board: verdict.Board, TaskID: verdict.TaskID, Gate: verdict.Gate, Reasons: reasons})
	w.Stops = w.Stops[max(len(w.Stops)-LatestStops, 0):]
}
