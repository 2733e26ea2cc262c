package oauth

import (
	"context"
	"net/url"
	"time"
)

// Revoke answers a request to the revocation endpoint (RFC 7009). Either kind of token ends its whole grant.
// A token that is not known is no error, since the client could do nothing about it.
func (s *Service) Revoke(ctx context.Context, now time.Time, form url.Values) error {
	if err := checkOnce(form, "token", "client_id"); err != nil {
		return err
	}
	if form.Get("token") == "" {
		return refuse(InvalidRequest, "token is missing from the form in the body.")
	}
	return s.accounts.RevokeToken(ctx, now, form.Get("client_id"), form.Get("token"))
}
