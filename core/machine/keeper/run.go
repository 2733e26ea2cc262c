// Package keeper starts agents that outlive the watcher. Each runs under a small process of ours, its keeper,
// which caps its log and notes how it ended. A record on disk keeps any watcher from starting it twice.
package keeper

import (
	"context"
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
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/task"
)

const (
	recordEnding = ".json"
	logEnding    = ".log"
	// keepFor is how long the files of a run that is over outlast its last change.
	keepFor = 7 * 24 * time.Hour
)

// Run is the latest start of a session, or of an agent that is launched.
type Run struct {
	Board string `json:"board"`
	// One of Session and Agent is set.
	Session string `json:"session,omitzero"`
	Agent   string `json:"agent,omitzero"`
	// Task is the one for which it was started, by the pass at At.
	Task string    `json:"task"`
	At   time.Time `json:"at"`
	// Number counts the starts. Resumed is the session's own count of its processes before this one.
	Number  int             `json:"number"`
	Resumed int             `json:"resumed,omitzero"`
	Keeper  process.Process `json:"keeper,omitzero"`
	Child   process.Process `json:"child,omitzero"`
	// Ended says that the child is known to be over, and Stopped that somebody asked it to end.
	Ended   bool `json:"ended,omitzero"`
	Stopped bool `json:"stopped,omitzero"`
	// Failure says why it could not start, or ended badly. It has no path and no output, and so may leave the machine.
	Failure string `json:"failure,omitzero"`
}

// Running reports whether the agent may still be at work. A command that launches one may leave it in the background,
// and the keeper then stays for as long as that can write to the log.
func (r *Run) Running() bool {
	if r.Ended {
		return r.Agent != "" && r.Failure == "" && r.Keeper.Lives()
	}
	return r.Keeper.Lives() || r.Child.Lives()
}

// Living is the id of the process whose end ends the run: the keeper's, unless that has been killed.
func (r *Run) Living() int {
	if r.Keeper.Lives() {
		return r.Keeper.ID
	}
	return r.Child.ID
}

// Runs are those of one data folder.
type Runs struct{ Data string }

func (r Runs) folder() string { return filepath.Join(r.Data, "runs") }

// path is that of a run's files, less their endings. A session has one, on however many boards it has worked.
func (r Runs) path(run *Run) string {
	name := []string{run.Session}
	if run.Session == "" {
		name = []string{strings.ToLower(run.Board), task.NameKey(run.Agent)}
	}
	return filepath.Join(r.folder(), fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", name))))
}

// Log is the file that has a run's output.
func (r Runs) Log(run *Run) string { return r.path(run) + logEnding }

// List returns the runs of every board, the latest first. It removes those that are long over.
func (r Runs) List() (runs []Run, err error) {
	if r.Data == "" {
		return nil, nil
	}
	files, err := os.ReadDir(r.folder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the agents that were started: %w", err)
	}
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), recordEnding)
		if !isRecord {
			continue
		}
		path := filepath.Join(r.folder(), name)
		run := read(path)
		if info, err := file.Info(); err != nil || time.Since(info.ModTime()) < keepFor || run.Running() {
			runs = append(runs, run)
			continue
		}
		for _, ending := range []string{logEnding, ".lock", recordEnding} {
			_ = os.Remove(path + ending) // The next pass tries again.
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return b.At.Compare(a.At) })
	return runs, nil
}

// read needs no lock, since a record is only replaced whole. One that is missing is that of no start.
func read(path string) (run Run) {
	content, _ := os.ReadFile(path + recordEnding)
	_ = json.Unmarshal(content, &run)
	return run
}

// amend changes a record under its lock, unless change fails.
func amend(ctx context.Context, path string, change func(*Run) error) error {
	unlock, err := project.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	run := read(path)
	if err := change(&run); err != nil {
		return err
	}
	content, _ := json.Marshal(run, jsontext.AllowInvalidUTF8(true)) // Plain values always encode.
	return project.ReplaceFile(path+recordEnding, content)
}
