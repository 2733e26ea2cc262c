package delivery

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
)

// Desk is the machine on which the agents run, where a watcher on it runs the service.
type Desk interface {
	// Know returns what it has on an open question.
	Know(board string, question *board.Question) Local
	// Decide allows or denies a request. It refuses one that is over.
	Decide(ctx context.Context, now time.Time, board, request string, allow bool, note string) error
}

// Local is what only the Desk knows of a question. It is never stored, and is shown only on a link's page and the phone.
type Local struct {
	// Words are the agent's last, and Command is what its prompt asks about.
	Words, Command string
	// Request is the id under which that can be allowed or denied, if it can. If it is TooLong, Command is only the beginning.
	Request string
	TooLong bool
}

// Choices lists the answers that a request takes.
func (l Local) Choices() []ladder.Choice {
	switch {
	case l.Request == "":
		return nil
	case l.TooLong:
		return []ladder.Choice{ladder.ChoiceDeny}
	}
	return []ladder.Choice{ladder.ChoiceAllow, ladder.ChoiceDeny}
}

// Asked finds the open question that a step asked at a time, or nil. One that has come up since is another.
func Asked(questions []board.Question, step *board.Step, at time.Time) *board.Question {
	i := slices.IndexFunc(questions, func(q board.Question) bool { return q.TaskID == step.Subject() && !q.Opened.After(at) })
	if i < 0 {
		return nil
	}
	return &questions[i]
}
