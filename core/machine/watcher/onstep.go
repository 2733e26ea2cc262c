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

// OnStep returns the command that runs a line of the shell in a folder, for each of the board's steps until ctx ends.
func (w *Watcher) OnStep(ctx context.Context, line, folder string) *delivery.Command {
	job := script.Job{Name: "the --on-step command", Line: line, Folder: folder, Timeout: stepTimeout}
	run := func(ctx context.Context, step []byte) error {
		err := job.Run(ctx, bytes.NewReader(step), nil)
		failed, ok := errors.AsType[*script.RunError](err)
		if !ok {
			return err
		}
		// The error is stored with the delivery, so the command's own words are only shown.
		w.Warn("a step was not taken", failed)
		return errors.New(failed.What)
	}
	return &delivery.Command{Account: accounts.LocalID, Board: w.Board, Run: run, Finished: w.finished, Stop: ctx.Done()}
}
