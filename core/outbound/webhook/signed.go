package webhook

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EventName is the type of a signed post, and the name of the MCP event.
const EventName = "handoff.steps"

// signedEvent is our own JSON, for a receiver that checks its Standard Webhooks signature.
type signedEvent struct{}

type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      EventData `json:"data"`
}

// EventData is what both carry.
type EventData struct {
	Board string `json:"board"`
	Text  string `json:"text"`
	Steps []Step `json:"steps"`
}

func (m *Message) data() EventData {
	steps := make([]Step, len(m.Steps))
	for i, step := range m.Steps {
		steps[i] = step.withCommand()
	}
	return EventData{Board: m.Board, Text: m.Text, Steps: steps}
}

func (signedEvent) write(m Message, p *post) (err error) {
	p.check = nil // By Standard Webhooks any 2xx is success, whatever its body.
	p.body, err = json.Marshal(event{EventName, m.At.UTC().Truncate(time.Second), m.data()}, jsontext.AllowInvalidUTF8(true))
	return err
}
