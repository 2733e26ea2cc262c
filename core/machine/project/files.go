package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
)

// DataFolder is the folder that the user gave, or else where this system keeps a user's state.
func DataFolder(given string, getenv func(string) string) (string, error) {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	// No shell expands the "~" of --data=~/x or of a service's variable.
	if strings.HasPrefix(given, "~/") && home != "" {
		return filepath.Join(home, given[2:]), nil
	}
	state, local := getenv("XDG_STATE_HOME"), getenv("LOCALAPPDATA")
	switch {
	case given != "":
		return given, nil
	case filepath.IsAbs(state):
		return filepath.Join(state, "handoffwatch"), nil
	case runtime.GOOS == "windows" && local != "":
		return filepath.Join(local, "handoffwatch"), nil
	case home == "":
		return "", errors.New("there is no home folder to keep state in: give --data DIR or set HANDOFFWATCH_DATA")
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "handoffwatch"), nil
	default:
		return filepath.Join(home, ".local", "state", "handoffwatch"), nil
	}
}

// ReplaceFile writes by a rename, so that a full disk or a reader never meets half a file. It keeps a link and the mode.
func ReplaceFile(path string, data []byte) error {
	path = Real(path)
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return replace(path, data, mode)
}

// ReplacePrivateFile is ReplaceFile for one that only its owner may read, in a folder that is there.
func ReplacePrivateFile(path string, data []byte) error { return replace(path, data, 0o600) }

func replace(path string, data []byte, mode fs.FileMode) error {
	fresh, err := os.CreateTemp(filepath.Dir(path), ".handoffwatch-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(fresh.Name()) }() // After the rename there is nothing to remove.
	_, err = fresh.Write(data)
	if err := errors.Join(err, fresh.Chmod(mode), fresh.Sync(), fresh.Close()); err != nil {
		return err
	}
	return os.Rename(fresh.Name(), path)
}

// Lock waits until no other process holds a file of the data folder. The end of a process releases it too.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil // Nothing was written to it.
}

// load reads the entries of a file in the data folder. It takes no lock, since the file is only ever replaced whole.
func load[Entry any](b *Boards, file string) (entries []Entry, err error) {
	if b.Data == "" {
		return nil, nil
	}
	path := filepath.Join(b.Data, file)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the names of boards: %w", err)
	}
	// To start again unasked could give one project's board to another.
	if err := json.Unmarshal(content, &entries); err != nil {
		return nil, fmt.Errorf("%s is damaged. Mend it, or remove it to name the boards anew: %w", path, err)
	}
	return entries, nil
}

// update lets change amend the entries of a file. If it changes any, it is run again under a lock, and they are saved.
func update[Entry any](ctx context.Context, b *Boards, file string, change func([]Entry) []Entry) error {
	changed := func() ([]byte, error) {
		entries, err := load[Entry](b, file)
		if err != nil {
			return nil, err
		}
		before := encode(entries)
		if after := encode(change(entries)); !bytes.Equal(before, after) {
			return after, nil
		}
		return nil, nil
	}
	content, err := changed()
	if content == nil || b.DryRun || b.Data == "" {
		return err
	}
	path := filepath.Join(b.Data, file)
	unlock, err := Lock(ctx, path)
	if err == nil {
		defer unlock()
		content, err = changed()
	}
	if err == nil && content != nil {
		err = ReplaceFile(path, content)
	}
	if err != nil && ctx.Err() == nil {
		// A sandbox with a read-only home can still call a deployment.
		b.Warn("the board's name cannot be remembered: %v", err)
		return nil
	}
	return err
}

func encode(entries any) []byte {
	content, _ := json.Marshal(entries, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)) // Plain values always encode.
	return content
}
