package oauth

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/outbound"
	"handoffwatch/core/store"
	"handoffwatch/core/text"
)

const (
	fetchTimeout = 5 * time.Second
	// signInTakes is how long a consent page's form may go by the copy that the page was shown from.
	signInTakes = 10 * time.Minute
	// copyFor is how long a copy is kept after its fetch, unless a grant keeps it longer.
	copyFor = 30 * 24 * time.Hour
)

// byDocument reports whether a client's id is the URL of its Client ID Metadata Document.
func byDocument(id string) bool { return strings.Contains(id, "://") }

// documented reads a client's document. While that cannot be read its last good copy stands in,
// since a publisher's CDN may turn a datacentre's address away.
func (s *Service) documented(ctx context.Context, now time.Time, visit Visit, id string) (Client, error) {
	where, err := parseURI(id)
	if err != nil || where.Scheme != "https" && !onLoopback(where) || len(where.Path) <= 1 || hasDotSegment(where.Path) {
		return Client{}, refuse(InvalidClient,
			"A client_id that is a URL must be https and have a path, with no fragment, user or dot segment.")
	}
	kept, meta, err := s.load(ctx, now, id)
	if err != nil {
		return Client{}, err
	}
	if visit.Submitted && now.Sub(kept.Fetched).Abs() < signInTakes {
		return kept.Client, nil
	}
	client, final, err := s.fetch(ctx, now, visit.Address, id)
	switch {
	case err == nil:
		s.keep(ctx, now, visit.Address, client, meta)
	case meta.Found() && !final:
		return kept.Client, nil
	case meta.Found():
		// What the publisher withdrew must not come back with its next outage. The next fetch tries this again.
		// It is made to expire, since the Lambda that signs clients in may delete nothing.
		meta.Expires = now.Truncate(time.Second)
		var batch store.Batch
		batch.Put(meta, keptClient{})
		_ = s.records.Commit(ctx, now, &batch)
	}
	return client, err
}

// keep stores a document's copy. An address may add as many as it may register clients. No sign-in fails for it.
func (s *Service) keep(ctx context.Context, now time.Time, address string, client Client, meta store.Meta) {
	if !meta.Found() && s.accounts.ChargeAddress(ctx, now, address, "client documents", RegistrationsPerDay) != nil {
		return
	}
	if meta.Expires.Before(now.Add(copyFor)) {
		meta.Expires = now.Add(copyFor)
	}
	var batch store.Batch
	batch.Put(meta, keptClient{Client: client, Fetched: now.UTC()})
	_ = s.records.Commit(ctx, now, &batch)
}

// fetch reads a document from its publisher. final says that an error is a verdict on the client, not a failure to read.
func (s *Service) fetch(ctx context.Context, now time.Time, address, id string) (client Client, final bool, err error) {
	if err := s.accounts.ChargeAddress(ctx, now, address, "sign-ins", FetchesPerDay); err != nil {
		return Client{}, false, err
	}
	unread := func(cause string) error {
		return refuse(InvalidClient, "The client's metadata document could not be read: %s.", cause)
	}
	status, document, err := s.download(ctx, id)
	switch {
	case err != nil:
		return Client{}, outbound.Refused(err), unread(outbound.Cause(err))
	case status != http.StatusOK:
		withdrawn := status == http.StatusNotFound || status == http.StatusGone
		return Client{}, withdrawn, unread(cmp.Or(outbound.StatusCause(status), "its status is not 200"))
	}
	m, err := readMetadata(document)
	switch {
	case err != nil:
		// What is not JSON at all is a challenge or an error page in the document's place.
		return Client{}, jsontext.Value(text.UTF8(document)).IsValid(), refuse(InvalidClient, "%v", err)
	case m.ID != id:
		return Client{}, true, refuse(InvalidClient, "The client_id in the client's metadata document is not that document's URL.")
	case cmp.Or(m.AuthMethod, "none") != "none" && !slices.Contains(m.AuthMethods, "none"):
		return Client{}, true, refuse(InvalidClient, "The client must support the token_endpoint_auth_method none.")
	}
	return m.Client, false, nil
}

// download returns a reply's status and body, up to one byte past the limit.
func (s *Service) download(ctx context.Context, from string) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "application/json")
	reply, err := s.web.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, MaxBytes+1))
	return reply.StatusCode, body, err
}
