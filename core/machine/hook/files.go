package hook

import (
	"bytes"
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

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/project"
)

// A session has two files, each with a lock. The record's is held for a moment, so no event is lost while a call is under way.
const (
	recordEnding = ".json"
	inboxEnding  = ".inbox"
)

// How long files outlast a session's last event: once it is over, and while it may only be idle.
const (
	keepEnded = 24 * time.Hour
	keepIdle  = 7 * 24 * time.Hour
)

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
		name, isRecord := strings.CutSuffix(file.Name(), recordEnding)
		if !isRecord || !strings.HasPrefix(name, prefix) {
			continue
		}
		if s := readSession(filepath.Join(folderIn(boards.Data), name)); s.Harness != "" {
			sessions = append(sessions, s)
		}
	}
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.Seen.Compare(a.Seen) })
	return sessions, nil
}

func readSession(path string) Session {
	s, _ := read[Session](path + recordEnding)
	s.path = path
	return s
}

func folderIn(data string) string { return filepath.Join(data, "hooks") }

// boardPrefix begins the names of the files of one board's sessions.
func boardPrefix(store, board string) string { return digest(store, strings.ToLower(board)) + "-" }

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// read needs no lock, since a file is only replaced whole. One that is missing or damaged is empty, and is written anew.
func read[Content any](path string) (content Content, saved []byte) {
	saved, _ = os.ReadFile(path)
	if json.Unmarshal(saved, &content, jsontext.AllowInvalidUTF8(true)) != nil {
		return *new(Content), nil
	}
	return content, saved
}

// write replaces a file whose lock is held, unless it is as it was saved. It does not wait for the disk, as the agent waits for it.
func write(path string, content any, saved []byte) ([]byte, error) {
	encoded, err := json.Marshal(content, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil || bytes.Equal(encoded, saved) {
		return saved, err
	}
	if err := os.WriteFile(path+".new", encoded, 0o600); err != nil {
		return saved, err
	}
	return encoded, os.Rename(path+".new", path)
}

// edit lets change amend a file, under its lock. Change may save what it has done so far.
// Where nothing can be kept, as in a sandbox with a read-only home, change gets content as it is.
func edit[Content any](ctx context.Context, b *Inbox, ending string, content *Content, change func(save func())) error {
	path, unlock, err := b.session.path+ending, func() {}, errors.New("there is no home folder")
	if b.Boards.Data != "" {
		unlock, err = project.Lock(ctx, path)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("another hook of this session is still waiting for the service")
	}
	if err != nil {
		b.cannotKeep(err)
		change(func() {})
		return nil
	}
	defer unlock()
	var saved []byte
	*content, saved = read[Content](path)
	save := func() {
		if saved, err = write(path, content, saved); err != nil {
			b.cannotKeep(err)
		}
	}
	change(save)
	save()
	return nil
}

func (b *Inbox) cannotKeep(err error) {
	if !b.forgetful {
		b.Boards.Warn("the hook cannot keep its state: %v", err)
	}
	b.forgetful = true
}

// sweep removes the files of sessions that are long over, of any board.
func sweep(data string, now time.Time) {
	files, _ := os.ReadDir(folderIn(data)) // What cannot be removed now is tried again at the next sweep.
	over := map[string]bool{}
	for _, file := range files {
		name, _, _ := strings.Cut(file.Name(), ".")
		if _, known := over[name]; !known {
			over[name] = isOver(filepath.Join(folderIn(data), name), file, now)
		}
		if over[name] {
			_ = os.Remove(filepath.Join(folderIn(data), file.Name()))
		}
	}
}

// isOver judges the session at a path, of which file is one.
func isOver(path string, file fs.DirEntry, now time.Time) bool {
	info, err := file.Info()
	if err != nil || now.Sub(info.ModTime()) < keepEnded {
		return false
	}
	s := readSession(path)
	if s.Harness == "" {
		// Its first hook may be writing the record just now, which only the disk's own clock can tell.
		return time.Since(info.ModTime()) >= keepEnded
	}
	age := now.Sub(s.Seen)
	return age >= keepIdle || age >= keepEnded && (s.State == ladder.AgentEnded || s.Process.Gone())
}
