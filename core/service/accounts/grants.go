package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

// A grant is one OAuth client's sign-in with a key. It lives inside the key's record, so an access token
// costs the same one read as the key, and whatever ends the key ends its grants in the same write.
//
// A code or a token is a prefix, the digits of its key's id, "_" and a secret. Only hashes are stored.
const (
	codePrefix    = "hwc_"
	accessPrefix  = "hwa_"
	refreshPrefix = "hwr_"

	grantIDPrefix = "grant_"
)

// The bounds on grants.
const (
	codeFor   = time.Minute
	accessFor = time.Hour
	// GrantFor is how long a grant lasts after its last refresh.
	GrantFor = 90 * day
	// MaxGrants keeps a key's record small, since every call reads it.
	MaxGrants = 20
	// MaxIssuesPerDay bounds the codes and refreshes of a key. It allows each grant an hourly refresh.
	MaxIssuesPerDay = 600
	// RefreshGrace is how long a refresh token still works after its first use. Clients refresh in parallel,
	// once for each call that met the expired access token.
	RefreshGrace = 2 * time.Minute
	// MaxRecent bounds a grant's live access tokens, and its refresh tokens in their grace. The oldest make room.
	MaxRecent = 16
)

// GrantInfo describes a grant without giving away a token.
type GrantInfo struct {
	// ID is not stored, since it follows from the grant's code.
	ID         string `json:"id,omitzero"`
	ClientID   string `json:"client_id"`
	ClientName string `json:"client_name"`
	// Resource is the path that the tokens are for, and Audience its tools. "/" and no audience are the whole service.
	Resource string    `json:"resource"`
	Audience tool.Set  `json:"audience,omitempty"`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires"`
}

type grant struct {
	GrantInfo
	// Code is the code's hash. Challenge and Redirect are hashes of what must come with it.
	Code            string `json:"code"`
	Challenge       string `json:"challenge"`
	Redirect        string `json:"redirect"`
	RedirectImplied bool   `json:"redirect_implied,omitzero"`
	// Family is the hash of the part that all of the grant's refresh tokens share, and Refresh that of the newest.
	// A token of the family that is not the newest has been used before.
	Family  string        `json:"family,omitempty"`
	Refresh string        `json:"refresh,omitempty"`
	Access  []accessToken `json:"access,omitempty"`
	// Spent are the refresh tokens that were used lately, oldest first. Each led to the next, and the last to Refresh.
	Spent []spentToken `json:"spent,omitempty"`
}

type accessToken struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`
	// Audience is the grant's, or a narrower one that the token was asked for.
	Audience tool.Set `json:"audience,omitempty"`
}

func (g *grant) redeemed() bool { return g.Family != "" }

func (g *grant) id() string { return grantIDPrefix + g.Code[:keyIDDigits] }

// admission is what an access token was issued under. A key has the zero value.
type admission struct {
	audience tool.Set
	grantID  string
}

// tokenHash keeps 128 bits of a hexadecimal hash, as much as a token's secret has.
func tokenHash(hash string) string { return hash[:32] }

func hashToken(token string) string { return tokenHash(hashKey(token)) }

func tokenOf(prefix, id, secret string) string {
	return prefix + strings.TrimPrefix(id, keyIDPrefix) + "_" + secret
}

func newToken(prefix, id string) string { return tokenOf(prefix, id, rand.Text()) }

// keyIDOf returns the id of the key behind a code or a token, and whether the text has the form of one.
func keyIDOf(token, prefix string) (string, bool) {
	rest, isToken := strings.CutPrefix(token, prefix)
	if !isToken {
		return "", false
	}
	digits, _, _ := strings.Cut(rest, "_")
	return keyIDPrefix + digits, keyIDForm().MatchString(keyIDPrefix + digits)
}

// IsAccessToken tells an access token from a key, by its form alone.
func IsAccessToken(credential string) bool { return strings.HasPrefix(credential, accessPrefix) }

// admitToken finds the access token with this hash, or says why it does not work.
func (r *keyRecord) admitToken(now time.Time, hash string) (admission, error) {
	if err := r.ended(now); err != nil {
		return admission{}, err
	}
	for _, granted := range r.Grants {
		for _, access := range granted.Access {
			if sameHash(access.Hash, tokenHash(hash)) && now.Before(access.Expires) {
				return admission{access.Audience, granted.id()}, nil
			}
		}
	}
	return admission{}, fault.New(fault.Unauthorized, "This access token has expired, or is not known. Refresh it, or sign in again.")
}

func (r *keyRecord) countIssue(now time.Time) error {
	if r.IssuedOn < date(now) {
		r.IssuedOn, r.Issued = date(now), 0
	}
	if r.Issued >= MaxIssuesPerDay {
		return untilMidnight(now, fmt.Sprintf("This key has had its %d sign-ins and refreshes for today.", MaxIssuesPerDay))
	}
	r.Issued++
	return nil
}

// Consent is what a person has allowed.
type Consent struct {
	ClientID, ClientName string
	Resource             string
	Audience             tool.Set
	RedirectURI          string
	// RedirectImplied says that the request named no redirect URI, so the token request need not.
	RedirectImplied bool
	// Challenge is PKCE's code challenge, by the method S256.
	Challenge string
}

// proves reports whether a token request comes from whoever made the authorization request.
func (g *grant) proves(request TokenRequest) bool {
	sum := sha256.Sum256([]byte(request.Verifier))
	sameRedirect := g.Redirect == hashToken(request.RedirectURI) || g.RedirectImplied && request.RedirectURI == ""
	return sameRedirect && sameHash(g.Challenge, hashToken(base64.RawURLEncoding.EncodeToString(sum[:])))
}

// Authorize starts a grant of a key, and returns its code. If the key has MaxGrants, the one nearest its end makes room.
func (s *Service) Authorize(ctx context.Context, now time.Time, key string, consent Consent) (string, error) {
	if !isKey(key) {
		return "", wrongKey()
	}
	hash := hashKey(key)
	code := newToken(codePrefix, keyID(hash))
	started := grant{
		GrantInfo: GrantInfo{
			ClientID: consent.ClientID, ClientName: consent.ClientName, Resource: consent.Resource, Audience: consent.Audience,
			Created: wholeSeconds(now), Expires: now.UTC().Add(codeFor),
		},
		Code: hashToken(code), Challenge: hashToken(consent.Challenge),
		Redirect: hashToken(consent.RedirectURI), RedirectImplied: consent.RedirectImplied,
	}
	err := s.updateKey(ctx, now, keyID(hash), func(record *keyRecord) (bool, error) {
		if err := record.admitKey(now, hash); err != nil {
			return false, err
		}
		if _, err := s.Lookup(ctx, now, record.Account); err != nil {
			return false, err
		}
		record.Grants = slices.DeleteFunc(record.Grants, func(g grant) bool { return !now.Before(g.Expires) })
		slices.SortStableFunc(record.Grants, func(a, b grant) int { return b.Expires.Compare(a.Expires) })
		record.Grants = append(record.Grants[:min(len(record.Grants), MaxGrants-1)], started)
		return true, record.countIssue(now)
	})
	if err != nil {
		return "", err
	}
	return code, nil
}
