package tracker

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/task"
)

// Fit makes the tasks argument of a large board small enough for a deployment: at most maxBytes and maxRows.
// It leaves out the fields that nobody reads, and then as many finished rows as it must, oldest first, which it counts.
// The rows keep their tracker's shape, so the deployment reads them by the board's saved settings.
// What still does not fit is returned as it is then, for the deployment to refuse.
func Fit(tasks jsontext.Value, o Options, maxBytes, maxRows int) (fitted jsontext.Value, leftOut int, err error) {
	list := listing{maxRows: o.MaxRows, keepsCells: true}
	if err := list.addText(tasks, 0); err != nil {
		return nil, 0, err
	}
	r, err := readTasks(&list, o)
	if err != nil {
		return nil, 0, err
	}
	if len(tasks) <= maxBytes && r.rows <= maxRows {
		return tasks, 0, nil
	}
	const wrapping = 64 << 10 // Room for a header, or for Task Master's tags.
	rows, size, count := make([][]byte, len(list.entries)), wrapping, r.rows
	for i, entry := range list.entries {
		rows[i] = list.slim(entry, r.format)
		size += list.sizeOf(rows[i])
	}
	for _, spare := range spareRows(r.board.Tasks, list.entries) {
		if size <= maxBytes && count <= maxRows {
			break
		}
		size, count = size-list.sizeOf(rows[spare.index]), count-max(spare.tasks, 1)
		rows[spare.index] = nil
		leftOut++
	}
	return list.join(rows), leftOut, nil
}

// spareRow is a row that may be left out.
type spareRow struct {
	index, tasks int
	updated      time.Time
	needed       bool
}

// spareRows lists the rows that no verdict depends on, oldest first.
func spareRows(tasks []task.Task, entries []entry) []spareRow {
	rows := make([]spareRow, len(entries))
	for i := range rows {
		rows[i] = spareRow{index: i, needed: openPullBody(entries[i].fields.value) != ""}
	}
	needed := Needed(tasks, func(t *task.Task) bool { return !t.Status.Finished() })
	for i := range tasks {
		row := &rows[tasks[i].Row]
		row.tasks++
		row.needed = row.needed || needed[i]
		if tasks[i].UpdatedAt.After(row.updated) {
			row.updated = tasks[i].UpdatedAt
		}
	}
	rows = slices.DeleteFunc(rows, func(row spareRow) bool { return row.needed })
	slices.SortStableFunc(rows, func(a, b spareRow) int { return a.updated.Compare(b.updated) })
	return rows
}

// Needed marks the wanted tasks and all that their verdicts depend on: the blockers, parents and children of each
// one that is unfinished, successors, and each holder's last finished task, which shows that the holder is busy.
func Needed(tasks []task.Task, wanted func(*task.Task) bool) []bool {
	needed := make([]bool, len(tasks))
	var queue []int
	need := func(i int) {
		if !needed[i] {
			needed[i] = true
			queue = append(queue, i)
		}
	}
	places, lastDone := make(map[string]int, len(tasks)), map[string]int{}
	children := map[string][]int{}
	for i := range tasks {
		t := &tasks[i]
		places[t.ID] = i
		if t.Parent != "" {
			children[t.Parent] = append(children[t.Parent], i)
		}
		if wanted(t) || strings.Contains(t.Title, "[hw:") {
			need(i)
		}
		if last, seen := lastDone[t.Assignee]; t.Status == task.Done && (!seen || !t.UpdatedAt.Before(tasks[last].UpdatedAt)) {
			lastDone[t.Assignee] = i
		}
	}
	for _, i := range lastDone {
		need(i)
	}
	needID := func(id string) {
		if i, listed := places[id]; listed {
			need(i)
		}
	}
	for len(queue) > 0 {
		t := &tasks[queue[0]]
		queue = queue[1:]
		if t.Status.Finished() {
			continue
		}
		needID(t.Parent)
		for _, id := range t.BlockedBy {
			needID(id)
		}
		for _, child := range children[t.ID] {
			need(child)
		}
	}
	return needed
}

