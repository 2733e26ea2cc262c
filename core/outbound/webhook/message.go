// Package webhook posts steps to a receiver: as our own signed JSON, or in the body that its kind of route takes.
package webhook

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Message is one POST. The same Message gives the same body on every attempt.
type Message struct {
	// ID is the webhook-id, by which a receiver knows a second copy.
	ID string
	Route
	// Secrets each add a signature. There are two while a secret is being rotated.
	Secrets []string
	// At is when the steps were taken.
	At    time.Time
	Board string
	// Text sums the steps up in one line.
	Text  string
	Steps []Step
	// Phone is set for a lone question on the topic of --phone. Only the kind Ntfy reads it.
	Phone *Phone
}

// Step is what a receiver is told about one task.
type Step struct {
	TaskID  string `json:"task_id"`
	Title   string `json:"title"`
	Action  string `json:"action"`
	To      string `json:"to"`
	Nudge   int    `json:"nudge"`
	Reason  string `json:"reason"`
	Why     string `json:"why"`
	Message string `json:"message"`
	How     string `json:"how,omitzero"`
	// Handover is the backup's own message, where the receiver stands for both parties of a reassign.
	Handover string `json:"handover,omitzero"`
	// Call is the tool call that the receiver should make, if it is the one to make it.
	Call jsontext.Value `json:"call,omitempty"`
	// AnswerURL is the signed link by which the person answers a question. No agent may be sent it.
	AnswerURL string `json:"answer_url,omitzero"`
	// AnswerCommand stands in for AnswerURL where the service does not know its address.
	AnswerCommand string `json:"answer_command,omitzero"`
}

// withCommand returns the step as JSON carries it: a receiver that only passes the message on still tells the person how to answer.
func (s Step) withCommand() Step {
	if s.AnswerURL == "" && s.AnswerCommand != "" {
		s.Message += " To answer: " + s.AnswerCommand
	}
	return s
}
