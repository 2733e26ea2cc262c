package accounts

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

// TokenRequest asks for tokens, with a code or with a refresh token.
type TokenRequest struct {
	ClientID string
	// Audience is the resource that the request names. Nil means the grant's own.
	Audience *tool.Set

	Code, Verifier, RedirectURI string

	RefreshToken string
}

// Tokens is the token endpoint's answer (RFC 6749, section 5.1).
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
}

func badGrant(message string) error { return fault.New(fault.Unauthorized, "%s", message) }

// Redeem exchanges a code for tokens. A code that does not hold is Unauthorized, and another resource is Forbidden.
func (s *Service) Redeem(ctx context.Context, now time.Time, request TokenRequest) (Tokens, error) {
	id, isCode := keyIDOf(request.Code, codePrefix)
	if !isCode {
		return Tokens{}, badGrant("This is not an authorization code.")
	}
	const unproven = "The code_verifier or the redirect_uri is not that of the authorization request."
	return s.exchange(ctx, now, id, request, exchange{
		finds: func(g grant) bool { return sameHash(g.Code, hashToken(request.Code)) },
		judge: func(g grant) (ends bool, refusal error) {
			switch {
			case !g.proves(request):
				// A wrong guess burns a fresh code. A used one, as from a browser's history, must not let a stranger end the grant.
				return !g.redeemed(), badGrant(unproven)
			case g.redeemed():
				return true, badGrant("This code has been used, so its tokens are now revoked. Sign in again.")
			}
			return false, nil
		},
		renew: func(_ *keyRecord, g *grant) (seed, error) {
			first := seed{token: newToken(refreshPrefix, id), salt: rand.Text()}
			g.Family = hashToken(familyOf(first.token))
			g.moveOn(now, first)
			return first, nil
		},
	})
}

// Refresh rotates a refresh token. Within RefreshGrace, a token that comes again gets the grant's newest tokens again.
// Any later it may have been stolen, so it ends its grant. Errors are as for Redeem.
func (s *Service) Refresh(ctx context.Context, now time.Time, request TokenRequest) (Tokens, error) {
	token := request.RefreshToken
	id, isToken := keyIDOf(token, refreshPrefix)
	if !isToken {
		return Tokens{}, badGrant("This is not a refresh token.")
	}
	return s.exchange(ctx, now, id, request, exchange{
		finds: func(g grant) bool { return sameHash(g.Family, hashToken(familyOf(token))) },
		judge: func(g grant) (ends bool, refusal error) {
			if _, inGrace := g.replay(now, token); !inGrace && !sameHash(g.Refresh, hashToken(token)) {
				return true, badGrant("This refresh token has been used, so its grant has ended. Sign in again.")
			}
			return false, nil
		},
		renew: func(record *keyRecord, g *grant) (seed, error) {
			if newest, inGrace := g.replay(now, token); inGrace {
				return newest, nil
			}
			next := seed{token: token, salt: rand.Text()}
			g.Spent = slices.DeleteFunc(g.Spent, func(spent spentToken) bool { return now.After(spent.Until) })
			g.Spent = appendRecent(g.Spent, spentToken{Hash: hashToken(token), Salt: next.salt, Until: now.UTC().Add(RefreshGrace)})
			g.moveOn(now, next)
			return next, record.countIssue(now)
		},
	})
}

// spentToken is a refresh token in its grace.
type spentToken struct {
	Hash  string    `json:"hash"`
	Salt  string    `json:"salt"`
	Until time.Time `json:"until"`
}

// A seed is what a pair of tokens is derived from: the refresh token before them, which only the client has, and a
// random salt, which only the store has. So parallel refreshes all get the same pair, though no token is stored.
type seed struct{ token, salt string }

// familyOf returns the part that all of a grant's refresh tokens share.
func familyOf(refreshToken string) string {
	family, _, _ := strings.Cut(refreshToken, ".")
	return family
}

// derive returns a secret of 130 bits, in the form of rand.Text.
func (s seed) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(s.salt))
	mac.Write([]byte(purpose + " " + s.token))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26]
}

func (s seed) refreshToken() string { return familyOf(s.token) + "." + s.derive("refresh") }

