package gating

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/service/board"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// withBoard gives a JSON object that names a task and no board the board that verify would find for that task.
// The rest of its text stays as it is, and so does any other input, whose mistakes are the tool's to name.
func withBoard(ctx context.Context, s *frame.Session, object jsontext.Value) (jsontext.Value, error) {
	given, err := args.Parse(object)
	if err != nil || slices.ContainsFunc(given.Names(), func(name string) bool { return args.Fold(name) == "board" }) {
		return object, nil //nolint:nilerr // The tool names the mistake.
	}
	named, _ := args.Decode[struct {
		TaskID string `json:"task_id" arg:"id"`
	}](given, args.Options{})
	if named.TaskID == "" {
		return object, nil
	}
	name, err := s.Boards().OfWork(ctx, s.Project("."), named.TaskID)
	if err != nil || name == board.DefaultName {
		return object, err
	}
	member, err := jsontext.AppendQuote([]byte(`,"board":`), name)
	end := bytes.LastIndexByte(object, '}')
	return slices.Concat(object[:end], member, object[end:]), err
}

// setLeafBoards gives each leaf of a contract its task's board.
func setLeafBoards(ctx context.Context, s *frame.Session, arguments *frame.Arguments, members map[string]jsontext.Value) error {
	if leaf := members["handoff"]; leaf.Kind() == '{' {
		placed, err := withBoard(ctx, s, leaf)
		if err != nil {
			return err
		}
		arguments.Set("handoff", placed)
	}
	var leaves []jsontext.Value
	if json.Unmarshal(members["handoffs"], &leaves) != nil || len(leaves) == 0 {
		return nil //nolint:nilerr // It has none, or the tool names the mistake.
	}
	for i := range leaves {
		var err error
		if leaves[i], err = withBoard(ctx, s, leaves[i]); err != nil {
			return err
		}
	}
	arguments.Set("handoffs", leaves)
	return nil
}
