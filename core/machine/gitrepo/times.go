package gitrepo

import (
	"context"
	"strings"
	"time"
)

// CommittedAfter is Committed for many files, named from Root. The result has only those that git has unchanged,
// with the zero time for one whose last commit is from before since.
func (r Repo) CommittedAfter(ctx context.Context, files []string, since time.Time) map[string]time.Time {
	// An agent may be running git at this moment, so its index is not locked.
	status := []string{"--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=all", "--"}
	changes, err := r.names(ctx, append(status, files...)...)
	if err != nil {
		return nil
	}
	times := map[string]time.Time{}
	for _, file := range files {
		times[file] = time.Time{}
	}
	for _, change := range changes {
		delete(times, change[min(len("XY "), len(change)):])
	}
	// Each commit gives a slash and its time, and then its files, of which none begins with a slash. A merge names those that it resolved.
	log := []string{
		"log", "--no-show-signature", "--no-follow", "-z", "-c", "--name-only", "--format=/%cI", "--since=" + since.Format(time.RFC3339), "--",
	}
	words, _ := r.names(ctx, append(log, files...)...) // With no commit yet, every file is a change.
	var at time.Time
	for _, word := range words {
		word = strings.TrimPrefix(word, "\n")
		if stamp, isTime := strings.CutPrefix(word, "/"); isTime {
			at, _ = time.Parse(time.RFC3339, stamp) // A commit with a broken date is not recent.
		} else if last, isUnchanged := times[word]; isUnchanged && last.IsZero() {
			times[word] = at.UTC()
		}
	}
	return times
}
