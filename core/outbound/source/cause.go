package source

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"handoffwatch/core/fault"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/source/spec"

	"handoffwatch/core/text"
)

func failure(format string, values ...any) error { return fault.New(fault.Invalid, format, values...) }

func errTooLarge() error {
	return fault.New(fault.TooLarge, "its list is larger than the limit of 4 MiB; leave out finished tasks or long descriptions")
}

// requestFailure does not wrap err: it includes the URL, and wrapped causes are logged.
func requestFailure(err error) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return errTooLarge()
	}
	return failure("%s", outbound.Cause(err))
}

// statusFailure is nil for a status that brings a whole reply.
func statusFailure(reply *http.Response) error {
	status := reply.StatusCode
	cause := outbound.StatusCause(status)
	limited := outbound.UsedUp(reply.Header.Get("X-RateLimit-Remaining")) || reply.Header.Get("Retry-After") != ""
	switch {
	case status == http.StatusForbidden && limited:
		return failure("%s, because too many requests were made", cause) // GitHub's way to say 429.
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failure("%s; check the source's headers", cause)
	case status == http.StatusPartialContent:
		return failure("it answered with only a part of its list (HTTP 206)")
	case cause != "":
		return failure("%s", cause)
	}
	return nil
}

// loginFailure catches Jira's answer to a bad token: 200, and the empty list that an anonymous visitor sees.
func loginFailure(reply *http.Response) error {
	reason := strings.ToUpper(strings.Join(reply.Header.Values("X-Seraph-LoginReason"), ","))
	if strings.Contains(reason, "FAILED") || strings.Contains(reason, "DENIED") {
		return failure("Jira refused the login (X-Seraph-LoginReason); check the token in the source's headers")
	}
	return nil
}

var (
	quotation = text.Pattern(`"(?:[^"\\]|\\.)*"`)
	word      = text.Pattern(`[\pL\pN]+`)
)

// unreadable turns a parse error into a cause. It redacts quotations from the reply in which the server echoed a secret.
func unreadable(s spec.Source, err error) error {
	refusal := fault.From(err)
	message := refusal.Message
	if len(refusal.Fields) > 0 {
		message = refusal.Fields[0].Message
	}
	secrets := secretWords(s)
	message = quotation().ReplaceAllStringFunc(message, func(quoted string) string {
		for _, said := range word().FindAllString(strings.ToLower(quoted), -1) {
			if echoes(said, secrets) {
				return outbound.Hidden
			}
		}
		return quoted
	})
	if strings.HasPrefix(message, "is ") || strings.HasPrefix(message, "has ") || strings.HasPrefix(message, "holds ") {
		return fault.New(refusal.Code, "its reply %s", message)
	}
	return fault.New(refusal.Code, "its reply cannot be read: %s", message)
}

func secretWords(s spec.Source) []string {
	decoded, _ := url.QueryUnescape(s.URL + s.MCPURL) // On an error, the raw URLs below still count.
	texts := []string{s.URL, s.MCPURL, decoded, string(s.Arguments), string(s.Body)}
	for _, value := range s.Headers {
		texts = append(texts, value)
	}
	return word().FindAllString(strings.ToLower(strings.Join(texts, " ")), -1)
}

// echoes reports whether a word is a secret, part of one, or contains one.
func echoes(said string, secrets []string) bool {
	const telling = 5
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return said == secret || min(len(said), len(secret)) >= telling && (strings.Contains(secret, said) || strings.Contains(said, secret))
	})
}
