package webhook

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Teams refuses a message of about 28 KB. A TextRun shows no Markdown, but does expand {{DATE(...)}}.
var teams = chat{limit: 20_000, length: jsonLength, perStep: 600, escape: strings.NewReplacer("{", "{"+invisible)}

// teamsDomains are those under which each tenant has a host: for workflows, then for the older connectors.
var teamsDomains = []string{
	"api.powerplatform.com", "powerplatform.microsoft.us", "logic.azure.com", "logic.azure.us", "powerautomate.com", "flow.microsoft.com",
	"webhook.office.com", "webhook.office365.us", "outlook.office.com", "outlook.office365.com",
}

// atTeams recognises a webhook of Teams. A workflow accepts any body, and fails unseen on one that has no card.
func atTeams(address *url.URL) bool {
	host := "." + strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	return slices.ContainsFunc(teamsDomains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// teamsMessage is an Adaptive Card, as a Teams workflow's webhook takes it.
type teamsMessage struct{}

type object = map[string]any

func (teamsMessage) write(m Message, p *post) (err error) {
	l := teams.layOut(m)
	body := []object{paragraph(l.summary, "Bolder")}
	for i, line := range l.lines {
		body = append(body, paragraph(line, "Default"))
		if link := m.Steps[i].AnswerURL; link != "" {
			body = append(body, object{"type": "ActionSet", "actions": []object{{"type": "Action.OpenUrl", "title": "Answer", "url": link}}})
		}
	}
	if l.leftOut != "" {
		body = append(body, paragraph(strings.TrimSpace(l.leftOut), "Default"))
	}
	card := object{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": body}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}
	p.body, err = json.Marshal(object{"type": "message", "attachments": []object{attachment}}, json.Deterministic(true))
	return err
}

func paragraph(words, weight string) object {
	return object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": words, "weight": weight}}}
}
