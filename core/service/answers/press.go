package answers

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
)

// Press takes what a phone's button has posted: a link's form, with its token. Anybody who knows the topic can post there,
// so what has no open question's token is ignored, with no Result and no error. A refusal of one question stops no other.
func (s *Service) Press(ctx context.Context, now time.Time, form url.Values) (results []*Result, refusal error) {
	tokens := []string{form.Get("token")}
	if form.Has(webhook.AndTheRest) {
		var err error
		if tokens, err = s.andTheRest(ctx, now, tokens[0]); err != nil {
			return nil, err
		}
	}
	form.Set("by", cmp.Or(form.Get("by"), "Someone on the phone"))
	for _, token := range tokens {
		switch result, err := s.press(ctx, now, token, form); {
		case fault.Is(err, fault.Unavailable):
			return results, err
		case err != nil:
			refusal = cmp.Or(refusal, err)
		case result != nil:
			results = append(results, result)
		}
	}
	return results, refusal
}

func (s *Service) press(ctx context.Context, now time.Time, token string, form url.Values) (*Result, error) {
	question, err := s.Open(ctx, now, token)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, nil
	case err != nil || question.State != ladder.QuestionOpen:
		return nil, err
	case form.Has(webhook.AndTheRest) && question.Step.Reason == ladder.ReasonNeedsPerson:
		return nil, nil // It has a message of its own.
	case form.Get("choice") == string(ladder.ChoiceAllow) && !webhook.FitsPhone(question.Local.Command):
		return nil, fault.New(fault.Invalid, "This request was too long to show on the phone, so it cannot be allowed there.")
	}
	_, result, err := s.Post(ctx, now, token, form)
	return result, err
}

// andTheRest returns the tokens of a question and of the later ones of its pass. A button has no room for them all.
func (s *Service) andTheRest(ctx context.Context, now time.Time, token string) (tokens []string, err error) {
	link, err := delivery.ReadLink(ctx, now, s.Accounts, token)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entry board.Entry
	if _, err := s.Records.Load(ctx, now, board.EntryKey(link.Account, link.Entry), &entry); err != nil {
		return nil, fmt.Errorf("read the button's questions: %w", err)
	}
	secret, err := s.Accounts.StoredLinkSecret(ctx, now, link.Account)
	for ; err == nil && link.Step < len(entry.Steps); link.Step++ {
		if step := &entry.Steps[link.Step]; step.IsQuestion() && step.TaskID != "" {
			tokens = append(tokens, link.Token(secret))
		}
	}
	return tokens, err
}
