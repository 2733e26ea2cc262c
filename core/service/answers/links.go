package answers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/tool"
)

// linkLife is how long a link works.
const linkLife = 7 * 24 * time.Hour

// Expired is the State of a question whose link is too old.
const Expired ladder.QuestionState = "expired"

// Question is what a link stands for. Only State is set once the link has expired.
type Question struct {
	// Its State is ladder.QuestionOpen while the link works.
	ladder.Question

	Board   string
	AskedAt time.Time
	// Step is the question as it was logged.
	Step board.Step
	// Agents are the names that a give could go to: the backup, and those that check in or have a route.
	Agents []string
	// Choices are the answers that fit it now. Undoable says that its answer still keeps the task set aside.
	Choices  []ladder.Choice
	Undoable bool
	// Local is set only by a watcher on the agent's machine.
	Local delivery.Local
}

// Open reads the question of a token, and changes nothing. A token that we did not make is NotFound.
func (s *Service) Open(ctx context.Context, now time.Time, token string) (*Question, error) {
	ctx, link, err := s.admit(ctx, now, token)
	if err != nil {
		return nil, err
	}
	question, _, err := s.open(ctx, now, link)
	return question, err
}

// Submit answers the question of a token with a form's choice, to, minutes, note and by.
// The Result is nil if the question was no longer open, or the form was Invalid. The Question is nil only if the token cannot be read.
func (s *Service) Submit(ctx context.Context, now time.Time, token string, given *args.Object) (*Question, *Result, error) {
	ctx, link, err := s.admit(ctx, now, token)
	if err != nil {
		return nil, nil, err
	}
	question, first, err := s.open(ctx, now, link)
	if err != nil {
		return question, nil, err
	}
	form, check := args.Decode[Form](given, args.Options{})
	takes := func() bool {
		if form.Choice == ladder.ChoiceUndo {
			return question.Undoable
		}
		return question.State == ladder.QuestionOpen
	}
	if !takes() {
		return question, nil, nil
	}
	if err := check.Err(); err != nil {
		return question, nil, err
	}
	// Nobody here can make a tracker call, so it goes to the new agent.
	asked := request{Answer: form.answer(), taskID: question.Step.TaskID, toBackup: true}
	result, err := s.commit(ctx, now, first, asked, func(b *board.Board) bool {
		// Of two people who answer at once, the second finds the question answered.
		question.follow(b, now)
		return takes()
	})
	return question, result, err
}

// provedLink is a link whose signature holds, with its account.
type provedLink struct {
	delivery.Link
	caller tool.Caller
}

// admit proves a token, and puts the work under the context that it returns on the budget of the token's account.
func (s *Service) admit(ctx context.Context, now time.Time, token string) (context.Context, *provedLink, error) {
	signed, err := delivery.ReadLink(ctx, now, s.Accounts, token)
	if err != nil {
		return ctx, nil, err
	}
	caller, err := s.Accounts.Lookup(ctx, now, signed.Account)
	if fault.Is(err, fault.Unauthorized) {
		err = delivery.UnknownLink()
	}
	if err != nil {
		return ctx, nil, err
	}
	ctx, err = s.Accounts.Admit(ctx, now, caller, true)
	return ctx, &provedLink{signed, caller}, err
}

func (s *Service) open(ctx context.Context, now time.Time, signed *provedLink) (*Question, *board.Board, error) {
	var entry board.Entry
	meta, err := s.Records.Load(ctx, now, board.EntryKey(signed.Account, signed.Entry), &entry)
	if err != nil {
		return nil, nil, fmt.Errorf("read the link's question: %w", err)
	}
	if !meta.Found() || now.Sub(entry.At) >= linkLife {
		return &Question{Question: ladder.Question{State: Expired}}, nil, nil
	}
	if signed.Step >= len(entry.Steps) {
		return nil, nil, delivery.UnknownLink()
	}
	b, err := s.Boards.Load(ctx, now, signed.caller, entry.Board)
	if err != nil {
		return nil, nil, fmt.Errorf("read the link's board: %w", err)
	}
	question := &Question{Board: entry.Board, AskedAt: entry.At, Step: entry.Steps[signed.Step]}
	question.Step.TaskID = question.Step.Subject()
	question.Agents = b.KnownAgents(cmp.Or(question.Step.Assignee, b.LastSettings.OnBoard(&b.Record).DefaultHolder))
	question.follow(b, now)
	question.consult(s.Deliveries.Desk, b, now)
	return question, b, nil
}

func (q *Question) follow(b *board.Board, now time.Time) {
	q.Question = b.Memory.Question(q.Step.TaskID, q.AskedAt)
	// An answer to a later question is not this link's to undo.
	q.Undoable = q.State == ladder.QuestionAnswered && !q.Answer.Undo.Began.After(q.AskedAt) &&
		slices.ContainsFunc(b.Memory.SetAside(now), func(aside ladder.Aside) bool { return aside.ID == q.Step.TaskID })
	for _, open := range b.Questions(&b.Agents, now) {
		if open.TaskID == q.Step.TaskID {
			q.Choices = open.Choices
		}
	}
	q.Step.Message = ladder.AsItStands(q.Step.Message, q.Choices)
}
