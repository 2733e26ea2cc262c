package project

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/service/board"
	"handoffwatch/core/service/history"
	"handoffwatch/core/text"
)

// MaxName is the most characters in a board's name.
const MaxName = 100

// Call runs a tool on the chosen store or deployment.
type Call func(ctx context.Context, tool string, arguments []byte) (jsontext.Value, error)

// Boards chooses the board of a command that was given none. The data folder remembers its choices.
type Boards struct {
	// Data is the data folder. With none, or in a DryRun, nothing new is remembered.
	Data   string
	DryRun bool
	// Store tells a table or a deployment from any other, and is "" for the data folder's own store.
	Store string
	Call  Call
	Warn  func(format string, values ...any)
}

const projectsFile = "projects.json"

// claim gives a board to a project, or to a part of it.
type claim struct {
	Board string `json:"board"`
	Root  string `json:"root"`
	// Origin tells a project that has moved from a namesake.
	Origin string `json:"origin,omitzero"`
	// Checkout and Subfolder narrow the claim to one worktree, and to one folder of each worktree.
	Checkout  string `json:"checkout,omitzero"`
	Subfolder string `json:"subfolder,omitzero"`
	// HasList says that the subfolder keeps a task list of its own.
	HasList bool `json:"has_list,omitzero"`
}

func (c claim) covers(p Project) bool {
	return c.Root == validText(p.Root) && (c.Checkout == "" || c.Checkout == validText(p.Checkout)) &&
		Within(validText(p.Subfolder()), cmp.Or(c.Subfolder, "."))
}

// validText is a path as it comes back from JSON.
func validText(path string) string { return string([]rune(path)) }

// nearest returns the narrowest claim that covers a project's folder, or the zero claim.
func nearest(claims []claim, p Project) (found claim) {
	for _, c := range claims {
		narrower := cmp.Or(cmp.Compare(len(c.Subfolder), len(found.Subfolder)), cmp.Compare(len(c.Checkout), len(found.Checkout)))
		if c.covers(p) && narrower >= 0 {
			found = c
		}
	}
	return found
}

func claimed(claims []claim, name string) bool {
	return slices.ContainsFunc(claims, func(c claim) bool { return c.Board == name })
}

// Of returns the board of a project. The first project of a name gets "app", and a later one "globex/app".
func (b *Boards) Of(ctx context.Context, p Project) (name string, err error) {
	if name, err := b.known(p); name != "" || err != nil {
		return name, err
	}
	err = update(ctx, b, projectsFile, func(claims []claim) []claim {
		claims = admit(claims, p)
		name = nearest(claims, p).Board
		return claims
	})
	return name, err
}

// known is Of, but "" for a project that has no board yet.
func (b *Boards) known(p Project) (string, error) {
	claims, err := load[claim](b, projectsFile)
	return nearest(claims, p).Board, err
}

// Has reports whether a board is a project's own.
func (b *Boards) Has(p Project, board string) bool {
	own, _ := b.known(p) // Whoever chooses a board meets the error.
	return strings.EqualFold(own, board)
}

// admit gives a project a board, unless it has one. A project that has moved keeps the one that it had.
func admit(claims []claim, p Project) []claim {
	if nearest(claims, p).Board != "" {
		return claims
	}
	origin := p.origin()
	moved := slices.IndexFunc(claims, func(c claim) bool {
		return c.Subfolder == "" && c.Origin == origin && filepath.Base(c.Root) == filepath.Base(p.Root) && !exists(c.Root)
	})
	if moved >= 0 {
		former := claims[moved].Root
		for i := range claims {
			if claims[i].Root == former {
				claims[i].Root = validText(p.Root)
			}
		}
		return claims
	}
	folder := p.Root
	if folder == p.gitDir {
		folder = strings.TrimSuffix(folder, ".git")
	}
	name := freeName(folder, 1, func(name string) bool { return claimed(claims, name) })
	return append(claims, claim{Board: name, Root: validText(p.Root), Origin: origin})
}

