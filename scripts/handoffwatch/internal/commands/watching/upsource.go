package watching

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/machine/watcher"
	"handoffwatch/scripts/handoffwatch/internal/boardfile"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// upSource is where up reads its board.
type upSource struct {
	s *frame.Session
	// project is the folder that names the board, and in which commands run.
	project string
	// mutex lets String run beside read, which may change found.
	mutex   sync.Mutex
	found   boardfile.Found
	timeout time.Duration
	// follows says that the board is looked for again at each pass: Claude Code starts a new list with each session.
	follows bool
	// lastRead is the path that was last read well.
	lastRead string
}

func findSource(s *frame.Session, words []string, flags upFlags) (*upSource, error) {
	source := &upSource{s: s, project: ".", timeout: time.Duration(flags.sourceSeconds) * time.Second}
	path := "."
	if len(words) > 0 {
		path = words[0]
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, frame.Unreadable(path, err)
	}
	if flags.sourceCommand != "" {
		if !info.IsDir() {
			return nil, errors.New("PATH and " + s.Origin("source-command") + " each name a board: give only one")
		}
		source.project = path
		source.found.Command = flags.sourceCommand
		return source, nil
	}

	source.found, err = boardfile.At(path, s.Getenv)
	isProject := info.IsDir() && !sameFile(path, source.found.Path)
	if isProject {
		source.project = path
	}
	if err != nil && !flags.once && isProject && harness.Claude.UsedIn(s.Project(path).Folders()...) {
		source.follows = true // Claude Code makes its list with its first task.
		return source, nil
	}
	source.follows = isProject && source.found.Kind == boardfile.ClaudeCode
	return source, err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // A path that is missing is the same as no other.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// String says what is read. It never quotes the user's command, which may hold a token.
func (u *upSource) String() string {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	switch {
	case u.found.Kind != "":
		return u.found.String()
	case u.found.Command != "":
		return "the output of " + u.s.Origin("source-command")
	default:
		return "Claude Code's tasks (none yet)"
	}
}

// read returns the board as the tasks argument. A read that fails is an error, and never an empty board.
func (u *upSource) read(ctx context.Context) (jsontext.Value, error) {
	if u.follows {
		found, err := boardfile.Find(u.project, u.s.Getenv)
		if err != nil && u.found.Kind == "" {
			return nil, watcher.ErrNoBoardYet
		}
		if err != nil {
			return nil, err
		}
		u.mutex.Lock()
		u.found = found
		u.mutex.Unlock()
		u.follows = found.Kind == boardfile.ClaudeCode
	}
	if u.found.Path != "" {
		return u.readPath()
	}
	job := script.Job{Name: "the source command", Line: u.found.Command, Folder: cmp.Or(u.found.Folder, u.project), Timeout: u.timeout}
	output, err := job.Output(ctx, boardfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	return boardfile.FromBytes(output)
}

func (u *upSource) readPath() (jsontext.Value, error) {
	tasks, err := boardfile.Read(nil, u.found.Path)
	if err == nil {
		u.lastRead = u.found.Path
	}
	// Claude Code makes a list's folder with its first task. One that was there and has gone is a failed read.
	_, missing := os.Stat(u.found.Path)
	if errors.Is(missing, fs.ErrNotExist) && u.found.Kind == boardfile.ClaudeCode && u.lastRead != u.found.Path {
		return jsontext.Value("[]"), nil
	}
	return tasks, err
}
