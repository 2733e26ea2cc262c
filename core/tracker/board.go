package tracker

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

// maxWarnings keeps the result for a thoroughly broken board readable.
const maxWarnings = 50

// reading is one pass over a board's rows.
type reading struct {
	Options
	format *format
	// lookups are the format's paths and then the plain ones, for each part.
	lookups  [partCount][]lookup
	statuses statusMap
	times    timeReader
	numbers  numberReader
	board    Board
	// rows counts the rows so far, nested ones too.
	rows int
	// places maps an id to its index in board.Tasks. known maps a tracker's internal id, such as a UUID, to the visible one.
	places map[string]int
	known  map[string]string
	// typed lists the tasks whose blockers came as one piece of text.
	typed []int
	// outer and inner are the memory of the row being read, and of one nested in it.
	outer, inner row
	// qualifiers holds the rows' qualify functions, by their tasks' places.
	qualifiers map[int]func(string) string
	// superseded lists the tasks that lost to another row with their id.
	superseded map[int]bool
	// dayEnds holds, by id, the end of a day that a row gave as its last activity, where that is ahead of now.
	dayEnds map[string]time.Time
	issues  issueIndex
	// textIDs are those of a list whose rows have none, by row. hasWorkLeft says it of each of BMAD's epics that has stories.
	textIDs     []string
	hasWorkLeft map[string]bool
	// unnamedWaits counts the unfinished tasks that are said to have dependencies, and name none.
	unnamedWaits int
	unknownWords map[string]bool
	zoneWarned   bool
	unshown      int
}

func readBoard(list *listing, o Options) (Board, error) {
	r, err := readTasks(list, o)
	if err != nil {
		return Board{}, err
	}
	if err := CheckUnfinished(r.board.Tasks, o.MaxUnfinished, o.PastUnfinished); err != nil {
		return Board{}, err
	}
	r.board.Skipped += list.notes
	r.board.MorePages, r.board.MarkdownTable = list.more, list.markdownTable
	r.advise(list)
	return r.board, nil
}

// readTasks turns the rows into tasks with unique ids and resolved links.
func readTasks(list *listing, o Options) (*reading, error) {
	format := recognise(list)
	r, err := readRows(list, format, o, convention{}, convention{})
	if err != nil {
		return nil, err
	}
	// The last row may settle what the first one's 03/04/2026 or 1,440 means.
	order, newDates := r.times.order.settled()
	decimals, newNumbers := r.numbers.decimals.settled()
	if newDates || newNumbers {
		r, err = readRows(list, format, o, order, decimals)
		if err != nil {
			return nil, err
		}
	}
	if len(r.places) == 0 && len(r.board.Tasks) > 0 {
		first := r.board.Warnings[0]
		return nil, invalid("no row has an id that can be used (%s %s)", first.Path, first.Message)
	}
	r.resolveLinks()
	r.dropSuperseded()
	return r, nil
}

func readRows(list *listing, format *format, o Options, order, decimals convention) (*reading, error) {
	r := &reading{
		Options: o, format: format, lookups: format.lookups(), statuses: foldStatusMap(o.StatusMap),
		times:   timeReader{zone: o.Zone, order: order, serials: format.name == csvName},
		numbers: numberReader{decimals: decimals, doubtsPoints: format.commaDecimals},
		board:   Board{Format: format.name, Tasks: make([]task.Task, 0, len(list.entries))},
		places:  make(map[string]int, len(list.entries)),
	}
	if format.survey != nil {
		format.survey(r, list.entries)
	}
	rows := make([]parsedRow, 0, 1)
	for index := range list.entries {
		entry := &list.entries[index]
		remembered, found := entry.memo.recall(format)
		if !found {
			r.outer = row{reading: r, entry: *entry}
			r.outer.task.Row = index
			var err error
			rows, err = r.outer.parseWithNested(&r.inner, rows[:0])
			if err != nil {
				return nil, err
			}
			entry.memo.keep(format, rows)
			remembered = rows
		}
		for i := range remembered {
			r.rows++
			r.add(&remembered[i], index)
		}
		if r.MaxRows > 0 && r.rows > r.MaxRows {
			return nil, errTooManyRows(r.MaxRows)
		}
	}
	return r, nil
}

