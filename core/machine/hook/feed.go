package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
)

// coarsestTick is the longest for which a file system may give two writes the same time.
const coarsestTick = 2 * time.Second

// Feed follows the sessions' files for one reader. While no hook runs, a look at it costs one stat. The zero value has seen nothing.
type Feed struct {
	// read is the time of the folder, once that was old enough to tell any later write by.
	read time.Time

	gist string
	live []process.Process
}

// moved reports whether a file may have been written since the last call.
func (f *Feed) moved(data string) bool {
	info, err := os.Stat(folderIn(data))
	if err != nil || info.ModTime().Equal(f.read) {
		return false
	}
	if time.Since(info.ModTime()).Abs() > coarsestTick {
		f.read = info.ModTime()
	}
	return true
}

// Gist changes when a board's sessions do. One more tool call is no change.
func (f *Feed) Gist(boards *project.Boards, board string) string {
	if f.moved(boards.Data) {
		sessions, _ := Sessions(boards, board) // The next pass says what cannot be read.
		var parts []string
		f.live = nil
		for i := range sessions {
			parts = append(parts, gistOf(&sessions[i]))
			if sessions[i].Doing != ladder.AgentEnded {
				f.live = append(f.live, sessions[i].Process)
			}
		}
		slices.Sort(parts)
		f.gist = digest(parts...)
	}
	if slices.ContainsFunc(f.live, process.Process.Gone) {
		return f.gist + " and a death"
	}
	return f.gist
}

// gistOf first clears what each tool call changes. It adds what the service has been told, which follows the record by a moment.
func gistOf(s *Session) string {
	s.Seen, s.Worked = time.Time{}, time.Time{}
	for _, m := range s.members() {
		m.Loops = loops{}
	}
	record, _ := json.Marshal(s, jsontext.AllowInvalidUTF8(true), json.Deterministic(true)) // It came from JSON.
	_, told := read[mailboxes](s.path + inboxEnding)
	return digest(string(record), string(told))
}

// Heard returns the sessions, of any board of a store, that may have had an event since the last call.
func (f *Feed) Heard(boards *project.Boards) (sessions []Session) {
	since := f.read.Add(-coarsestTick)
	if !f.moved(boards.Data) {
		return nil
	}
	files, _ := os.ReadDir(folderIn(boards.Data)) // The hooks complain of a folder that cannot be used.
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), recordEnding)
		if !isRecord {
			continue
		}
		// A clock that was put back makes new files look old.
		if info, err := file.Info(); err != nil || info.ModTime().Before(since) && since.Before(time.Now()) {
			continue
		}
		if s := readSession(filepath.Join(folderIn(boards.Data), name)); strings.HasPrefix(name, boardPrefix(boards.Store, s.Board)) {
			sessions = append(sessions, s)
		}
	}
	return sessions
}
