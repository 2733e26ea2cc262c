package boardfile

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"handoffwatch/core/machine/project"
)

// Options say how a Source finds and reads its board.
type Options struct {
	// Command, if there is one, prints the board. Messages call it CommandName, since it may hold a token.
	Command, CommandName string
	Timeout              time.Duration
	Getenv               func(string) string
	// Unasked says that nobody has chosen to watch this very project.
	Unasked bool
}

// Source is a board that is read again and again.
type Source struct {
	// Folder is the project's folder, in which commands run.
	Folder string

	options Options
	// mutex lets String run beside Read, which may change found.
	mutex sync.Mutex
	found Found
	// named says that the user named the board, by its path or a command.
	named bool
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
		return &Source{Folder: path, options: options, found: Found{Command: options.Command, Folder: path}, named: true}, nil
	}

	found, err := At(path, options.Getenv)
	if err != nil && !errors.Is(err, ErrNoTracker) {
		return nil, err
	}
	if _, isBacklog := backlogTasks(path); info.IsDir() && !isBacklog && !sameFile(path, found.Path) {
		return &Source{Folder: path, options: options, found: found}, nil
	}
	own, _ := Find(".", options.Getenv) // With no tracker, the file is not that.
	isOwn := sameFile(own.Path, found.Path) || found.Command != "" && project.Real(own.Folder) == project.Real(found.Folder)
	return &Source{Folder: ".", options: options, found: found, named: !isOwn}, nil
}

// WholeProject reports whether the board is a project's own tracker, or that of a project with none.
func (s *Source) WholeProject() bool { return !s.named }

// Found reports whether there is a board to read.
func (s *Source) Found() bool { return s.current() != Found{} }

// Path is the board's file or folder. It is "" for a command's output, and while there is no tracker.
func (s *Source) Path() string { return s.current().Path }

// Signs lists the files and folders that change when the board does, as far as they are known.
func (s *Source) Signs() []string {
	switch found := s.current(); {
	case found.Path != "":
		return []string{found.Path}
	case found.Command == beadsExport:
		return []string{filepath.Join(found.Folder, ".beads", "last-touched"), filepath.Join(found.Folder, ".beads", "issues.jsonl")}
	default:
		return nil
	}
}

func (s *Source) current() Found {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.found
}

// In returns the same board as another of its project's worktrees has it. It is nil if that has no copy of its own.
func (s *Source) In(p project.Project, checkout string) *Source {
	found := s.current()
	place := project.Real(cmp.Or(found.Path, found.Folder, s.Folder))
	home := project.Of(place, s.options.Getenv("HOME"))
	inside, err := filepath.Rel(home.Checkout, place)
	// All worktrees share the database of beads, and a user's command is run only where they said.
	if err != nil || home.Root != p.Root || home.Checkout == checkout || found.Command == beadsExport || s.options.Command != "" {
		return nil
	}
	twin := filepath.Join(checkout, inside)
	if found.Path == "" {
		found, _ = inProject(twin)
	} else {
		found.Path = twin
	}
	if !exists(twin) || found.Kind == "" || found.Command == beadsExport {
		return nil
	}
	return &Source{options: s.options, found: found}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // A path that is missing is the same as no other.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// String says what is read.
func (s *Source) String() string {
	switch found := s.current(); {
	case found.Kind != "":
		return found.String()
	case found.Command != "":
		return "the output of " + s.options.CommandName
	default:
		return "this project's sessions"
	}
}

// Read returns the board as the package's Read does. A read that fails is an error, and never an empty board.
// Until the project has a tracker, each read looks for one, and may return ErrNoTracker.
func (s *Source) Read(ctx context.Context) ([]byte, error) {
	found := s.current()
	if found == (Found{}) {
		var err error
		if found, err = Find(s.Folder, s.options.Getenv); err != nil {
			return nil, err
		}
		s.mutex.Lock()
		s.found = found
		s.mutex.Unlock()
	}
	if found.Path != "" {
		return readPath(nil, found.Path)
	}
	if s.options.Unasked && found.Command == beadsExport {
		if err := checkUnaskedExport(found.Folder, s.options.Getenv); err != nil {
			return nil, err
		}
	}
	return found.run(ctx, s.options.Timeout)
}
