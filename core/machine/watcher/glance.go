package watcher

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"time"

	"handoffwatch/core/machine/hook"
)

// NextGlance says when to look for a change: as each second turns, so that the process wakes once for all of its watchers.
func NextGlance() <-chan time.Time {
	return time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

// sentry tells whether a project has changed, from the times of its files and with no parsing of a list.
type sentry struct {
	sessions hook.Feed
	// mark is how the project looked as the last pass began.
	mark uint64
	// rested is when the next early pass may begin. Such passes take a tenth of the time at most, however slow the source.
	rested time.Time
}

// wait returns at a tick, or earlier if the project has changed.
func (w *Watcher) wait(ctx context.Context, ticks <-chan time.Time) (early bool) {
	for {
		var glance <-chan time.Time
		if w.Eager {
			glance = NextGlance()
		}
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
			return false
		case now := <-glance:
			if now.After(w.sentry.rested) && w.mark() != w.sentry.mark {
				return true
			}
		}
	}
}

// mark changes when the sessions do, or a file that the last pass read or looked for, or when the person has answered.
func (w *Watcher) mark() uint64 {
	sum := fnv.New64a()
	fmt.Fprintln(sum, w.sentry.sessions.Gist(w.Survey.Boards, w.Board))
	markFile(sum, w.Survey.Boards.Post(w.Board).Bell())
	if !w.Survey.Source.Found() {
		markFile(sum, w.Survey.Source.Folder) // A new tracker shows in its time.
	}
	paths := w.Survey.Source.Signs()
	if view := w.view.Load(); view != nil {
		paths = append(paths, view.paths...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if !markFile(sum, path) {
			continue
		}
		files, _ := os.ReadDir(path) // The next pass says what cannot be read.
		for _, file := range files {
			markFile(sum, path+string(os.PathSeparator)+file.Name())
		}
	}
	return sum.Sum64()
}

func markFile(sum io.Writer, path string) (isFolder bool) {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
	return info.IsDir()
}
