package webhook

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const eventType = "handoff.steps"

// signedEvent is our own JSON, for a receiver that checks its Standard Webhooks signature.
type signedEvent struct{}

type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      eventData `json:"data"`
}

type eventData struct {
	Board string `json:"board"`
	Text  string `json:"text"`
	Steps []Step `json:"steps"`
}

func (signedEvent) write(m Message, p *post) (err error) {
	p.check = nil // By Standard Webhooks any 2xx is success, whatever its body.
	steps := make([]Step, len(m.Steps))
	for i, step := range m.Steps {
		steps[i] = step.withCommand()
	}
	p.body, err = json.Marshal(event{
		Type:      eventType,
		Timestamp: m.At.UTC().Truncate(time.Second),
		Data:      eventData{Board: m.Board, Text: m.Text, Steps: steps},
	}, jsontext.AllowInvalidUTF8(true))
	return err
}