// readNames holds the folded name of every field that some format reads, at any depth.
var readNames = sync.OnceValue(func() map[string]bool {
	all := slices.Concat(otherIDs, slices.Concat(plainPaths[:]...), []string{otherStatus, "login", "name", "displayname", "labels",
		"nodes"})
	for _, f := range trackers {
		all = slices.Concat(all, f.marks, f.uses, slices.Concat(f.paths[:]...))
	}
	names := map[string]bool{}
	for _, path := range all {
		for name := range strings.SplitSeq(path, ".") {
			names[fold(name)] = true
		}
	}
	return names
})

// slim writes a row without the fields that nobody reads.
func (l *listing) slim(row entry, f *format) []byte {
	if l.header != nil {
		if row.problem != "" {
			return l.record(append(row.cells, "(more cells)"))
		}
		return l.record(row.cells)
	}
	slim := appendSlim(nil, row.fields.value)
	if words := wordsOf(row.fields); f.readsWords && words.exists() && !readNames()[fold(words.name())] {
		member := appendRow(nil, words.name(), words.text())
		if len(slim) > len("{}") {
			member[0] = ','
			member = append(slim[:len(slim)-1], member...)
		}
		slim = member
	}
	var closes []string
	for _, match := range closedIssues(openPullBody(row.fields.value)) {
		closes = append(closes, match[0])
	}
	if closes != nil {
		slim, _ = jsontext.AppendQuote(append(slim[:len(slim)-1], `,"body":`...), strings.Join(closes, " ")) // It is valid UTF-8.
		slim = append(slim, '}')
	}
	return slim
}

func appendSlim(out []byte, v value) []byte {
	written := v.json()
	if !v.isList() && !v.isObject() {
		return append(out, written...)
	}
	out = append(out, written[0])
	for item := range v.items() {
		out = append(appendSlim(out, item), ',')
	}
	for member := range v.members() {
		name := member.name()
		if readNames()[fold(name)] {
			out, _ = jsontext.AppendQuote(out, name) // It is valid UTF-8.
			out = append(appendSlim(append(out, ':'), member), ',')
		} else if spells(name, "details") {
			out = appendLastNote(out, member)
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), written[len(written)-1])
}

// appendLastNote writes Task Master's details with nothing but the time of their last note.
func appendLastNote(out []byte, details value) []byte {
	times := progressNotes(details)
	if len(times) == 0 {
		return out
	}
	out, _ = jsontext.AppendQuote(out, details.name())
	return append(out, `:"`+noteStart+slices.MaxFunc(times, time.Time.Compare).Format(time.RFC3339Nano)+`>",`...)
}

// record writes one line of the table.
func (l *listing) record(cells []string) []byte {
	var line bytes.Buffer
	writer := csv.NewWriter(&line)
	writer.Comma = rune(l.header.body.separator)
	_ = writer.WriteAll([][]string{cells}) // A buffer takes all that it is given.
	return line.Bytes()
}

// sizeOf is what a row adds to the argument, in which a table travels as a JSON string.
func (l *listing) sizeOf(row []byte) int {
	if l.header != nil {
		row, _ = jsontext.AppendQuote(nil, row)
	}
	return len(row) + 1
}

// join wraps the rows that are not nil as the list was wrapped.
func (l *listing) join(rows [][]byte) jsontext.Value {
	if l.header != nil {
		var headings []string
		for _, c := range l.header.columns {
			headings = append(headings, c.heading)
		}
		table, _ := jsontext.AppendQuote(nil, append(l.record(headings), bytes.Join(rows, nil)...))
		return table
	}
	var keys []string
	lists := map[string][][]byte{}
	for i, row := range rows {
		key := l.entries[i].tag
		if row != nil && lists[key] == nil {
			keys = append(keys, key)
		}
		if row != nil {
			lists[key] = append(lists[key], row)
		}
	}
	var members [][]byte
	for _, key := range keys {
		list := slices.Concat([]byte("["), bytes.Join(lists[key], []byte(",")), []byte("]"))
		if key != "" {
			list = slices.Concat([]byte(`{"metadata":{},"tasks":`), list, []byte("}"))
		} else if plainName(l.key) == "offhand" {
			key = "todos"
		}
		name, _ := jsontext.AppendQuote(nil, cmp.Or(key, "tasks"))
		members = append(members, slices.Concat(name, []byte(":"), list))
	}
	if l.format != nil && l.format.derived {
		members = append(members, []byte(`"`+derivedKey+`":"`+l.format.name+`"`))
	}
	if l.more {
		members = append(members, []byte(`"has_more":true`))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
