package watcher

import (
	"bytes"
	"context"
	"errors"
	"time"

	"handoffwatch/core/machine/script"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/delivery"
)

// stepTimeout keeps a step well within its delivery's lease of a minute.
const stepTimeout = 20 * time.Second

// OnStep returns the command that runs a line of the shell in a folder, for each step of the group's boards until ctx ends.
func (g *Group) OnStep(ctx context.Context, line, folder string, warn func(what string, cause error)) *delivery.Command {
	job := script.Job{Name: "the --on-step command", Line: line, Folder: folder, Timeout: stepTimeout}
	run := func(ctx context.Context, step []byte) error {
		err := job.Run(ctx, bytes.NewReader(step), nil)
		failed, ok := errors.AsType[*script.RunError](err)
		if !ok {
			return err
		}
		// The error is stored with the delivery, so the command's own words are only shown.
		warn("a step was not taken", failed)
		return errors.New(failed.What)
	}
	serves := func(board string) bool { return g.Of(board) != nil }
	finished := func(ctx context.Context, board, taskID string) bool {
		w := g.Of(board)
		return w != nil && w.finished(ctx, taskID)
	}
	return &delivery.Command{Account: accounts.LocalID, Serves: serves, Run: run, Finished: finished, Stop: ctx.Done()}
}
