package watcher

import (
	"context"
	"time"

	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/service/board"
	"handoffwatch/core/tracker"
)

// ChooseBoard names the board where the user has not. It is the project's, unless that has another list than the file that was named.
func (s *Survey) ChooseBoard(ctx context.Context, settings *board.Settings, now time.Time) (string, error) {
	name, err := s.Boards.Settle(ctx, s.Project, boardfile.HasList)
	if err != nil || !s.Source.Found() {
		return name, err
	}
	path := s.Source.Path()
	if path == "" {
		return name, s.Boards.KeepForTracker(ctx, name, s.Project.Folder, nil)
	}
	// A file that cannot be read has the board that it had. The first pass says what is wrong with it.
	options, _ := settings.Reading(now, board.Limits{Bytes: tracker.LocalMaxBytes, Rows: tracker.LocalMaxRows})
	text, _ := s.Source.Read(ctx)
	list, _ := tracker.Read(text, options)
	if s.Source.WholeProject() {
		return name, s.Boards.KeepForTracker(ctx, name, path, list.Tasks)
	}
	return s.Boards.OfProjectFile(ctx, name, path, list.Tasks)
}
