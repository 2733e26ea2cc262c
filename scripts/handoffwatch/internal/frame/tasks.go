package frame

import (
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/service/board"
	"handoffwatch/core/tracker"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// AttachTasks gives a call its tasks. For a deployment, it first makes a large board fit the limits there.
func (a *Arguments) AttachTasks(tasks jsontext.Value) error {
	const (
		room    = args.MaxBytes - 256<<10 // The other arguments share the body.
		maxRows = 10_000
		// A row takes more bytes than this, so a smaller board is not worth reading twice.
		small = maxRows * len("1,\n")
	)
	if s := a.session; s.Remote() && len(tasks) > small {
		_, options, err := a.Rules()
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
	a.Attach("tasks", tasks)
	return nil
}

// Rules reads the arguments of watch, and gives the options by which the command itself reads a board.
func (a *Arguments) Rules() (board.Settings, tracker.Options, error) {
	given, err := Peek[board.Settings](a)
	if err != nil {
		return board.Settings{}, tracker.Options{}, err
	}
	settings := given.OnBoard(&board.Record{})
	options, err := settings.Reading(a.session.Now(), board.Limits{})
	options.MaxBytes, options.MaxRows = tracker.LocalMaxBytes, tracker.LocalMaxRows
	return settings, options, err
}
