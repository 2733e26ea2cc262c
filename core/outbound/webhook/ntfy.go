package webhook

import (
	"strings"

	"github.com/go-json-experiment/json"
)

// ntfy turns a body that reaches 4,096 bytes into an attachment.
var ntfy = chat{limit: 4095, length: byteLength, link: "%s", escape: strings.NewReplacer()}

type ntfyMessage struct{}

// maxButtons is ntfy's limit: it refuses a message with more.
const maxButtons = 3

// ntfyButton is one of a notification's action buttons.
type ntfyButton struct {
	Action  string            `json:"action"`
	Label   string            `json:"label"`
	URL     string            `json:"url"`
	Method  string            `json:"method,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body    string            `json:"body,omitzero"`
	Clear   bool              `json:"clear,omitzero"`
}

func (ntfyMessage) write(m Message, p *post) error {
	p.header.Set("Content-Type", "text/plain; charset=utf-8")
	text, buttons := ntfy.text(m), ntfyButtons(m.Steps)
	if m.Phone != nil {
		text, buttons = m.Phone.text(m), m.Phone.buttons()
	}
	p.body = []byte(text)
	if len(buttons) == 0 {
		return nil
	}
	actions, err := json.Marshal(buttons)
	p.header.Set("X-Actions", string(actions))
	return err
}

// ntfyButtons answer a lone question in one tap. Of several questions, the first three get a button that opens their page.
// No label holds users' text, since ntfy decodes RFC 2047 words anywhere in a header.
func ntfyButtons(steps []Step) (buttons []ntfyButton) {
	if len(steps) == 1 && steps[0].AnswerURL != "" {
		link := steps[0].AnswerURL
		if steps[0].Why == "fleet_down" { // Its one answer is for all of its sessions.
			return []ntfyButton{formButton("Resume", link, "resume"), pageButton("More", link)}
		}
		return []ntfyButton{formButton("Mine", link, "mine"), formButton("Snooze a day", link, "snooze"), pageButton("More", link)}
	}
	labels := [maxButtons]string{"Answer 1st", "Answer 2nd", "Answer 3rd"}
	for i, step := range steps[:min(len(steps), len(labels))] {
		if step.AnswerURL != "" {
			buttons = append(buttons, pageButton(labels[i], step.AnswerURL))
		}
	}
	return buttons
}

func pageButton(label, link string) ntfyButton {
	return ntfyButton{Action: "view", Label: label, URL: link}
}

func formButton(label, link, choice string) ntfyButton {
	return ntfyButton{
		Action: "http", Label: label, URL: link, Method: "POST", Body: "choice=" + choice, Clear: true,
		Headers: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
	}
}
