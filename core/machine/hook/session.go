package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
)

// Session is what this machine knows of one session of a harness. Its process, paths and words never leave the machine.
type Session struct {
	// ID is the harness's own, and is "" if the harness gave none.
	ID      string `json:"id"`
	Harness string `json:"harness"`
	// Agent is the name under which it checks in. It is "" for the agent that a deployment's key is bound to.
	Agent string `json:"agent"`
	Board string `json:"board"`
	// Project is the main checkout, and Folder where the session works.
	Project string `json:"project"`
	Folder  string `json:"folder"`

	Process        process.Process `json:"process,omitzero"`
	Transcript     string          `json:"transcript,omitzero"`
	PermissionMode string          `json:"permission_mode,omitzero"`
	// Headless says that no person sits at the session.
	Headless bool `json:"headless,omitzero"`

	// Lists are those in which the harness would keep the session's tasks.
	Lists []harness.TaskList `json:"lists,omitzero"`
	// Tasks are those that it has claimed and not let go of, by their ids on the board.
	Tasks []string `json:"tasks,omitzero"`
	// Teammates run in this session's process. Each checks in under its own name, with this session's id.
	Teammates []Teammate `json:"teammates,omitzero"`

	// State is what the last event left it in, and Seen the time of that event.
	State ladder.AgentState `json:"state"`
	Seen  time.Time         `json:"seen"`
	// Turn is when the open turn began, or zero. An error, a limit or a crash leaves a turn open.
	Turn time.Time `json:"turn,omitzero"`
	// Interrupted says that a person stopped the last turn.
	Interrupted bool `json:"interrupted,omitzero"`

	// Words are the end of the last turn that took up a message, which was at WordsAt.
	Words   string    `json:"words,omitzero"`
	WordsAt time.Time `json:"words_at,omitzero"`
	// Command is what the open prompt asks about, if there is one.
	Command string `json:"command,omitzero"`
}

// Teammate is a named member of a session's agent team.
type Teammate struct {
	Name  string   `json:"name"`
	Tasks []string `json:"tasks,omitzero"`
}

// OwnTaskID is the id of the task that a session is while it speaks for no other.
func (s *Session) OwnTaskID() string { return "session:" + harness.ShortID(s.ID) }

// Sessions lists the sessions that this machine has seen on a board, the ended ones too, the last seen first.
func Sessions(boards *project.Boards, board string) ([]Session, error) {
	if boards.Data == "" {
		return nil, nil
	}
	files, err := os.ReadDir(folderIn(boards.Data))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the sessions: %w", err)
	}
	var sessions []Session
	prefix := boardPrefix(boards.Store, board)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		var kept struct {
			Session Session `json:"session"`
		}
		// A file that has just gone, or is damaged, is no session. That session's next event writes it anew.
		content, _ := os.ReadFile(filepath.Join(folderIn(boards.Data), file.Name()))
		if json.Unmarshal(content, &kept) == nil {
			sessions = append(sessions, kept.Session)
		}
	}
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.Seen.Compare(a.Seen) })
	return sessions, nil
}

func folderIn(data string) string { return filepath.Join(data, "hooks") }

// boardPrefix begins the names of the files of one board's sessions.
func boardPrefix(store, board string) string { return digest(store, strings.ToLower(board)) + "-" }

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
