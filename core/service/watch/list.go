package watch

import (
	"cmp"
	"context"
	"maps"

	"handoffwatch/core/tracker"
)

type readListKey struct{}

type readList struct {
	tracker.Board
	by tracker.Options
}

// WithList spares a call of watch in this process from reading its tasks again. The caller passes them to keep once it has read them.
func WithList(ctx context.Context) (_ context.Context, keep func(list tracker.Board, by tracker.Options)) {
	read := new(readList)
	return context.WithValue(ctx, readListKey{}, read), func(list tracker.Board, by tracker.Options) { *read = readList{list, by} }
}

// readList reads the tasks, with their file's time, and adds the machine's lists.
func (a *Args) readList(ctx context.Context, o tracker.Options) (list tracker.Board, err error) {
	// The board's saved settings may be others than the caller's.
	if read, ok := ctx.Value(readListKey{}).(*readList); ok && read.Format != "" && readAlike(read.by, o) {
		list, err = read.Board, tracker.CheckUnfinished(read.Tasks, o.MaxUnfinished, o.PastUnfinished)
	} else {
		list, err = tracker.ReadArgument(a.Tasks, o)
	}
	if err != nil {
		return list, err
	}
	if a.Machine == nil {
		list.Date(a.FileTime)
		return list, nil
	}
	list.Date(cmp.Or(a.Machine.FileTime, a.FileTime))
	err = a.Machine.Join(&list, o)
	return list, err
}

func readAlike(a, b tracker.Options) bool {
	return a.Zone.String() == b.Zone.String() && (a.Zone == nil) == (b.Zone == nil) && maps.Equal(a.StatusMap, b.StatusMap) &&
		a.DefaultHolder == b.DefaultHolder && a.MaxRows == b.MaxRows && a.MaxBytes == b.MaxBytes
}
