package webhook

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/text"
)

// Discord cannot turn its markup off, so each mark is escaped.
var discord = chat{limit: 2000, length: utf16Length, link: "<%s>", escape: strings.NewReplacer(backslashed("\\*_~`|[]<>#")...)}

var discordPath = text.Pattern(`^/api(/v\d+)?/webhooks/`)

type discordMessage struct{}

func (discordMessage) write(m Message, p *post) (err error) {
	// Discord may block a client whose User-Agent is not in this form.
	p.header.Set("User-Agent", "DiscordBot (handoffwatch, 1)")
	// A deleted webhook is a 404, and Discord restricts a sender that keeps trying it.
	p.gone = append(p.gone, http.StatusNotFound)
	if discordPath().MatchString(p.url.Path) {
		pinDiscordAPI(&p.url)
	}

	const suppressEmbeds = 1 << 2
	p.body, err = json.Marshal(struct {
		Content  string              `json:"content"`
		Mentions map[string][]string `json:"allowed_mentions"`
		Flags    int                 `json:"flags"`
	}{discord.text(m), map[string][]string{"parse": {}}, suppressEmbeds})
	return err
}

func pinDiscordAPI(address *url.URL) {
	// The Slack-compatible path cannot disarm mentions. A path with no version gets v6, whose Retry-After is in milliseconds.
	address.Path = discordPath().ReplaceAllString(strings.TrimSuffix(address.Path, "/slack"), "/api/v10/webhooks/")
	query := address.Query()
	query.Set("wait", "true") // Answer only once the message is saved.
	address.RawQuery = query.Encode()
}
