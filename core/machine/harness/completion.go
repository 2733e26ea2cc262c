package harness

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/text"
)

// Completion is an event of Claude Code on the way to completing a task: the PreToolUse of TaskUpdate, or TaskCompleted.
//
// TaskCompleted also fires for each task that a teammate still holds when its turn ends. The event is then just the same,
// and so is the task's file, which says in_progress either way. Only the call of TaskUpdate before it tells the two apart.
type Completion struct {
	Name     string `json:"hook_event_name"`
	Folder   string `json:"cwd"`
	Session  string `json:"session_id"`
	Task     any    `json:"task_id"`
	Teammate string `json:"teammate_name"`
	Team     string `json:"team_name"`
	Tool     string `json:"tool_name"`
	Input    struct {
		Task   any `json:"taskId"`
		Status any `json:"status"`
	} `json:"tool_input"`
}

// ReadCompletion reads the JSON that Claude Code gives the hook.
func ReadCompletion(data []byte) (event Completion, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return event, nil
	}
	if err := json.Unmarshal(text.UTF8(data), &event, jsontext.AllowInvalidUTF8(true)); err != nil {
		return event, fmt.Errorf("standard input is not an event of %s: %s", Claude.Title, args.SyntaxCause(err))
	}
	return event, nil
}

// TaskID returns the id of the task that the event is about, or "". It may be sent as a number.
func (c Completion) TaskID() string {
	for _, id := range []any{c.Task, c.Input.Task} {
		switch id := id.(type) {
		case string:
			return id
		case float64:
			return strconv.FormatFloat(id, 'f', -1, 64)
		}
	}
	return ""
}

// Irrelevant reports whether the event is a tool call that completes no task.
func (c Completion) Irrelevant() bool {
	return c.Name == "PreToolUse" && (c.Tool != "TaskUpdate" || c.Input.Status != "completed")
}

// CalledDone reports whether this is the TaskCompleted of a task that an agent has called done.
// The call of TaskUpdate leaves a mark in dir, which that event takes away.
func (c Completion) CalledDone(dir string) (bool, error) {
	mark := filepath.Join(dir, fmt.Sprintf("called-done-%x", sha256.Sum256([]byte(c.Session+"/"+c.TaskID()))))
	if c.Name == "PreToolUse" {
		return false, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(mark, nil, 0o600))
	}
	err := os.Remove(mark)
	if errors.Is(err, fs.ErrNotExist) {
		return c.Teammate == "", nil
	}
	return err == nil, err
}