// parseWithNested appends the row and those nested in it to rows. It reuses the memory of inner.
func (r *row) parseWithNested(inner *row, rows []parsedRow) ([]parsedRow, error) {
	rows = append(rows, r.parse())
	if r.format.nested == "" {
		return rows, nil
	}
	children := r.fields.find(r.format.nested)
	for child := range children.items() {
		if r.MaxRows > 0 && len(rows) > r.MaxRows {
			return nil, errTooManyRows(r.MaxRows)
		}
		*inner = row{reading: r.reading, entry: entry{fields: child.object(), tag: r.tag}, parent: r}
		inner.task.Row = r.task.Row
		inner.place = showName(children.name()) + "[" + strconv.Itoa(len(rows)-1) + "]"
		rows = append(rows, inner.parse())
	}
	return rows, nil
}

// add puts a row's task on the board.
func (r *reading) add(row *parsedRow, index int) {
	if row.skipped {
		r.board.Skipped++
		return
	}
	place := len(r.board.Tasks)
	r.board.Tasks = append(r.board.Tasks, row.task)
	t := &r.board.Tasks[place]
	t.Row = index
	if t.ID == "" {
		return
	}
	if row.typedBlockers {
		r.typed = append(r.typed, place)
	}
	if row.qualify != nil {
		put(&r.qualifiers, place, row.qualify)
	}
	if row.innerID != "" {
		put(&r.known, row.innerID, t.ID)
	}
	if row.unnamedBlockers && !t.Status.Finished() {
		r.unnamedWaits++
	}
	if rival, twice := r.places[t.ID]; twice {
		earlier := &r.board.Tasks[rival]
		if earlier.UpdatedAt.After(t.UpdatedAt) {
			place, rival = rival, place
		}
		put(&r.superseded, rival, true)
		r.warnAt(index, row.idPath,
			"%s is also the id of tasks[%d], a duplicate; tasks[%d] is used, as the more recently updated or the later row",
			quote(t.ID), earlier.Row, r.board.Tasks[place].Row)
	}
	r.places[t.ID] = place
}

// put makes a map when it gets its first entry. Most boards need few of a reading's maps.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (r *reading) dropSuperseded() {
	if len(r.superseded) == 0 {
		return
	}
	kept := r.board.Tasks[:0]
	for place, t := range r.board.Tasks {
		if !r.superseded[place] {
			kept = append(kept, t)
		}
	}
	r.board.Tasks = slices.Clip(kept)
}

// CheckUnfinished refuses a list with more unfinished tasks than a limit. Zero means no limit. advice ends the refusal.
func CheckUnfinished(tasks []task.Task, limit int, advice string) error {
	unfinished := 0
	for i := range tasks {
		if !tasks[i].Status.Finished() {
			unfinished++
		}
	}
	if limit > 0 && unfinished > limit {
		return fault.At(fault.TooLarge, argument,
			"has %d unfinished tasks, more than the limit of %d; leave out the backlog or split the board%s", unfinished, limit, advice)
	}
	return nil
}

// warnAt notes something about a row, or about what lies at a path inside it.
func (r *reading) warnAt(index int, inside, format string, values ...any) {
	if len(r.board.Warnings) >= maxWarnings {
		r.unshown++
		return
	}
	path := joinPath(argument+"["+strconv.Itoa(index)+"]", inside)
	r.board.Warnings = append(r.board.Warnings, fault.Field{Path: path, Message: fmt.Sprintf(format, values...)})
}

// warn notes something about a field of the row, or with the zero field about the row.
func (r *row) warn(f field, format string, values ...any) {
	r.contextual = true
	path := ""
	if len(r.board.Warnings) < maxWarnings { // A path takes a search of the row.
		path = r.pathTo(f)
	}
	r.warnAt(r.task.Row, path, format, values...)
}

// pathTo spells the way to one of the row's fields from the row of the list.
func (r *row) pathTo(f field) string { return joinPath(r.place, showName(f.pathFrom(r.fields.value))) }

func joinPath(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

func showName(name string) string { return task.Cut(name, 80) }

// quote shows enough of a value to find it by, with its control characters escaped.
func quote(text string) string { return strconv.Quote(task.Cut(args.ShowKey(text), 40)) }
