package webhook

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/text"
)

// replyBytes is enough of a reply to tell a failure by.
const replyBytes = 4 << 10

var teamsStatus = text.Pattern(`microsoft teams endpoint returned http error (\d\d\d)`)

// hiddenFailure finds a failure that came with a status of success. It knows only what is surely one,
// since a message that did arrive must not be sent again. The cause never quotes the reply, which may echo a secret.
func hiddenFailure(body io.Reader) string {
	content, _ := io.ReadAll(io.LimitReader(body, replyBytes)) // A reply that breaks off is judged by what came.
	var flags struct {
		// OK is Slack's, and Success is Rocket.Chat's.
		OK      *bool `json:"ok"`
		Success *bool `json:"success"`
	}
	_ = json.Unmarshal(content, &flags) // Any other reply has no flags.
	words := strings.ToLower(strings.TrimSpace(string(content)))
	switch status := teamsStatus().FindStringSubmatch(words); {
	case flags.OK != nil && !*flags.OK, flags.Success != nil && !*flags.Success:
		return "its reply says that it refused the message"
	case strings.HasPrefix(words, "{"):
		return "" // It may echo the message, in which users' text can say anything.
	case status != nil:
		return "its reply says that Teams answered HTTP " + status[1]
	case strings.Contains(words, "webhook message delivery failed"):
		return "its reply says that Teams did not take the message"
	case strings.HasPrefix(words, "<!doctype html"), strings.HasPrefix(words, "<html"):
		return "its reply is an HTML page; it may be a login or error page"
	}
	return ""
}
