package answers

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

// Decision is the person's answer to a permission prompt on this machine. No tool takes one.
type Decision struct {
	// Request is the id of the one that they were shown.
	Request  string
	Choice   ladder.Choice
	By, Note string
	// Away says that it comes from a link or the phone.
	Away bool
}

func decides(choice ladder.Choice) bool {
	return choice == ladder.ChoiceAllow || choice == ladder.ChoiceDeny
}

// Decide hands a decision to the session that waits for it, and logs that. A request that is over is a Conflict.
func (s *Service) Decide(ctx context.Context, now time.Time, name string, d Decision) (*Result, error) {
	if !decides(d.Choice) {
		return nil, fault.At(fault.Invalid, "choice", "must be allow or deny")
	}
	caller, err := s.Accounts.Lookup(ctx, now, accounts.LocalID)
	if err != nil {
		return nil, err
	}
	first, err := s.Boards.Load(ctx, now, caller, name)
	if err != nil {
		return nil, err
	}
	// Its questions are listed first, since the session checks in as soon as it has its answer.
	desk := s.Deliveries.Desk
	questions := slices.DeleteFunc(first.Questions(&first.Agents, now), func(q board.Question) bool {
		return q.Prompt == nil || desk.Know(name, &q).Request != d.Request
	})
	if err := desk.Decide(ctx, now, name, d.Request, d.Choice == ladder.ChoiceAllow, task.Cut(d.Note, ladder.MaxNote)); err != nil {
		return nil, err
	}
	result := &Result{Board: name, Choice: d.Choice, Message: "Allowed, this once. The agent goes on."}
	if d.Choice == ladder.ChoiceDeny {
		result.Message = "Denied. The agent is told, and goes on without it."
	}
	by := task.Cut(d.By, task.MaxName)
	err = s.Boards.Update(context.WithoutCancel(ctx), now, first, func(b *board.Board, _ *store.Batch) (*board.Entry, error) {
		entry := board.NewEntry(now, b.Name)
		for _, q := range questions {
			result.TaskID = q.TaskID
			b.Memory = b.Memory.Decided(q.TaskID, d.Choice, by, d.Away, now)
			entry.Steps = append(entry.Steps, board.Step{
				TaskID: q.TaskID, Title: q.Title, Assignee: q.Assignee, Action: board.Answered, Message: result.Message, Choice: d.Choice, By: by,
			})
		}
		return entry, nil
	})
	if err != nil {
		result.Warn(fault.Field{Path: "choice", Message: "The agent has its answer, but the log does not: " + fault.From(err).Message})
	}
	return result, nil
}

// consult adds what this machine knows of a link's question. One about a prompt is withdrawn once its session has gone on.
func (q *Question) consult(desk delivery.Desk, b *board.Board, now time.Time) {
	if desk == nil || q.State == ladder.QuestionAnswered || b.Caller.Account != accounts.LocalID {
		return
	}
	open := delivery.Asked(b.Questions(&b.Agents, now), &q.Step, q.AskedAt)
	if open == nil {
		if q.Step.Reason == ladder.ReasonNeedsPerson {
			q.State = ladder.QuestionRestarted
		}
		return
	}
	// An edit of the task restarts its ladder, but the agent waits all the same, and is not asked about again.
	if q.Local = desk.Know(b.Name, open); q.Local.Request != "" {
		q.State, q.Step.Message = ladder.QuestionOpen, open.AsRequest()
	}
}

// Post is Submit for a link's form, which may also allow or deny the request that its question is about.
func (s *Service) Post(ctx context.Context, now time.Time, token string, form url.Values) (*Question, *Result, error) {
	choice := ladder.Choice(form.Get("choice"))
	if !decides(choice) || s.Deliveries.Desk == nil {
		return s.Submit(ctx, now, token, arguments(form))
	}
	question, err := s.Open(ctx, now, token)
	if err != nil || question.State != ladder.QuestionOpen {
		return question, nil, err
	}
	// A form that was shown for another request has that one's id.
	request := question.Local.Request
	if request == "" || cmp.Or(form.Get("request"), request) != request {
		return question, nil, fault.New(fault.Conflict, "That request cannot be decided from here. If it still waits, answer it in its session.")
	}
	decision := Decision{Request: request, Choice: choice, By: form.Get("by"), Note: form.Get("note"), Away: true}
	result, err := s.Decide(ctx, now, question.Board, decision)
	return question, result, err
}

// arguments are the members of a Form.
func arguments(form url.Values) *args.Object {
	object := &args.Object{}
	for _, name := range []string{"choice", "to", "minutes", "note", "by"} {
		for _, value := range form[name] {
			quoted, _ := jsontext.AppendQuote(nil, value) // Bytes that are not UTF-8 are replaced.
			object.Add(name, quoted)
		}
	}
	return object
}
