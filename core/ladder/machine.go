package ladder

import "time"

// Process is what only its machine knows of a session. Without one, a session can be woken and is never resumed.
type Process struct {
	Session string `json:"session"`
	// Began is when the session was first seen, and Stopped when it failed or ended, if its check-in came later.
	Began   time.Time `json:"began,omitzero"`
	Stopped time.Time `json:"stopped,omitzero"`
	// Gone says that no process runs the session. It is false wherever that is in doubt.
	Gone bool `json:"gone,omitzero"`
	// MidTurn says that its last turn was never finished.
	MidTurn  bool `json:"mid_turn,omitzero"`
	Headless bool `json:"headless,omitzero"`
	// ByPerson says that a person closed or interrupted it.
	ByPerson bool `json:"by_person,omitzero"`
	// Failure is the state in which an error or a limit left its last turn, with the Cause and the limit's end.
	Failure AgentState `json:"failure,omitzero"`
	Cause   string     `json:"cause,omitzero"`
	Until   time.Time  `json:"until,omitzero"`
	// Wakes says that a message starts a turn while it waits, and Resumes that it can be started again.
	Wakes   bool `json:"wakes,omitzero"`
	Resumes bool `json:"resumes,omitzero"`
	// Obstacle tells the person why it cannot be resumed.
	Obstacle string `json:"obstacle,omitzero"`
}

// Start is what became of a revive that a machine carried out. To report one again changes nothing.
type Start struct {
	TaskID string `json:"task_id"`
	// At is the time of the call that took the step, to the second.
	At time.Time `json:"at"`
	// Running says that the process which it started still runs.
	Running bool `json:"running,omitzero"`
	// Failure says why it could not start, or ended badly. The person reads it, wherever they are.
	Failure string `json:"failure,omitzero"`
	// ByPerson says that a person ended it, or took it over.
	ByPerson bool `json:"by_person,omitzero"`
}
