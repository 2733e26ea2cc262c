package tracker

import (
	"cmp"
	"slices"
)

// otherStatus holds the status in a list where no row has "status".
const otherStatus = "state"

// plainName names a plain list by the key that it was found under. Offhand's rows have our own fields.
func plainName(key string) string {
	if spells(key, "todos") {
		return "offhand"
	}
	return "plain"
}

// plain reads a list that has our own fields and no more.
var plain = format{name: "plain"}

// plainFormat returns the format of a list that no tracker wrote. Another name stands in for "id", "title" or "status"
// only where no row has ours, so an extra field changes nothing. Keys are those of all the rows.
func plainFormat(list *listing, keys uint64) *format {
	hasID, hasStatus := list.anyHas("id"), list.anyHas("status")
	hasOtherStatus := !hasStatus && list.any(func(o object) bool {
		_, known := ParseStatus(o.find(otherStatus).word())
		return known
	})
	hasTicks := keys&keysOf(ticks) != 0 && (!hasStatus && !hasOtherStatus && list.any(hasTick) || list.anyHas("passes"))
	hasTitle := keys&keysOf(wordNames[1:]) == 0 || list.anyHas("title")
	name := plainName(list.key)
	if hasID && hasTitle && !hasOtherStatus && !hasTicks && name == plain.name {
		return &plain
	}
	f := &format{name: name}
	if !hasID {
		f.paths[partID] = otherIDs
	}
	if !hasTitle {
		f.finish, f.readsWords = takeWords, true
	}
	if hasOtherStatus {
		f.paths[partStatus] = []string{otherStatus}
	}
	if hasTicks {
		f.marks, f.status = ticks, statusOrTicks
	}
	return f
}

func (l *listing) any(is func(object) bool) bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return is(e.fields) })
}

func (l *listing) anyHas(path string) bool { return l.any(func(o object) bool { return o.has(path) }) }

// wordNames are the names under which a row may say what its task is, the best first.
var wordNames = []string{"title", "name", "subject", "summary", "task", "description", "feature", "content", "text"}

func wordsOf(fields object) field {
	for _, name := range wordNames {
		if words := fields.find(name); words.isString() {
			return words
		}
	}
	return field{}
}

func takeWords(r *row) { r.task.Title = cmp.Or(r.task.Title, wordsOf(r.fields).text()) }

// looksLikeTask reports whether a row says which task it is, and how far that has come or who holds it.
func looksLikeTask(o object) bool {
	if o.keys == 0 {
		return false
	}
	_, hasState := ParseStatus(o.find(otherStatus).word())
	hasStanding := o.find("status").isString() || hasState || hasTick(o) || o.has(plainPaths[partHolder]...)
	return hasStanding && (o.has("id") || o.has(otherIDs...) || wordsOf(o).exists())
}

// withTextIDs has a list of tasks with no id in any row take its ids from their words.
func withTextIDs(f *format, list *listing) *format {
	if isTracker := f.provenBy != nil; f == &plain || isTracker && f != &prd || list.anyHas("id") {
		return f
	}
	named := *f
	named.paths[partID] = otherIDs
	if list.any(func(o object) bool { return o.has(otherIDs...) }) || !list.any(looksLikeTask) {
		return &named
	}
	named.readsWords = true
	named.id = func(r *row) string { return r.textIDs[r.task.Row] }
	named.survey = func(r *reading, entries []entry) {
		var taken uniqueIDs
		r.textIDs = make([]string, len(entries))
		for i, row := range entries {
			title := wordsOf(row.fields).word()
			if words := cmp.Or(row.fields.find("name").word(), title); words != "" {
				r.textIDs[i] = taken.take(idOfText(words), title, "")
				put(&r.known, words, r.textIDs[i]) // Links name it so.
			}
		}
	}
	return &named
}
