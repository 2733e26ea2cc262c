package phone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/outbound"
	"handoffwatch/core/text"
)

const (
	// streamLife bounds how long a connection that died unnoticed, as in the machine's sleep, is waited on.
	streamLife = 2 * time.Minute
	// The pause between two connections grows while they fail. ntfy allows a visitor one request in 5 seconds, over time.
	firstPause, longestPause = time.Second, 30 * time.Second
)

var messageID = text.Pattern(`^[-_A-Za-z0-9]{12}$`)

// Listener takes up what the buttons post.
type Listener struct {
	Topics *Topics
	Client *http.Client
	// Take gets each message as a form. After an error it gets that message again.
	Take func(context.Context, url.Values) error
	// Trouble hears why answers cannot be taken up, and nil once they can.
	Trouble func(error)
}

// Run listens until ctx ends. The server keeps what is posted between two connections.
func (l *Listener) Run(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		stream, cancel := context.WithTimeout(ctx, streamLife)
		err := l.read(stream, url.Values{})
		if err != nil && ctx.Err() == nil {
			l.Trouble(err)
		}
		cancel()
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// Poll takes up the answers that wait, and returns.
func (l *Listener) Poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, outbound.Timeout)
	defer cancel()
	return l.read(ctx, url.Values{"poll": {"1"}})
}

// read goes on after the last message that was taken up, by this process or an earlier one.
func (l *Listener) read(ctx context.Context, query url.Values) error {
	cursor := l.Topics.path + ".last"
	last, _ := os.ReadFile(cursor) // With none, all are read again, and find their questions answered.
	if !messageID().Match(last) {
		last = nil
	}
	query.Set("since", cmp.Or(string(last), "all"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.Topics.Answers+"/json?"+query.Encode(), nil)
	if err != nil {
		return errors.New("the topic's URL is not valid")
	}
	reply, err := (&http.Client{Transport: l.Client.Transport, CheckRedirect: l.Client.CheckRedirect}).Do(request)
	if err != nil {
		return errors.New(outbound.Cause(err)) // The error itself has the topic's name.
	}
	defer reply.Body.Close()
	if cause := outbound.StatusCause(reply.StatusCode); cause != "" {
		return errors.New(cause)
	}
	for lines := jsontext.NewDecoder(reply.Body, jsontext.AllowInvalidUTF8(true)); ; {
		var sent struct {
			ID      string `json:"id"`
			Event   string `json:"event"`
			Message string `json:"message"`
		}
		switch err := json.UnmarshalDecode(lines, &sent); {
		case errors.Is(err, io.EOF) || err != nil && ctx.Err() != nil:
			return nil
		case err != nil:
			return errors.New("its reply broke off, or is not that of ntfy")
		}
		if sent.Event == "message" {
			if err := l.take(ctx, sent.Message, sent.ID, cursor); err != nil {
				return err
			}
		}
		l.Trouble(nil)
	}
}

func (l *Listener) take(ctx context.Context, message, id, cursor string) error {
	form, _ := url.ParseQuery(message) // What is no form has no token.
	if err := l.Take(context.WithoutCancel(ctx), form); err != nil {
		return err
	}
	if err := project.ReplaceFile(cursor, []byte(id)); err != nil {
		return fmt.Errorf("noting the last answer: %w", err)
	}
	return nil
}
