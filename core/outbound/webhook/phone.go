package webhook

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"handoffwatch/core/text"
)

const (
	// maxPhoneCommand is the most bytes of a command that a phone is shown.
	maxPhoneCommand = 1600
	// A notification that is not opened shows about so much.
	glanceCharacters, glanceLines = 200, 4
)

// phone leaves room for the buttons in the 4,000 bytes at which ntfy cuts a push, so that a phone gets what was sent.
var phone = chat{limit: 2500, length: pushLength, link: "%s", escape: strings.NewReplacer()}

// phoneButtons are the choices that take one tap, the most useful first.
var phoneButtons = []struct{ choice, label, forAll string }{
	{"allow", "Allow", ""}, {"deny", "Deny", ""}, {"resume", "Resume", "Resume all"}, {"nudge", "Nudge", "Nudge all"},
	{"mine", "Mine", "All mine"}, {"snooze", "Snooze a day", "Snooze all a day"}, {"ignore", "Ignore", "Ignore all"},
}

// AndTheRest is the member of a button's form which says that it also answers the later questions of its token's pass.
const AndTheRest = "rest"

// Phone is a question for the person's own ntfy topic. Its buttons post to a second topic what a link's form would.
type Phone struct {
	// Answers is that topic's URL, and Token the link's.
	Answers, Token string
	Choices        []string
	// Shared says that the message has all the later questions of its pass too, and that Choices fit each of them.
	Shared bool
	// Words are the agent's last.
	Words string
	// Command is what a prompt asks about, and Request the id under which it can be allowed or denied.
	Command, Request string
}

// FitsPhone reports whether a phone is shown all of a command. Only then may it allow that.
func FitsPhone(command string) bool { return pushLength(text.LeftToRight(command)) <= maxPhoneCommand }

// pushLength is a text's size in a push, whose JSON takes six bytes for each of <, > and &.
func pushLength(s string) int {
	return jsonLength(s) + strings.Count(s, "\t") + 5*(strings.Count(s, "<")+strings.Count(s, ">")+strings.Count(s, "&"))
}

// text has the command first, where a notification shows it beside the buttons.
func (q *Phone) text(m Message) string {
	if q.Shared {
		return phone.text(m)
	}
	said := q.asks()
	room := phone.limit - phone.length(said)
	said += phone.line("Board "+m.Board+": "+m.Steps[0].Message, room/2)
	if q.Words != "" {
		said += "\n\nIts last words: " + phone.line(q.Words, room/2)
	}
	return said
}

// asks is the paragraph with the command, if there is one.
func (q *Phone) asks() string {
	if q.Command == "" {
		return ""
	}
	asks, command := "An agent asks about", text.LeftToRight(q.Command)
	if q.Request != "" {
		asks = "An agent asks to run"
	}
	if !FitsPhone(q.Command) {
		return asks + " something that is too long to show here, so please read it at your desk. It begins:\n" +
			phone.line(command, glanceCharacters) + "\n\n"
	}
	// Without their count, a later line could pass for the words that follow the command.
	lines := strings.Count(command, "\n") + 1
	if lines > 1 {
		asks += fmt.Sprintf(" these %d lines", lines)
	}
	if lines > glanceLines || len(command) > glanceCharacters {
		asks = fmt.Sprintf("Open this to read all %d characters. %s", utf8.RuneCountInString(command), asks)
	}
	return asks + ":\n" + command + "\n\n"
}

func (q *Phone) buttons() (buttons []ntfyButton) {
	for _, b := range phoneButtons {
		decides := b.choice == "allow" || b.choice == "deny"
		if !slices.Contains(q.Choices, b.choice) || decides != (q.Request != "") || b.choice == "allow" && !FitsPhone(q.Command) {
			continue
		}
		form := url.Values{"token": {q.Token}, "choice": {b.choice}}
		if q.Shared {
			form.Set(AndTheRest, "1")
			b.label = b.forAll
		}
		if decides {
			form.Set("request", q.Request)
		}
		buttons = append(buttons, ntfyButton{Action: "http", Label: b.label, URL: q.Answers, Method: "POST", Body: form.Encode(), Clear: true})
	}
	return buttons[:min(len(buttons), maxButtons)]
}
