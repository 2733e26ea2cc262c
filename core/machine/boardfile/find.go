package boardfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/machine/project"
)

// ClaudeCode is the Kind of Claude Code's task lists. Their folder is made with the first task, so until then it is an empty board.
const ClaudeCode = "Claude Code's tasks"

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
	{"backlog/tasks", "Backlog.md", "backlog task list --json"},
	{".backlog/tasks", "Backlog.md", "backlog task list --json"},
	{"prd.json", "user stories", ""},
	{"tasks.json", "a task list", ""},
	{"tasks.csv", "a task list", ""},
}

// Find looks for the board of a project: a tracker's files, or else Claude Code's tasks. It tries a folder, then those above
// it in its repository, then the main checkout.
func Find(dir string, getenv func(string) string) (Found, error) {
	folders := project.Of(dir, getenv("HOME")).Folders()
	folders[0] = dir // Paths are shown as they were typed.
	for _, folder := range folders {
		if found, ok := inProject(folder); ok {
			return found, nil
		}
	}
	for _, folder := range folders {
		if list := claudeList(folder, getenv); list != "" {
			return Found{Kind: ClaudeCode, Path: list}, nil
		}
	}
	return Found{}, fmt.Errorf("found no board in %s: looked for beads (.beads), Task Master (.taskmaster), Backlog.md (backlog), "+
		"prd.json, tasks.json, tasks.csv and Claude Code's tasks. Name the board's file or folder", dir)
}

// At says what a path that the user named is: a board's file, a folder with a JSON file a task, or a project's folder.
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
	found, err := Find(path, getenv)
	// A repository's JSON files are its settings, and not its tasks.
	if _, tracked := inProject(path); tracked || exists(filepath.Join(path, ".git")) || !holdsOnlyJSON(path) {
		return found, err
	}
	return Found{Kind: "a folder of tasks", Path: path}, nil
}

// FileIn returns the path, from a project's folder, of the board that it keeps in one file. It is "" if there is none.
func FileIn(dir string) string {
	for _, sign := range signs {
		if sign.command == "" && exists(filepath.Join(dir, sign.path)) {
			return sign.path
		}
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

// Claude Code writes a dash for each of these characters, in the name of a task list and in that of a project.
var (
	notInListName    = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	notInProjectName = regexp.MustCompile(`[^A-Za-z0-9]`)
)

// claudeList returns the folder of the list that CLAUDE_CODE_TASK_LIST_ID names, else of the one named as the
// project's folder, else of the project's latest session that has tasks. It is "" if there is none.
func claudeList(dir string, getenv func(string) string) string {
	config := getenv("CLAUDE_CONFIG_DIR")
	if home := cmp.Or(getenv("HOME"), getenv("USERPROFILE")); config == "" && home != "" {
		config = filepath.Join(home, ".claude")
	}
	project, err := filepath.Abs(dir)
	if config == "" || err != nil {
		return ""
	}
	list := func(name string) string {
		return filepath.Join(config, "tasks", notInListName.ReplaceAllString(name, "-"))
	}
	if name := getenv("CLAUDE_CODE_TASK_LIST_ID"); name != "" {
		return list(name)
	}
	if named := list(filepath.Base(project)); isFolder(named) {
		return named
	}
	// A session's transcript is named by its id, and so is its list. Only the names are read.
	sessions, _ := os.ReadDir(filepath.Join(config, "projects", notInProjectName.ReplaceAllString(project, "-")))
	var latest string
	var latestAt time.Time
	for _, session := range sessions {
		folder := list(strings.TrimSuffix(session.Name(), ".jsonl"))
		if info, err := session.Info(); err == nil && isFolder(folder) && info.ModTime().After(latestAt) {
			latest, latestAt = folder, info.ModTime()
		}
	}
	return latest
}
