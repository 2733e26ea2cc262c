package delivery

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/store"
	"handoffwatch/core/text"
)

// compose builds a delivery's message from stored records alone, so that every attempt sends the same.
func (s *Service) compose(ctx context.Context, p *parcel) (webhook.Message, error) {
	key, caller, entry := p.meta.Key, p.caller, p.entry
	message := webhook.Message{
		ID: "msg_" + store.Digest(key.Partition, key.Sort), Route: p.Route, Secrets: caller.SigningSecrets,
		At: entry.At, Board: entry.Board,
	}
	secret := sync.OnceValues(func() ([]byte, error) { return s.Accounts.LinkSecret(ctx, p.now, caller.Account) })
	for _, index := range p.Steps {
		step := &entry.Steps[index]
		sent := webhook.Step{
			TaskID: step.TaskID, Title: step.Title, Action: string(step.Action), To: step.To, Nudge: step.Nudge,
			Reason: string(step.Reason), Why: string(step.Why), Message: step.Message, How: string(step.How),
		}
		p.address(step, &sent)
		var err error
		switch {
		case p.carries(step) && entry.CarriesCall(step):
			sent.Call, err = json.Marshal(step.Call, jsontext.AllowInvalidUTF8(true))
		case !step.IsQuestion() || step.Subject() == "":
		case !s.links(p):
			sent.AnswerCommand = answerCommand(entry.Board, step.Subject())
		default:
			var key []byte
			key, err = secret()
			sent.AnswerURL = s.PublicURL + LinkPrefix + Link{Account: caller.Account, Entry: entry.ID, Step: index}.Token(key)
		}
		if err != nil {
			return message, err
		}
		message.Steps = append(message.Steps, sent)
	}
	message.Text = headline(entry.Board, message.Steps)
	return message, nil
}

// address gives each party of a handover its own words. The command, and a route that is both parties', get both.
func (p *parcel) address(step *board.Step, sent *webhook.Step) {
	switch {
	case !step.HandsOver():
	case p.Channel == board.ByCommand || p.carries(step) && step.OneRoute:
		sent.Handover = step.Handover
	case p.carries(step):
		sent.Message = cmp.Or(step.Handover, step.Message)
	default:
		sent.Action, sent.How = string(ladder.Reassign), "" // A launch revives the backup, and not the holder.
	}
}

// links reports whether a delivery's questions carry their links. One to this machine is of use only to a program on it.
func (s *Service) links(p *parcel) bool {
	localProgram := p.Channel == board.ByCommand || p.Kind == webhook.Signed && outbound.OnThisMachine(p.URL)
	return s.PublicURL != "" && !p.Shared && (localProgram || !outbound.OnThisMachine(s.PublicURL))
}

var plainWord = text.Pattern(`^[A-Za-z0-9_][A-Za-z0-9_./:-]*$`)

// answerCommand is for the person to paste. Ids and names come from a task list, so they are quoted for a POSIX shell.
func answerCommand(name, taskID string) string {
	quote := func(word string) string {
		if plainWord().MatchString(word) {
			return word
		}
		return "'" + strings.ReplaceAll(text.Line(word), "'", `'\''`) + "'"
	}
	command := "handoffwatch answer "
	if name != board.DefaultName {
		command += "--board " + quote(name) + " "
	}
	if taskID == ladder.FleetID {
		return command + taskID + " resume"
	}
	if strings.HasPrefix(taskID, "-") {
		command += "-- "
	}
	return command + quote(taskID) + " mine   # or: give --to AGENT, nudge, snooze, ignore"
}

func headline(name string, steps []webhook.Step) string {
	var ids []string
	for _, step := range steps {
		if step.TaskID != "" {
			ids = append(ids, step.TaskID)
		}
	}
	about := ladder.List(ids, 5) + " need attention."
	switch len(ids) {
	case 0:
		about = "it cannot be watched as it should be."
		if len(steps) == 1 && steps[0].Why == string(ladder.WhyFleetDown) {
			about = "the fleet is down."
		}
	case 1:
		about = ids[0] + " needs attention."
	}
	return text.Line("Handoff Watch, board " + name + ": " + about)
}
