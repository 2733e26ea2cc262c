package board

import (
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/store"
)

// Question is something that waits for the person on a board.
type Question struct {
	// ID stays the same from when it comes up until it is settled, whatever is sent meanwhile.
	ID string
	ladder.OpenQuestion
}

// Questions lists what waits for the person now, by task id.
func (r *Record) Questions(agents *Agents, now time.Time) (questions []Question) {
	policy := ladder.Policy{DefaultHolder: r.LastSettings.OnBoard(r).DefaultHolder}
	agents.Inform(&policy)
	for _, open := range r.Memory.OpenQuestions(&policy, now) {
		questions = append(questions, Question{ID: questionID(r.Name, open.TaskID, open.Opened), OpenQuestion: open})
	}
	return questions
}

// questionID holds the time at which a question came up, so that one which is no longer listed can still be traced to its answer.
func questionID(board, taskID string, opened time.Time) string {
	return "q" + strconv.FormatInt(opened.UnixMilli(), 36) + "." + store.Digest(board, taskID)[:8]
}

// QuestionOpened returns when the question with an id came up, and false if it is no id of a question about this task.
func (r *Record) QuestionOpened(id, taskID string) (time.Time, bool) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(id, "q"), ".")
	milliseconds, err := strconv.ParseInt(digits, 36, 64)
	opened := time.UnixMilli(milliseconds)
	return opened, err == nil && questionID(r.Name, taskID, opened) == id
}
