package background

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/hook"
	"handoffwatch/core/machine/project"
)

const (
	rosterFile = "projects.json"
	// Quiet is how long a project is watched after its last session was heard.
	Quiet = 7 * 24 * time.Hour
	// Missing is how long a project's folder may be away, as for a new clone or a move, before the project is over.
	Missing = time.Hour
)

// Entry is a project that is to be watched.
type Entry struct {
	Board string `json:"board"`
	// Folder is where a user would have typed up.
	Folder string `json:"folder"`
	// Root is the main checkout, which outlasts a worktree.
	Root string    `json:"root"`
	Seen time.Time `json:"seen"`
	// Gone is when the folder was first missed, or zero while it is there.
	Gone time.Time `json:"gone,omitzero"`
}

// Roster lists the projects in which a session has checked in lately. It is saved, since an ended session's files go after a day.
type Roster struct {
	home      Home
	boards    *project.Boards
	projectOf func(folder string) project.Project

	feed hook.Feed
	// entries are keyed by the board's name in lower case.
	entries map[string]Entry
	saved   map[string]Entry
}

// Roster reads the saved one. If that cannot be read, it returns the error with one that starts from the sessions' files.
func (h Home) Roster(boards *project.Boards, projectOf func(string) project.Project) (*Roster, error) {
	r := &Roster{home: h, boards: boards, projectOf: projectOf, entries: map[string]Entry{}}
	err := h.load(rosterFile, &r.saved)
	maps.Copy(r.entries, r.saved)
	return r, err
}

// Forget removes the roster.
func (h Home) Forget() error { return h.remove(rosterFile) }

// Update takes in what the hooks have heard, and returns the projects to watch. The map is the roster's own.
func (r *Roster) Update(now time.Time) map[string]Entry {
	sessions := r.feed.Heard(r.boards)
	slices.SortFunc(sessions, func(a, b hook.Session) int { return a.Seen.Compare(b.Seen) })
	for i := range sessions {
		s := &sessions[i]
		key := strings.ToLower(s.Board)
		entry, known := r.entries[key]
		// The time of a session that died is when the watcher noticed.
		if s.Folder == "" || known && s.Died {
			continue
		}
		if folder := r.folderOf(s); !known || folder != entry.Folder && r.rank(folder, s.Board) > r.rank(entry.Folder, s.Board) {
			entry.Board, entry.Folder, entry.Root = s.Board, folder, s.Project
		}
		if s.Seen.After(entry.Seen) {
			entry.Seen = s.Seen
		}
		r.entries[key] = entry
	}
	maps.DeleteFunc(r.entries, func(_ string, e Entry) bool { return now.Sub(e.Seen) >= Quiet })
	for key, entry := range r.entries {
		r.entries[key] = r.locate(entry, now)
	}
	return r.entries
}

// locate notes a folder that has gone. If that was only a part of the project, the board is watched from the main checkout.
func (r *Roster) locate(entry Entry, now time.Time) Entry {
	switch {
	case isFolder(entry.Folder):
		entry.Gone = time.Time{}
	case r.rank(entry.Root, entry.Board) >= ownBoard:
		entry.Folder, entry.Gone = entry.Root, time.Time{}
	case entry.Gone.IsZero():
		entry.Gone = now
	}
	return entry
}

// Over takes out the projects whose folders have stayed away, and returns the boards that were their own.
func (r *Roster) Over(now time.Time) (boards []string) {
	for key, entry := range r.entries {
		if entry.Gone.IsZero() || now.Sub(entry.Gone) < Missing {
			continue
		}
		delete(r.entries, key)
		if r.boards.Has(r.projectOf(entry.Folder), entry.Board) || r.boards.Has(r.projectOf(entry.Root), entry.Board) {
			boards = append(boards, entry.Board)
		}
	}
	return boards
}

// Save writes the roster if it has changed.
func (r *Roster) Save() error {
	if maps.Equal(r.entries, r.saved) {
		return nil
	}
	r.saved = maps.Clone(r.entries)
	return r.home.save(rosterFile, r.entries)
}

// folderOf picks, among a session's folder and those above it, the best to watch its board from. Of equals it is the outermost.
func (r *Roster) folderOf(s *hook.Session) string {
	folders := r.projectOf(s.Folder).Folders()
	slices.Reverse(folders)
	return slices.MaxFunc(folders, func(a, b string) int { return cmp.Compare(r.rank(a, s.Board), r.rank(b, s.Board)) })
}

// ownBoard is the least rank of a folder whose own board it is.
const ownBoard = 2

// rank says how well a folder stands for a board. No other project's session can move a board away from its own project.
func (r *Roster) rank(folder, board string) (rank int) {
	in := r.projectOf(folder)
	if !isFolder(folder) || in.Bare() {
		return -1
	}
	if r.boards.Has(in, board) {
		rank += ownBoard
	}
	if boardfile.HasList(folder) {
		rank++
	}
	return rank
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
