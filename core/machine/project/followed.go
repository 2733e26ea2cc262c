package project

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

const followedFile = "followed.json"

// Followed is a harness's task list that had work under way when up last read it. It stays watched, however old it gets.
type Followed struct {
	Store  string `json:"store,omitzero"`
	Board  string `json:"board"`
	Folder string `json:"folder"`
	Prefix string `json:"prefix,omitzero"`
	// Session is the session of Agent whose own list it is, if it is one's.
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	// Guessed says that nothing but its name made it this project's.
	Guessed bool `json:"guessed,omitzero"`
}

func (b *Boards) follows(board string) func(Followed) bool {
	return func(f Followed) bool { return f.Store == b.storeID() && strings.EqualFold(f.Board, board) }
}

// Followed returns the lists that a board follows.
func (b *Boards) Followed(board string) ([]Followed, error) {
	lists, err := load[Followed](b, followedFile)
	return slices.DeleteFunc(lists, func(f Followed) bool { return !b.follows(board)(f) }), err
}

// Follow replaces the lists that a board follows.
func (b *Boards) Follow(ctx context.Context, board string, lists []Followed) error {
	return update(ctx, b, followedFile, func(all []Followed) []Followed {
		all = slices.DeleteFunc(all, b.follows(board))
		for _, f := range lists {
			f.Store, f.Board = b.storeID(), board
			all = append(all, f)
		}
		// In one order, so that a quiet pass writes nothing.
		slices.SortFunc(all, func(x, y Followed) int {
			return slices.Compare([]string{x.Store, x.Board, x.Folder}, []string{y.Store, y.Board, y.Folder})
		})
		return all
	})
}

// Namesakes lists the boards of the other projects whose folders have this one's name. first says that it was seen before them.
func (b *Boards) Namesakes(p Project) (boards []string, first bool, err error) {
	claims, err := load[claim](b, projectsFile)
	for _, c := range claims {
		switch {
		case c.Root == validText(p.Root):
			first = first || len(boards) == 0
		case strings.EqualFold(filepath.Base(c.Root), filepath.Base(p.Root)) && exists(c.Root):
			boards = append(boards, c.Board)
		}
	}
	return boards, first || len(boards) == 0, err
}

// SameBoard reports whether two folders are watched on one board.
func (b *Boards) SameBoard(p, other Project) bool {
	own, _ := b.known(p) // Whoever chose the board has met any error.
	theirs, _ := b.known(other)
	return p.Root == other.Root && own == theirs
}
