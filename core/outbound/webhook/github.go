package webhook

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/task"
)

const (
	// payloadRoom is for the steps of a client_payload, which GitHub takes up to 64 KB.
	payloadRoom = 56_000
	// maxMessage, in characters, leaves room for the first step whatever it holds.
	maxMessage = 4000
)

// githubDispatch is a repository_dispatch, which starts a workflow.
type githubDispatch struct{}

// clientPayload may have ten members at most.
type clientPayload struct {
	// ID is the webhook-id, since a workflow sees no headers.
	ID    string           `json:"id"`
	Board string           `json:"board"`
	Text  string           `json:"text"`
	Steps []jsontext.Value `json:"steps"`
	// Omitted counts the steps that did not fit.
	Omitted int `json:"omitted"`
}

func (githubDispatch) write(m Message, p *post) (err error) {
	p.header.Set("Accept", "application/vnd.github+json")
	payload, room := clientPayload{ID: m.ID, Board: m.Board, Text: m.Text}, payloadRoom
	for _, step := range m.Steps {
		step.Message = task.Cut(step.Message, maxMessage)
		if len(step.Call) > payloadRoom/2 {
			step.Call = nil // The actions tool has it.
		}
		encoded, err := json.Marshal(step.withCommand(), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		room -= len(encoded) + len(",")
		if room < 0 {
			break
		}
		payload.Steps = append(payload.Steps, encoded)
	}
	payload.Omitted = len(m.Steps) - len(payload.Steps)
	p.body, err = json.Marshal(struct {
		Type    string        `json:"event_type"`
		Payload clientPayload `json:"client_payload"`
	}{EventName, payload}, jsontext.AllowInvalidUTF8(true))
	return err
}
