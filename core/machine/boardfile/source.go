package boardfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
)

// ErrNoBoardYet is what a Source returns while there is nothing to watch. It is no failure.
var ErrNoBoardYet = errors.New("there is no board yet")

// Options say how a Source finds and reads its board.
type Options struct {
	// Command, if there is one, prints the board. Messages call it CommandName, since it may hold a token.
	Command, CommandName string
	Timeout              time.Duration
	// Waits lets a project of Claude Code have no board yet, as before its first task.
	Waits  bool
	Getenv func(string) string
}

// Source is a board that is read again and again.
type Source struct {
	// Folder is the project's folder, in which commands run.
	Folder string

	options Options
	// mutex lets String run beside Read, which may change found.
	mutex sync.Mutex
	found Found
	// follows says that the board is looked for again at each read: Claude Code starts a new list with each session.
	follows bool
	// lastRead is the path that was last read well.
	lastRead string
}

// Open finds the board at a path: a project's folder, or the board's own file or folder.
func Open(path string, options Options) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	if options.Command != "" {
		if !info.IsDir() {
			return nil, errors.New("PATH and " + options.CommandName + " each name a board: give only one")
		}
		return &Source{Folder: path, options: options, found: Found{Command: options.Command, Folder: path}}, nil
	}

	source := &Source{Folder: ".", options: options}
	source.found, err = At(path, options.Getenv)
	if !info.IsDir() || sameFile(path, source.found.Path) {
		return source, err
	}
	source.Folder = path
	if err != nil && options.Waits && harness.Claude.UsedIn(project.Of(path, options.Getenv("HOME")).Folders()...) {
		source.follows = true
		return source, nil
	}
	source.follows = source.found.Kind == ClaudeCode
	return source, err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // A path that is missing is the same as no other.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// String says what is read.
func (s *Source) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.found.Kind != "":
		return s.found.String()
	case s.found.Command != "":
		return "the output of " + s.options.CommandName
	default:
		return "Claude Code's tasks (none yet)"
	}
}

// Read returns the board as the tasks argument. A read that fails is an error, and never an empty board.
func (s *Source) Read(ctx context.Context) (jsontext.Value, error) {
	if s.follows {
		found, err := Find(s.Folder, s.options.Getenv)
		if err != nil && s.found.Kind == "" {
			return nil, ErrNoBoardYet
		}
		if err != nil {
			return nil, err
		}
		s.mutex.Lock()
		s.found = found
		s.mutex.Unlock()
		s.follows = found.Kind == ClaudeCode
	}
	if s.found.Path != "" {
		return s.readPath()
	}
	return s.found.run(ctx, s.options.Timeout)
}

func (s *Source) readPath() (jsontext.Value, error) {
	tasks, err := readPath(nil, s.found.Path)
	if err == nil {
		s.lastRead = s.found.Path
	}
	// Claude Code makes a list's folder with its first task. One that was there and has gone is a failed read.
	_, missing := os.Stat(s.found.Path)
	if errors.Is(missing, fs.ErrNotExist) && s.found.Kind == ClaudeCode && s.lastRead != s.found.Path {
		return jsontext.Value("[]"), nil
	}
	return tasks, err
}
