// Package boardfile finds a project's board, and reads a file, a folder or bytes into the tasks argument of watch.
package boardfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/script"
	"handoffwatch/core/text"
	"handoffwatch/core/tracker"
)

// MaxBytes is the largest board that the command reads.
const MaxBytes = tracker.LocalMaxBytes

// DefaultTimeout is how long an export may take.
const DefaultTimeout = 45 * time.Second

// Read reads a file, a folder with a file a task, or stdin for "-". In place of a file that its tracker leaves stale,
// it runs that tracker's export. The result is for tracker.Read, and for Argument.
func Read(ctx context.Context, stdin io.Reader, name string) ([]byte, error) {
	export, stale := liveExport(name)
	if !stale {
		return readPath(stdin, name)
	}
	tasks, err := export.run(ctx, DefaultTimeout)
	if err != nil {
		return nil, fmt.Errorf("beads does not keep %s fresh, so %s was run in its place, and %w. To judge the file as it is, pipe it in",
			name, export.Command, err)
	}
	return tasks, nil
}

// run reads a board from the output of its Command.
func (f Found) run(ctx context.Context, timeout time.Duration) ([]byte, error) {
	job := script.Job{Name: "the source command", Line: f.Command, Folder: f.Folder, Timeout: timeout}
	// A tracker's export was chosen by the files of the repository, and not by the user.
	if f.Kind != "" {
		job.Variables = append(script.FixedPath(filepath.SplitList(os.Getenv("PATH"))), gitrepo.InertVariables(ctx, f.Folder)...)
	}
	return job.Output(ctx, MaxBytes)
}

func readPath(stdin io.Reader, name string) ([]byte, error) {
	switch {
	case name == "-":
		return readAll(stdin, "standard input", 0)
	case isFolder(name):
		return readFolder(name)
	default:
		return readFile(name)
	}
}

// Argument makes the tasks argument: JSON as it is, any other text as a JSON string.
// That is a copy, so a caller that reads the board itself does so first.
func Argument(data []byte) (jsontext.Value, error) {
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, fault.At(fault.Invalid, "tasks", "%v", err)
	}
	value := jsontext.Value(bytes.TrimSpace(decoded))
	if kind := value.Kind(); (kind == '[' || kind == '{') && value.IsValid(jsontext.AllowDuplicateNames(true)) {
		return value, nil
	}
	if len(value) == 0 {
		// To the tool, blank text is an argument that was left out.
		return nil, fault.At(fault.Invalid, "tasks", "is empty; a board with no tasks is written []")
	}
	return jsontext.AppendQuote(make([]byte, 0, len(decoded)+len(decoded)/4), decoded)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	info, err := file.Stat()
	if err != nil {
		return nil, Unreadable(path, err)
	}
	return readAll(file, path, info.Size())
}

// readAll reads up to the limit. The size, where it is known, saves reading what is too large and growing the buffer.
func readAll(input io.Reader, name string, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, args.LargerThan(MaxBytes)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(input, MaxBytes+1)); err != nil {
		return nil, Unreadable(name, err)
	}
	if data.Len() > MaxBytes {
		return nil, args.LargerThan(MaxBytes)
	}
	return data.Bytes(), nil
}

// readFolder reads a folder that keeps a task a file. Only its JSON and Markdown files are opened.
func readFolder(folder string) ([]byte, error) {
	folder, isBacklog := backlogTasks(folder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, Unreadable(folder, err)
	}
	var files []tracker.File
	size := 0
	for _, entry := range entries {
		file, path := tracker.File{Name: entry.Name()}, filepath.Join(folder, entry.Name())
		if isBacklog && (entry.IsDir() || strings.EqualFold(file.Name, "readme.md")) {
			continue // With these alone, it is an empty board.
		}
		if tracker.MayHoldTask(file.Name) {
			info, err := os.Stat(path)
			switch {
			case errors.Is(err, fs.ErrNotExist) && entry.Type().IsRegular():
				continue // Its task was deleted since the folder was listed.
			case err != nil:
				return nil, Unreadable(path, err)
			case !info.Mode().IsRegular():
				return nil, Unreadable(path, errors.New("it is not a plain file"))
			}
			file.ModTime = info.ModTime()
			file.Data, err = readFile(path)
			if err != nil {
				return nil, err
			}
		}
		size += len(file.Data)
		if size > MaxBytes {
			return nil, args.LargerThan(MaxBytes)
		}
		files = append(files, file)
	}
	return tracker.Files(files)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Unreadable is the error for a file that cannot be read.
func Unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if strings.Contains(name, "://") {
		return errors.New("a URL is not a file: fetch it and pipe it in, or use it as the source of a schedule")
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
