package watching

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	qrcode "github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/phone"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/delivery"
)

// phoneLine is --phone: questions go to one ntfy topic, and answers come from another.
type phoneLine struct {
	*host
	on     bool
	server string

	topics *phone.Topics
	client *http.Client
}

func phoneFeature(h *host, cmd *cobra.Command) feature {
	p := &phoneLine{host: h}
	cmd.Flags().BoolVar(&p.on, "phone", false, "Send questions to your phone through ntfy, with buttons that answer them")
	cmd.Flags().StringVar(&p.server, "phone-server", phone.DefaultServer, "`URL` of the ntfy server for --phone")
	return feature{check: p.check, announce: p.announce, project: p.catchUp, serve: p.listen}
}

func (p *phoneLine) check() (err error) {
	s := p.s
	switch {
	case !p.on && s.Typed("phone-server"):
		return errors.New("--phone-server: does nothing without --phone")
	case !p.on:
		return nil
	case s.Remote():
		return fmt.Errorf("%s cannot be used with %s: a deployment's links open on a phone already. Use a route of the kind ntfy",
			s.Origin("phone"), s.Origin("url"))
	}
	allowHTTP, _ := p.cmd.Flags().GetBool("allow-local-urls") // Every command has it.
	if err := phone.CheckServer(p.server, allowHTTP); err != nil {
		return fmt.Errorf("%s: %w", s.Origin("phone-server"), err)
	}
	if p.dryRun {
		return nil
	}
	if p.background {
		p.findTopics()
	} else {
		p.topics, err = phone.Open(p.cmd.Context(), s.Boards(), p.server)
	}
	if p.topics == nil || err != nil {
		return err
	}
	// The guard is against addresses that callers choose. This one was typed here, and a server of one's own is often on a private network.
	p.client = outbound.NewClient(true)
	p.phone = &delivery.Phone{
		Account: accounts.LocalID, Serves: func(board string) bool { return p.watchers.Of(board) != nil },
		Questions: p.topics.Questions, Answers: p.topics.Answers, Sender: webhook.NewSender(p.client),
	}
	return nil
}

// findTopics takes those that start has shown. Without them the projects are watched all the same.
func (p *phoneLine) findTopics() {
	var err error
	if p.topics, err = phone.Find(p.cmd.Context(), p.s.Boards(), p.server); p.topics == nil {
		removed := errors.New("its topic was removed. Run start --phone again, and subscribe to the new one")
		p.noteTrouble("the phone gets nothing", cmp.Or(err, removed))
	}
}

// announce shows the topic, and tries it. A server that is down stops nothing: questions are retried.
func (p *phoneLine) announce(ctx context.Context) error {
	if p.topics == nil {
		return nil
	}
	code, err := qrcode.New(p.topics.Questions, qrcode.Low)
	if err != nil {
		return fmt.Errorf("drawing the topic's QR code: %w", err)
	}
	out := p.s.Out
	if p.s.JSON {
		out = p.s.Err
	}
	out.Say("On your phone, scan this, or subscribe to %s in the ntfy app:", path.Base(p.topics.Questions))
	for line := range strings.Lines(code.ToSmallString(false)) {
		out.Line("  %s", strings.TrimSuffix(line, "\n"))
	}
	out.Line("  %s", p.topics.Questions)
	out.Say("Task titles, the agents' words and the commands that they ask about will go through %s. "+
		"Keep the topic secret: whoever knows it can read them, and answer for you.", p.server)
	outcome := p.tell(ctx, "This is a test from Handoff Watch. Your agents' questions will arrive here, with buttons that answer them.")
	if outcome.Delivered {
		out.Say("A test message is waiting there.")
	} else {
		p.s.Warn("the test message did not reach %s: %s. Until it can be reached, your phone gets nothing.", p.server, outcome.Cause)
	}
	return nil
}

// tell makes one attempt to send the phone a sentence.
func (p *phoneLine) tell(ctx context.Context, sentence string) webhook.Outcome {
	secret := "whsec_" + rand.Text()[:24] // ntfy checks no signature.
	return p.phone.Send(ctx, p.s.Now(), webhook.Message{ID: "msg_" + rand.Text(), Secrets: []string{secret}, Text: sentence})
}

// catchUp stands in for announce and listen under --once. That runs again and again, so it shows only a new topic.
func (p *phoneLine) catchUp(*upRun) error {
	if p.topics == nil || !p.once {
		return nil
	}
	p.note(p.listener().Poll(p.cmd.Context()))
	if p.topics.New {
		return p.announce(p.cmd.Context())
	}
	return nil
}

func (p *phoneLine) listen(ctx context.Context) error {
	if p.topics == nil {
		return nil
	}
	p.listener().Run(ctx)
	return nil
}

func (p *phoneLine) listener() *phone.Listener {
	return &phone.Listener{Topics: p.topics, Client: p.client, Take: p.take, Trouble: p.note}
}

// take returns an error only where another try may do better.
func (p *phoneLine) take(ctx context.Context, form url.Values) error {
	results, err := p.service.Answers.Press(ctx, p.s.Now(), form)
	p.printing.Lock()
	for _, result := range results {
		p.s.Err.Say("From the phone, about %s: %s", cmp.Or(result.TaskID, result.Board), result.Message)
	}
	p.printing.Unlock()
	if err == nil || fault.Is(err, fault.Unavailable) {
		return err
	}
	p.warn("an answer from the phone was refused", err)
	// The tap has cleared the notification, so the person takes it for done.
	p.tell(ctx, "Your answer was not taken. "+fault.From(err).Message)
	return nil
}

func (p *phoneLine) note(trouble error) {
	p.noteTrouble("answers from the phone cannot be fetched from "+p.server, trouble)
}