// Settle is Of for a command that can spare a call. The first time in a worktree or subfolder, it makes two exceptions,
// which Of then follows:
//
//   - A board that is already watched under that folder's own name stays its board.
//   - Two lists cannot share ladders. So a subfolder with a list gets "shop/api" if the project's board has another.
func (b *Boards) Settle(ctx context.Context, p Project, hasList func(folder string) bool) (string, error) {
	settles := func(c claim) bool { return c.covers(p) && c.Subfolder == validText(p.Subfolder()) }
	claims, err := load[claim](b, projectsFile)
	if err != nil {
		return "", err
	}
	if p.Folder == p.Root || slices.ContainsFunc(claims, settles) {
		return b.Of(ctx, p)
	}
	if above := p.Folders()[1]; p.Folder != p.Checkout && above != p.Checkout && !hasList(p.Folder) {
		// The list that is watched from here may be that of a folder above.
		if _, err := b.Settle(ctx, Project{p.Root, p.Checkout, above, p.gitDir}, hasList); err != nil {
			return "", err
		}
	}
	ownName := lastParts(p.Folder, 1)
	watched, err := b.ask(ctx, "board", ownName)
	if err != nil {
		// A deployment that is down must not stop the start. The next start asks again.
		return b.Of(ctx, p)
	}
	var settled claim
	err = update(ctx, b, projectsFile, func(claims []claim) []claim {
		claims = admit(claims, p)
		settled = nearest(claims, p)
		if settles(settled) {
			return claims
		}
		settled = claim{Board: settled.Board, Root: settled.Root, Subfolder: validText(p.Subfolder())}
		settled.HasList = p.Folder != p.Checkout && hasList(p.Folder)
		if !settled.HasList {
			settled.Checkout = validText(p.Checkout)
		}
		listed := slices.ContainsFunc(claims, func(c claim) bool { return c.Board == settled.Board && c.HasList })
		switch {
		case len(watched) > 0 && !claimed(claims, ownName):
			settled.Board = ownName
		case settled.HasList && (listed || hasList(p.Checkout)):
			settled.Board = freeName(filepath.Join(p.Root, p.Subfolder()), 2, func(name string) bool { return claimed(claims, name) })
		}
		return append(claims, settled)
	})
	return settled.Board, err
}

// freeName names a board after the last parts of a path: at least so many, and more while the name is taken.
func freeName(path string, parts int, taken func(string) bool) string {
	for ; parts <= strings.Count(filepath.ToSlash(path), "/"); parts++ {
		if name := lastParts(path, parts); !taken(name) {
			return name
		}
	}
	// Paths can differ only in case, or beyond the length of a name.
	for number := 2; ; number++ {
		if name := lastParts(filepath.Join(path, strconv.Itoa(number)), 2); !taken(name) {
			return name
		}
	}
}

// lastParts makes a board's name of the end of a path. Of one that is too long, a folder keeps its start and a path its end.
func lastParts(path string, count int) string {
	parts := strings.Split(filepath.ToSlash(path), "/")
	name := []rune(strings.ToLower(text.Line(strings.Join(parts[max(len(parts)-count, 0):], "/"))))
	if count == 1 {
		name = name[:min(len(name), MaxName)]
	}
	return cmp.Or(strings.TrimSpace(string(name[max(len(name)-MaxName, 0):])), board.DefaultName)
}

// ask lists the watched boards that one argument of the boards tool selects.
func (b *Boards) ask(ctx context.Context, argument, value string) ([]history.Board, error) {
	reply, err := b.Call(ctx, "boards", encode(map[string]string{argument: value}))
	if err != nil {
		return nil, err
	}
	var list history.BoardList
	if err := json.Unmarshal(reply, &list); err != nil {
		return nil, err
	}
	// A deployment of an earlier release ignores task_id, and lists every board.
	for _, warning := range list.Warnings {
		if warning.Path == argument {
			return nil, nil
		}
	}
	return list.Boards, nil
}