func (s seed) accessToken(id string, audience tool.Set) string {
	return tokenOf(accessPrefix, id, s.derive("access:"+string(audience)))
}

// replay follows a refresh token in its grace through every later refresh, and returns the seed of the newest tokens.
// A slow client that stores what it gets last then never stores a spent token.
func (g *grant) replay(now time.Time, token string) (newest seed, inGrace bool) {
	at := slices.IndexFunc(g.Spent, func(spent spentToken) bool { return sameHash(spent.Hash, hashToken(token)) })
	if at < 0 || now.After(g.Spent[at].Until) {
		return seed{}, false
	}
	for _, spent := range g.Spent[at:] {
		newest = seed{token: token, salt: spent.Salt}
		token = newest.refreshToken()
	}
	return newest, sameHash(g.Refresh, hashToken(token))
}

// moveOn makes a seed's refresh token the grant's newest.
func (g *grant) moveOn(now time.Time, next seed) {
	g.Refresh = hashToken(next.refreshToken())
	g.Expires = wholeSeconds(now).Add(GrantFor)
}

func appendRecent[T any](recent []T, newest T) []T {
	return append(recent[max(len(recent)-MaxRecent+1, 0):], newest)
}

// exchange is what differs between a code and a refresh token.
type exchange struct {
	finds func(grant) bool
	// judge refuses the request or not, and says whether that refusal also ends the grant.
	judge func(grant) (ends bool, refusal error)
	// renew returns the seed of the tokens to hand out.
	renew func(*keyRecord, *grant) (seed, error)
}

func (s *Service) exchange(ctx context.Context, now time.Time, id string, request TokenRequest, how exchange) (Tokens, error) {
	var tokens Tokens
	var refusal error
	err := s.updateKey(ctx, now, id, func(record *keyRecord) (changed bool, err error) {
		at, err := record.findGrant(now, request.ClientID, how.finds)
		if err != nil {
			return false, err
		}
		granted := &record.Grants[at]
		var ends bool
		ends, refusal = how.judge(*granted)
		if ends {
			record.Grants = slices.Delete(record.Grants, at, at+1)
			return true, nil
		}
		if refusal != nil {
			return false, refusal
		}
		if _, err := s.Lookup(ctx, now, record.Account); err != nil {
			return false, err
		}
		audience := *cmp.Or(request.Audience, &granted.Audience)
		if granted.Audience != "" && audience != granted.Audience {
			return false, fault.New(fault.Forbidden, "This grant is for the resource %s, and no other.", granted.Resource)
		}
		from, err := how.renew(record, granted)
		if err != nil {
			return false, err
		}
		tokens = Tokens{AccessToken: from.accessToken(id, audience), TokenType: "Bearer", RefreshToken: from.refreshToken()}
		access, added := granted.allow(now, tokens.AccessToken, audience)
		tokens.ExpiresIn = int(access.Expires.Sub(now).Seconds())
		return added, nil // A refresh that was repeated adds nothing, and costs no write.
	})
	if err := cmp.Or(err, refusal); err != nil {
		return Tokens{}, err
	}
	return tokens, nil
}

func (r *keyRecord) findGrant(now time.Time, clientID string, finds func(grant) bool) (int, error) {
	if err := r.ended(now); err != nil {
		return 0, err
	}
	at := slices.IndexFunc(r.Grants, finds)
	switch {
	case at < 0 || !now.Before(r.Grants[at].Expires):
		return 0, badGrant("The code or refresh token has expired, has been revoked or is not known. Sign in again.")
	case r.Grants[at].ClientID != clientID:
		return 0, badGrant("The code or refresh token was issued to another client.")
	}
	return at, nil
}

// allow makes an access token work, unless it does already.
func (g *grant) allow(now time.Time, token string, audience tool.Set) (access accessToken, added bool) {
	g.Access = slices.DeleteFunc(g.Access, func(live accessToken) bool { return !now.Before(live.Expires) })
	for _, live := range g.Access {
		if sameHash(live.Hash, hashToken(token)) {
			return live, false
		}
	}
	access = accessToken{Hash: hashToken(token), Expires: now.UTC().Add(accessFor), Audience: audience}
	g.Access = appendRecent(g.Access, access)
	return access, true
}
