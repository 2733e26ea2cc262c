package delivery

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
)

// maxNotifications is how many messages one call makes for a phone, not counting those about prompts. The last takes all the rest.
// ntfy lets a sender post 60 at once, and a fleet's projects share those.
const maxNotifications = 11

// Phone is the ntfy topic of the person at a Desk. It gets their questions, beside any route that they have.
type Phone struct {
	Account string
	// Serves says of which boards.
	Serves func(board string) bool
	// Questions and Answers are the URLs of that topic, and of the one to which its buttons post.
	Questions, Answers string
	Sender             Sender
}

func (ph *Phone) serves(account, board string) bool {
	return ph != nil && ph.Account == account && ph.Serves(board)
}

// Send posts a message to the topic, whichever route it names.
func (ph *Phone) Send(ctx context.Context, now time.Time, message webhook.Message) webhook.Outcome {
	message.Route = webhook.Route{Kind: webhook.Ntfy, URL: ph.Questions}
	return ph.Sender.Send(ctx, now, message)
}

// phones is the channel of the Phone.
type phones struct{}

func (phones) reaches(ways Ways, to board.Recipient) bool {
	return ways.phone && to.Role == board.RolePerson
}

// accept gives a question a message of its own, so that it can have its own answer. A prompt that holds up several tasks is one question.
func (phones) accept(out *outbox, index int, _ board.Recipient) int {
	if out.questions == nil {
		out.questions = out.board.Questions(&out.board.Agents, out.now)
	}
	promptOf := func(index int) *ladder.CheckIn {
		if question := Asked(out.questions, &out.entry.Steps[index], out.entry.At); question != nil && question.Prompt != nil {
			return question.Prompt
		}
		return nil
	}
	prompt := promptOf(index)
	differs := func(p *parcel) bool { return p.Channel != board.ByPhone || promptOf(p.Steps[0]) != prompt }
	alike := slices.DeleteFunc(slices.Clone(out.parcels), differs)
	if len(alike) == 0 || prompt == nil && len(alike) < maxNotifications {
		alike = append(alike, out.open(board.ByPhone, webhook.Route{}))
	}
	p := alike[len(alike)-1]
	p.Steps = append(p.Steps, index)
	return p.number()
}

func (phones) ready(s *Service, p *parcel) bool {
	return s.Phone.serves(p.caller.Account, p.entry.Board)
}

func (phones) send(ctx context.Context, s *Service, p *parcel) error {
	message, err := s.compose(ctx, p)
	if err != nil {
		return err
	}
	b, err := s.Boards.Load(ctx, p.now, p.caller, p.entry.Board)
	if err != nil {
		return err
	}
	step := &p.entry.Steps[p.Steps[0]]
	questions := b.Questions(&b.Agents, p.now)
	question := Asked(questions, step, p.entry.At)
	switch {
	case question == nil && !p.first && len(p.Steps) == 1 && step.TaskID != "":
		p.end(board.Dropped) // It was settled while the server could not be reached.
		return store.IgnoreConflict(s.save(ctx, p))
	case question != nil && (len(p.Steps) == 1 || question.Prompt != nil):
		if message.Phone, err = s.forPhone(ctx, p, question); err != nil {
			return err
		}
		if message.Phone.Request != "" {
			message.Steps[0].Message = question.AsRequest()
		}
	case len(p.Steps) > 1:
		if message.Phone, err = s.buttons(ctx, p, p.sharedChoices(questions)); err != nil {
			return err
		}
		message.Phone.Shared = true
	}
	return s.record(ctx, p, s.Phone.Send(ctx, p.now, message))
}

// sharedChoices are those that fit each of a delivery's questions that is still open.
func (p *parcel) sharedChoices(questions []board.Question) (choices []ladder.Choice) {
	for _, index := range p.Steps {
		step := &p.entry.Steps[index]
		switch question := Asked(questions, step, p.entry.At); {
		case question == nil || step.TaskID == "" || step.Reason == ladder.ReasonNeedsPerson:
		case choices == nil:
			choices = slices.Clone(question.Choices)
		default:
			choices = slices.DeleteFunc(choices, func(choice ladder.Choice) bool { return !slices.Contains(question.Choices, choice) })
		}
	}
	return choices
}

// forPhone adds what the Desk knows to a delivery's first step.
func (s *Service) forPhone(ctx context.Context, p *parcel, question *board.Question) (*webhook.Phone, error) {
	local := s.Desk.Know(p.entry.Board, question)
	sent, err := s.buttons(ctx, p, append(local.Choices(), question.Choices...))
	if err != nil {
		return nil, err
	}
	sent.Words, sent.Command, sent.Request = local.Words, local.Command, local.Request
	return sent, nil
}

// buttons is what those of a delivery need, with the token of its first step.
func (s *Service) buttons(ctx context.Context, p *parcel, choices []ladder.Choice) (*webhook.Phone, error) {
	secret, err := s.Accounts.LinkSecret(ctx, p.now, p.caller.Account)
	if err != nil {
		return nil, err
	}
	sent := &webhook.Phone{Answers: s.Phone.Answers, Token: Link{Account: p.caller.Account, Entry: p.entry.ID, Step: p.Steps[0]}.Token(secret)}
	for _, choice := range choices {
		sent.Choices = append(sent.Choices, string(choice))
	}
	return sent, nil
}
