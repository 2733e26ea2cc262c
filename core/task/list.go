package task

import (
	"strings"
	"time"
)

// List says what is known of the list that a task is in, where a board has several. Tasks of one list have equal Lists.
type List struct {
	Name string `json:"name,omitzero"`
	// Changed is when a plan last changed: a list that is meant to be worked through. It is zero for any other list.
	Changed time.Time `json:"changed,omitzero"`
	// Session is the session of Agent whose own list it is. No other speaks for its tasks, unless it has claimed them.
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	// Turn says that its one task stands for that session's turn. It only counts while the session speaks for no other task.
	Turn bool `json:"turn,omitzero"`
}

// Means reports whether an id that somebody typed can mean this one: it is the same, or lacks the list's name and its colon.
func Means(typed, id string) bool {
	_, bare, _ := strings.Cut(id, ":")
	return typed == id || typed == bare && bare != ""
}
