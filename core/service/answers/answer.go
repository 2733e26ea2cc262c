// Package answers takes the person's answer to a question, from the answer tool or from a signed link.
package answers

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Accounts is what answers need to know of accounts.
type Accounts interface {
	board.Accounts
	delivery.LinkSecrets
	// Admit applies the budget to work that no tool does.
	Admit(ctx context.Context, now time.Time, caller tool.Caller, essential bool) (context.Context, error)
}

// Service is safe for concurrent use.
type Service struct {
	Records    store.Records
	Boards     *board.Boards
	Accounts   Accounts
	Deliveries *delivery.Service
	// Taken is told the board of each answer that has been stored, since a pass carries most of them out. It may be nil.
	Taken func(board string)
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
	// question is the id of the one that is meant. Empty means whatever the task waits for.
	question string
	// toBackup sends the call of give to the new agent, where that agent can be reached.
	toBackup bool
}

// Form is what the tool and the link's form have in common.
type Form struct {
	Choice  ladder.Choice `json:"choice" arg:"required" doc:"The answer."`
	To      string        `json:"to" arg:"name" doc:"For give: the agent."`
	Minutes *float64      `json:"minutes" arg:"min=1,max=10080" default:"1440" doc:"For snooze: how long."`
	Note    string        `json:"note" arg:"max=1000" doc:"Logged, and passed on to the agent."`
	By      string        `json:"by" arg:"name" doc:"Who answers."`
}

// Check wants the agent of a give.
func (f *Form) Check(c *args.Checker) {
	if f.Choice == ladder.ChoiceGive && f.To == "" {
		c.Field(&f.To).Fail("is required for give: name the agent that should take the task")
	}
}

func (f *Form) answer() ladder.Answer {
	answer := ladder.Answer{Choice: f.Choice, To: f.To, Note: f.Note, By: f.By}
	if f.Minutes != nil {
		answer.Span = board.Minutes(*f.Minutes)
	}
	return answer
}

// AnswerArgs are the arguments of answer.
type AnswerArgs struct {
	board.Named
	TaskID   string `json:"task_id" arg:"required,id" doc:"The task's id."`
	Question string `json:"question" arg:"max=100" doc:"Its id in needs_person. Refused once settled."`
	Form
	OfferVia board.Via `json:"offer_via" doc:"Who gets a reassign's call."`
}

// Tools declares answer.
func (s *Service) Tools() []tool.Tool {
	return []tool.Tool{tool.Prepared(tool.Spec{
		Name: "answer", Title: "Answer a question", Set: tool.Watch, Function: "answer",
		NeedsKey: true, Supervisor: true, Idempotent: true, OpenWorld: true, Spent: tool.DrawsOnReserve,
		Description: "Pass on the person's answer about a task: mine (they take it), give (to another agent: make the result's call), " +
			"nudge (its holder again, with the note), snooze, ignore (until it moves), or undo (what set it aside).",
	}, s.prepare)}
}

func (s *Service) prepare(ctx context.Context, call tool.Call, a *AnswerArgs) (tool.Work[Result], error) {
	asked := request{Answer: a.answer(), taskID: a.TaskID, question: a.Question}
	first, err := s.Boards.Load(ctx, call.Now, call.Caller, a.Board)
	if err != nil {
		return nil, err
	}
	if asked.taskID, err = board.OneTask("task_id", a.TaskID, first.Memory.Meant(a.TaskID)); err != nil {
		return nil, err
	}
	settings := board.Settings{OfferVia: a.OfferVia}.FilledFrom(&first.LastSettings).OnBoard(&first.Record)
	asked.toBackup = settings.OffersToBackup()
	// A trial on the board as read refuses a wrong answer before the call is metered.
	if err := asked.locate(first, call.Now); err != nil {
		return nil, err
	}
	call.Quota.Urgent = asked.Question != nil
	_, _, err = first.Memory.Answer(asked.taskID, asked.Answer, call.Now)
	if fault.Is(err, fault.NotFound) && !first.Memory.Knows(asked.taskID) {
		// The command shows only the field's message, and the likeliest slip is the board.
		hint := s.Boards.Hint(ctx, call.Now, call.Caller.Account)
		refusal := fault.At(fault.NotFound, "task_id", "%q is not stuck on the board %q. %s", a.TaskID, a.Board, hint)
		refusal.Message = fmt.Sprintf("No task %q is stuck on the board %q, so there is nothing to answer. %s", a.TaskID, a.Board, hint)
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (*Result, error) {
		return s.commit(ctx, call.Now, first, asked, func(*board.Board) bool { return true })
	}, nil
}
