package board

import (
	"slices"
	"time"
)

// maxGiveBytes bounds the text of a board's waiting gives.
const maxGiveBytes = 100_000

// Parties is a set of those who hear of a reassign.
type Parties struct {
	Backup bool `json:"backup,omitzero"`
	Holder bool `json:"holder,omitzero"`
	// Command is the local command that sees every step.
	Command bool `json:"command,omitzero"`
}

// Others returns the parties that are not in the set.
func (p Parties) Others() Parties {
	return Parties{Backup: !p.Backup, Holder: !p.Holder, Command: !p.Command}
}

// Give is the reassign of a person's answer, while it waits for a pass. The routes that a caller passes to watch
// are secrets and are not stored, so only that caller's next pass can use them.
type Give struct {
	// At is the time of the answer.
	At   time.Time `json:"at"`
	Step Step      `json:"step"`
}

func (g *Give) size() int {
	if g.Step.Call == nil {
		return len(g.Step.Message)
	}
	return len(g.Step.Message) + len(g.Step.Call.Arguments.Notes)
}

// HasRoomForGive reports whether one more give may wait.
func (b *Board) HasRoomForGive() bool {
	size := 0
	for i := range b.Gives {
		size += b.Gives[i].size()
	}
	return size < maxGiveBytes
}

// DropGive forgets a task's waiting give, if it has one.
func (b *Board) DropGive(taskID string) {
	b.Gives = slices.DeleteFunc(slices.Clone(b.Gives), func(give Give) bool { return give.Step.TaskID == taskID })
}
