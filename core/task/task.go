// Package task defines the one shape into which every tracker's rows are read.
// It is offered to users, and is pure: no I/O and no clock.
package task

import (
	"strings"
	"time"
)

const (
	// MaxID is the most characters that an id may have.
	MaxID = 200
	// MaxTitle is the most characters of a title that any output shows.
	MaxTitle = 200
	// MaxName is the most characters that an agent's name may have.
	MaxName = 200
	// MaxDuration is the longest duration that an argument or a row may name: ten years.
	MaxDuration = 3653 * 24 * time.Hour
)

// Status is where a task stands in its tracker.
type Status string

// The statuses. The zero Status reads as Open.
const (
	Open       Status = "open"
	InProgress Status = "in_progress"
	Blocked    Status = "blocked"
	Failed     Status = "failed"
	NeedReview Status = "need_review"
	Deferred   Status = "deferred"
	Done       Status = "done"
	Cancelled  Status = "cancelled"
	// Unknown stands for a status word that could not be read.
	Unknown Status = "unknown"
)

// Finished reports whether no more work is expected.
func (s Status) Finished() bool { return s == Done || s == Cancelled }

// Task is one row of a board.
type Task struct {
	// ID is unique in a list. Empty means that the row had none; it then only counts as unknown.
	ID string
	// Title is whole; outputs cut it.
	Title  string
	Status Status
	// Assignee is the holder's name as written. Empty means nobody.
	Assignee string
	// UpdatedAt is the last activity. Zero means that the row has no time.
	UpdatedAt time.Time
	// AsOf is the time of the row's file, where that has no times: the latest that the task can have moved.
	AsOf time.Time
	// TimeField is the row's own name for UpdatedAt, for warnings. Empty means "updatedAt".
	TimeField string
	// Failures counts failed attempts so far.
	Failures int
	// Backup names who may take over. Empty means the policy's backup.
	Backup string
	// BlockedBy and Parent are ids. Those that are not in the list are ignored.
	BlockedBy []string
	Parent    string
	// DeferUntil is when the task becomes due. Zero means that it is.
	DeferUntil time.Time
	// Stall is this task's own stall time. Nil means the policy's.
	Stall *time.Duration
	// Others names further assignees. Messages name them, and their check-ins count.
	Others []string
	// HeldByPerson says that the tracker knows the assignee to be a human.
	HeldByPerson bool
	// HandedOver says that an agent was given the task, although the row names none.
	HandedOver bool
	// Running says that the tracker shows a live run. That is a sign of life, but not progress.
	Running bool
	// Waits says that the tracker counts open blockers which the row does not name.
	Waits bool
	// Unreadable says that a field could not be read, so the task cannot be judged.
	Unreadable bool
	// Row is the row's index in the list as it was given, for warnings.
	Row int
	// List is nil for a task of the board's tracker, unless that is a plan. Tasks may share one.
	List *List
}

// Held reports whether somebody is expected to be working on the task.
func (t *Task) Held() bool {
	return !t.Status.Finished() && (t.Status == InProgress || t.Assignee != "" || t.HandedOver)
}

// NameKey is the form in which agents' names compare: without case, outer
// spaces, a leading "@" or a trailing "/".
func NameKey(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	return strings.ToLower(strings.TrimSpace(strings.TrimSuffix(name, "/")))
}

// Cut shortens text to at most limit characters, the last of which is then an ellipsis.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	count, keep := 0, 0
	for offset := range text {
		if count == limit-1 {
			keep = offset
		}
		count++
		if count > limit {
			if limit <= 0 {
				return ""
			}
			return text[:keep] + "…"
		}
	}
	return text
}
