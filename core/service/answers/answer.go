// Package answers takes the person's answer to a question, from the answer tool or from a signed link.
package answers

import (
	"context"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/answers/link"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// Accounts is what answers need to know of accounts.
type Accounts interface {
	board.Accounts
	link.Secrets
}

// Service is safe for concurrent use.
type Service struct {
	Records    store.Records
	Boards     *board.Boards
	Accounts   Accounts
	Deliveries *delivery.Service
}

// Result is what answer returns.
type Result struct {
	Board  string        `json:"board"`
	TaskID string        `json:"task_id"`
	Choice ladder.Choice `json:"choice"`
	// Message says what happens next.
	Message string `json:"message"`
	// Until is when mine or snooze ends.
	Until time.Time `json:"until,omitzero"`
	// Call is the tracker call of give, unless it went to the new agent. Delivery says how that agent is told.
	Call     *ladder.Call `json:"call,omitzero"`
	Delivery board.Status `json:"delivery,omitzero"`
	// Repeated says that this answer was in force already, and nothing changed.
	Repeated bool `json:"repeated,omitzero"`
	tool.Warned
}

// request is an answer about one task.
type request struct {
	ladder.Answer
	taskID string
	// toBackup sends the call of give to the new agent, where that agent can be reached.
	toBackup bool
}

// Tools declares answer.
func (s *Service) Tools() []tool.Tool {
	return []tool.Tool{{
		Name: "answer", Title: "Answer a question", Set: tool.Watch, Result: Result{},
		NeedsKey: true, Supervisor: true, Idempotent: true, OpenWorld: true,
		Description: "Pass on the person's answer about a task: mine (they take it), give (to another agent: make the result's call), " +
			"nudge (its holder again, with the note), snooze, or ignore (until it moves).",
		Params: []args.Param{
			board.Param,
			{Name: "task_id", Kind: args.String, Required: true, Description: "The task's id."},
			{Name: "choice", Kind: args.String, Required: true, Choices: choices(), Description: "The answer."},
			{Name: "to", Kind: args.String, Description: "For give: the agent."},
			{Name: "minutes", Kind: args.Number, Default: 1440, Description: "For snooze: how long."},
			{Name: "note", Kind: args.String, Description: "Logged, and passed on to the agent."},
			{Name: "by", Kind: args.String, Description: "Who answers."},
			board.OfferViaParam,
		},
		Prepare: s.prepare,
	}}
}

func choices() (names []string) {
	for _, choice := range ladder.Choices() {
		names = append(names, string(choice))
	}
	return names
}

// readAnswer reads what the tool and the link's form have in common.
func readAnswer(a *args.Object) ladder.Answer {
	a.Require("choice")
	minutes, _ := a.Float("minutes", 1, board.MaxSnoozeMinutes)
	answer := ladder.Answer{
		Choice: ladder.Choice(a.OneOf("choice", choices()...)), To: a.String("to", task.MaxName), Span: board.Minutes(minutes),
		Note: a.String("note", ladder.MaxNote), By: a.String("by", task.MaxName),
	}
	if answer.Choice == ladder.ChoiceGive && answer.To == "" {
		a.Fail("to", "is required for give: name the agent that should take the task")
	}
	return answer
}

func (s *Service) prepare(ctx context.Context, call tool.Call) (tool.Run, error) {
	a := call.Args
	a.Require("task_id")
	name, via := board.Name(a), board.ReadOfferVia(a)
	asked := request{Answer: readAnswer(a), taskID: a.String("task_id", task.MaxID)}
	if a.Err() != nil {
		return nil, a.Err()
	}
	first, err := s.Boards.Load(ctx, call.Now, call.Caller, name)
	if err != nil {
		return nil, err
	}
	settings := board.Settings{OfferVia: via}.Or(&first.LastSettings).Over(&first.Record)
	asked.toBackup = settings.OffersToBackup()
	// A trial on the board as read refuses a wrong answer before the call is metered.
	if _, _, err := first.Memory.Answer(asked.taskID, asked.Answer, call.Now); fault.Is(err, fault.NotFound) {
		return nil, fault.At(fault.NotFound, "task_id", "%q has no ladder on the board %q, so there is nothing to answer. %s",
			asked.taskID, name, s.Boards.Hint(ctx, call.Now, call.Caller.Account))
	} else if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		var result *Result
		err := s.Boards.Retry(ctx, call.Now, first, func(b *board.Board) (err error) {
			result, err = s.commit(ctx, call.Now, b, asked)
			return err
		})
		return result, err
	}, nil
}
