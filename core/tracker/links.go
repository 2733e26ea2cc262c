package tracker

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

func (r *row) readLinks() {
	if parent := r.find(partParent); r.single(parent) {
		r.task.Parent = r.idOf(parent)
	}
	blockers := r.find(partBlockedBy)
	if !r.single(blockers) {
		return
	}
	list := blockers.nodes()
	if !list.isList() {
		r.typedBlockers = blockers.isString()
		r.waitFor(blockers)
	}
	r.task.BlockedBy = slices.Grow(r.task.BlockedBy, list.count())
	for item := range list.items() {
		if !r.waitFor(field{value: item}) {
			return // One warning is enough for a list.
		}
	}
}

// waitFor adds the task that a field names to the blockers, and reports whether it could be read.
func (r *row) waitFor(f field) bool {
	if f.absent() {
		return true
	}
	id := r.idOf(f)
	if id != "" {
		r.task.BlockedBy = append(r.task.BlockedBy, id)
	}
	return id != ""
}

// idOf reads a link: an id, or an object that has one.
func (r *row) idOf(link field) string {
	id := link.word()
	for _, paths := range [...][]string{r.format.paths[partID], plainPaths[partID]} {
		for _, path := range paths {
			if id == "" {
				id = link.get(path).word()
			}
		}
	}
	if r.format.linkID != nil {
		id = cmp.Or(r.format.linkID(r, link.value), id)
	}
	if id == "" {
		r.fail(link, "must name tasks by their ids")
	}
	return id
}

// resolveLinks does what needs every id of the list.
func (r *reading) resolveLinks() {
	for _, place := range r.typed {
		t := &r.board.Tasks[place]
		t.BlockedBy = slices.Concat(r.splitIDs(t.BlockedBy[0]), t.BlockedBy[1:])
	}
	for place, qualify := range r.qualifiers {
		// Only ids of the list are kept, or a long tag before a million links would take gigabytes.
		t := &r.board.Tasks[place]
		links := t.BlockedBy
		t.BlockedBy = nil
		for _, id := range links {
			if blocker, ok := r.places[qualify(id)]; ok {
				t.BlockedBy = append(t.BlockedBy, r.board.Tasks[blocker].ID)
			}
		}
	}
	if len(r.known) == 0 {
		return
	}
	resolve := func(link *string) {
		if id, ok := r.known[*link]; ok && *link != "" && !r.listed(*link) {
			*link = id
		}
	}
	for place := range r.board.Tasks {
		t := &r.board.Tasks[place]
		resolve(&t.Parent)
		t.BlockedBy = slices.Clone(t.BlockedBy) // A Series may remember the original.
		for i := range t.BlockedBy {
			resolve(&t.BlockedBy[i])
		}
	}
}

func (r *reading) listed(id string) bool {
	_, ok := r.places[id]
	return ok
}

// splitIDs reads ids as people type them in one cell: "T-1, T-2", "#1 #2" or "['a', 'b']".
// What is an id of the list as it stands is never split.
func (r *reading) splitIDs(text string) []string {
	if r.listed(text) || r.known[text] != "" {
		return []string{text}
	}
	ids := make([]string, 0, strings.Count(text, ",")+1)
	for piece := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(",;|\n", c) }) {
		piece = strings.TrimSpace(piece)
		if !r.listed(piece) {
			piece = strings.Trim(piece, `[]"' `)
		}
		if r.listed(piece) || r.known[piece] != "" {
			ids = append(ids, piece)
			continue
		}
		// "Task 7" is one id that has left the list, and not a wait for the task "7".
		words, count := len(ids), 0
		for word := range strings.FieldsSeq(piece) {
			count++
			if !r.listed(word) {
				word = strings.TrimPrefix(word, "#")
			}
			if r.listed(word) {
				ids = append(ids, word)
			} else if !strings.ContainsAny(word, "0123456789") && count == 1 {
				break
			}
		}
		if len(ids) == words && piece != "" {
			ids = append(ids, piece)
		}
	}
	return ids
}

// linksAt yields the objects of a tracker's own list of links. Anything else there makes
// a bad row, since a wait that is overlooked leads to a nudge that nobody deserves.
func (r *row) linksAt(path string) iter.Seq[field] {
	return func(yield func(field) bool) {
		links := r.fields.find(path)
		if !r.single(links) {
			return
		}
		list := links.nodes()
		sound := list.isList()
		for item := range list.items() {
			sound = item.isObject() || item.absent()
			if !sound {
				break
			}
			if !yield(field{value: item}) {
				return
			}
		}
		if !sound {
			r.fail(links, "must be a list of links")
		}
	}
}
