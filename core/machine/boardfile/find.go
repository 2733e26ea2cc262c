package boardfile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoffwatch/core/machine/project"
)

// ErrNoTracker says that a project keeps no board of its own. Its sessions may still have task lists.
var ErrNoTracker = errors.New("found no tracker: looked for beads (.beads), Task Master (.taskmaster), Backlog.md (backlog), " +
	"prd.json, tasks.json, tasks.csv, seeds (.seeds) and Ralph (.ralph)")

// Found is a board, and how to read it.
type Found struct {
	// Kind names the tracker for a person.
	Kind string
	// Path is the file or folder to read. It is empty where the board needs an export.
	Path string
	// Command is that export, to run in Folder. It is one of ours: no file has a say in it.
	Command, Folder string
}

func (f Found) String() string { return f.Kind + " (" + cmp.Or(f.Path, f.Command) + ")" }

// signs are the paths that show a tracker in a project's folder, the best first.
var signs = []struct{ path, kind, command string }{
	{".beads/issues.jsonl", "beads", ""},
	{".beads/beads.jsonl", "beads", ""},
	{".beads", "beads", beadsExport},
	{".taskmaster/tasks/tasks.json", "Task Master", ""},
	{"tasks/tasks.json", "Task Master", ""},
	{"backlog/tasks", "Backlog.md", ""},
	{".backlog/tasks", "Backlog.md", ""},
	{"prd.json", "user stories", ""},
	{"tasks.json", "a task list", ""},
	{"tasks.csv", "a task list", ""},
	{".seeds/issues.jsonl", "seeds", ""},
	{".ralph/agent/tasks.jsonl", "Ralph", ""},
}

// Find looks for a project's tracker: in a folder, then those above it in its repository, then the main checkout.
func Find(dir string, getenv func(string) string) (Found, error) {
	folders := project.Of(dir, getenv("HOME")).Folders()
	folders[0] = dir // Paths are shown as they were typed.
	for _, folder := range folders {
		if found, ok := inProject(folder); ok {
			return found, nil
		}
	}
	return Found{}, ErrNoTracker
}

// At says what a path that the user named is: a board's file, a folder with a file a task, or a project's folder.
func At(path string, getenv func(string) string) (Found, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Found{}, Unreadable(path, err)
	}
	if export, stale := liveExport(path); stale {
		return export, nil
	}
	if !info.IsDir() {
		return Found{Kind: "a task list", Path: path}, nil
	}
	if tasks, isBacklog := backlogTasks(path); isBacklog {
		return Found{Kind: "Backlog.md", Path: tasks}, nil
	}
	found, err := Find(path, getenv)
	// A repository's JSON files are its settings, and not its tasks.
	if _, tracked := inProject(path); tracked || exists(filepath.Join(path, ".git")) || !holdsOnlyJSON(path) {
		return found, err
	}
	return Found{Kind: "a folder of tasks", Path: path}, nil
}

// FileIn returns the path, from a project's folder, of its tracker's file or folder, or else of its only plan. It is "" if there is none.
func FileIn(dir string) string {
	for _, sign := range signs {
		if sign.command == "" && exists(filepath.Join(dir, sign.path)) {
			return sign.path
		}
	}
	if plans := Plans(dir); len(plans) == 1 {
		return plans[0].Place
	}
	return ""
}

// HasList reports whether a folder keeps a tracker of its own.
func HasList(dir string) bool {
	_, found := inProject(dir)
	return found
}

func inProject(dir string) (Found, bool) {
	for _, sign := range signs {
		path := filepath.Join(dir, filepath.FromSlash(sign.path))
		switch {
		case !exists(path):
		case (sign.kind == "seeds" || sign.kind == "Ralph") && isEmpty(path): // Both make the file before its first task.
		case sign.command != "":
			return Found{Kind: sign.kind, Command: sign.command, Folder: dir}, true
		default:
			if export, stale := liveExport(path); stale {
				return export, true
			}
			return Found{Kind: sign.kind, Path: path}, true
		}
	}
	return Found{}, false
}

// backlogTasks returns the folder of Backlog.md's tasks, if a path is that or the one above it.
func backlogTasks(path string) (string, bool) {
	for _, tasks := range []string{filepath.Join(path, "tasks"), path} {
		above, name := filepath.Split(project.Real(tasks))
		if name == "tasks" && strings.TrimPrefix(filepath.Base(above), ".") == "backlog" && isFolder(tasks) {
			return tasks, true
		}
	}
	return path, false
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// holdsOnlyJSON reports whether a folder's visible files are all JSON. It may have none if Claude Code has emptied it.
func holdsOnlyJSON(dir string) bool {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed holds no tasks that we can read.
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if strings.HasPrefix(entry.Name(), ".") {
			return entry.IsDir()
		}
		return !strings.EqualFold(filepath.Ext(entry.Name()), ".json")
	})
}
