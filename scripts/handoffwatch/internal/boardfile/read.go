// Package boardfile finds a project's board, and reads a file, a folder or bytes into the tasks argument of watch.
package boardfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/board"
	"handoffwatch/core/text"
	"handoffwatch/core/tracker"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// MaxBytes is the largest board that the command reads.
const MaxBytes = tracker.LocalMaxBytes

// Read reads a file, a folder with a JSON file a task, or stdin for "-".
func Read(stdin io.Reader, name string) (jsontext.Value, error) {
	var data []byte
	var err error
	switch {
	case name == "-":
		data, err = readAll(stdin, name, 0)
	case isFolder(name):
		return readFolder(name)
	default:
		data, err = readFile(name)
	}
	if err != nil {
		return nil, err
	}
	return FromBytes(data)
}

// FromBytes makes the tasks argument: JSON as it is, any other text as a JSON string.
func FromBytes(data []byte) (jsontext.Value, error) {
	if len(data) > MaxBytes {
		return nil, args.LargerThan(MaxBytes)
	}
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

// Attach gives a call its tasks. For a deployment, it first makes a large board fit the limits there.
func Attach(s *frame.Session, arguments *frame.Arguments, tasks jsontext.Value) error {
	const (
		room    = args.MaxBytes - 256<<10 // The other arguments share the body.
		maxRows = 10_000
		// A row takes more bytes than this, so a smaller board is not worth reading twice.
		small = maxRows * len("1,\n")
	)
	if s.Remote() && len(tasks) > small {
		_, options, err := Rules(s, arguments)
		if err != nil {
			return err
		}
		var leftOut int
		tasks, leftOut, err = tracker.Fit(tasks, options, room, maxRows)
		if err != nil {
			return err
		}
		if leftOut > 0 && !s.JSON {
			s.Err.Say("To fit the deployment's limits, %s finished longest ago were left out of the list and its counts.",
				screen.Count(leftOut, "row"))
		}
	}
	arguments.Attach("tasks", tasks)
	return nil
}

// Rules reads the arguments of watch, and gives the options by which the command itself reads a board.
func Rules(s *frame.Session, arguments *frame.Arguments) (board.Settings, tracker.Options, error) {
	given, err := frame.Peek[board.Settings](arguments)
	if err != nil {
		return board.Settings{}, tracker.Options{}, err
	}
	settings := given.Over(&board.Record{})
	options, err := settings.Reading(s.Now(), board.Limits{})
	options.MaxBytes, options.MaxRows = MaxBytes, tracker.LocalMaxRows
	return settings, options, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, frame.Unreadable(path, err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	info, err := file.Stat()
	if err != nil {
		return nil, frame.Unreadable(path, err)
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
		return nil, frame.Unreadable(name, err)
	}
	return data.Bytes(), nil
}

// readFolder reads a folder that keeps a task a file. Only its JSON files are opened.
func readFolder(folder string) (jsontext.Value, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, frame.Unreadable(folder, err)
	}
	var files []tracker.File
	size := 0
	for _, entry := range entries {
		file, path := tracker.File{Name: entry.Name()}, filepath.Join(folder, entry.Name())
		if strings.EqualFold(filepath.Ext(file.Name), ".json") && !strings.HasPrefix(file.Name, ".") {
			info, err := os.Stat(path)
			switch {
			case errors.Is(err, fs.ErrNotExist) && entry.Type().IsRegular():
				continue // Its task was deleted since the folder was listed.
			case err != nil:
				return nil, frame.Unreadable(path, err)
			case !info.Mode().IsRegular():
				return nil, frame.Unreadable(path, errors.New("it is not a plain file"))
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
