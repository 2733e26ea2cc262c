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
)

// Entry is a project that is to be watched.
type Entry struct {
	Board string `json:"board"`
	// Folder is where a user would have typed up.
	Folder string    `json:"folder"`
	Seen   time.Time `json:"seen"`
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
			entry.Board, entry.Folder = s.Board, folder
		}
		if s.Seen.After(entry.Seen) {
			entry.Seen = s.Seen
		}
		r.entries[key] = entry
	}
	maps.DeleteFunc(r.entries, func(_ string, e Entry) bool { return now.Sub(e.Seen) >= Quiet })
	return r.entries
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

// rank says how well a folder stands for a board. No other project's session can move a board away from its own project.
func (r *Roster) rank(folder, board string) (rank int) {
	in := r.projectOf(folder)
	if !IsFolder(folder) || in.Bare() {
		return -1
	}
	if r.boards.Has(in, board) {
		rank += 2
	}
	if boardfile.HasList(folder) {
		rank++
	}
	return rank
}

// IsFolder reports whether a project's folder is still there.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
