package watcher

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Group holds the watchers of one process, one for each board. The zero value is empty.
type Group struct{ watchers sync.Map }

// Add puts a watcher in the group, until remove is called.
func (g *Group) Add(w *Watcher) (remove func()) {
	g.watchers.Store(strings.ToLower(w.Board), w)
	return func() { g.watchers.CompareAndDelete(strings.ToLower(w.Board), w) }
}

// Of returns a board's watcher, or nil.
func (g *Group) Of(board string) *Watcher {
	found, _ := g.watchers.Load(strings.ToLower(board))
	w, _ := found.(*Watcher) // It is nil if there is none.
	return w
}

// All lists the watchers by the names of their boards.
func (g *Group) All() (all []*Watcher) {
	for _, found := range g.watchers.Range {
		if w, ok := found.(*Watcher); ok {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(a, b *Watcher) int { return cmp.Compare(a.Board, b.Board) })
	return all
}

// Health is an error while any of the boards goes unwatched.
func (g *Group) Health() error {
	for _, w := range g.All() {
		if err := w.Health(); err != nil {
			return err
		}
	}
	return nil
}
