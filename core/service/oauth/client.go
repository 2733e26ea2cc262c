package oauth

import (
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/store"
	"handoffwatch/core/text"
)

// The bounds on clients. Anyone can register one, or have its document fetched.
const (
	RegistrationsPerDay = 50
	FetchesPerDay       = 500

	maxRedirectURIs = 10
	maxURI          = 512
	maxName         = 100

	unusedFor = 24 * time.Hour
	// usedFor outlasts the client's grants by a margin, so that its expiry need not be written at each refresh.
	usedFor = accounts.GrantFor + 30*24*time.Hour
)

const (
	clientKind   = "client"
	clientPrefix = "client_"
)

// Client is an application that signs in. Its name is its own claim.
type Client struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
}

// Registration is the answer to a registration (RFC 7591, section 3.2.1). It states what holds, whatever was asked for.
type Registration struct {
	Client
	IssuedAt      int64    `json:"client_id_issued_at"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

// metadata is what a client says of itself, in a registration or in its document.
type metadata struct {
	Client
	GrantTypes  []string `json:"grant_types"`
	AuthMethod  string   `json:"token_endpoint_auth_method"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

func clientKey(id string) store.Key {
	return store.Key{Partition: clientKind + "#" + store.Digest(id), Sort: clientKind}
}

func readMetadata(document []byte) (metadata, error) {
	var m metadata
	if len(document) > MaxBytes || json.Unmarshal(text.UTF8(document), &m) != nil {
		return m, refuse(InvalidClientMetadata, "The client's metadata must be a JSON object of at most %d bytes.", MaxBytes)
	}
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirectURIs {
		return m, refuse(InvalidRedirectURI, "redirect_uris must list 1 to %d URIs.", maxRedirectURIs)
	}
	if slices.ContainsFunc(m.RedirectURIs, func(uri string) bool { return !safeRedirect(uri) }) {
		return m, refuse(InvalidRedirectURI,
			"A redirect URI must be https, http on loopback or an app's own scheme, with no fragment or user, "+
				"in at most %d ASCII characters.", maxURI)
	}
	if len(m.GrantTypes) > 0 && !slices.Contains(m.GrantTypes, codeGrant) {
		return m, refuse(InvalidClientMetadata, "grant_types must include %s.", codeGrant)
	}
	name := []rune(strings.TrimSpace(text.Line(m.Name)))
	m.Name = string(name[:min(len(name), maxName)])
	return m, nil
}

// Register makes a client from its metadata (RFC 7591). Unless it gets a token within a day, it expires.
func (s *Service) Register(ctx context.Context, now time.Time, address string, document []byte) (*Registration, error) {
	m, err := readMetadata(document)
	if err != nil {
		return nil, err
	}
	if err := s.accounts.ChargeAddress(ctx, now, address, "client registrations", RegistrationsPerDay); err != nil {
		return nil, err
	}
	m.ID = clientPrefix + strings.ToLower(rand.Text())
	var batch store.Batch
	batch.Put(store.Meta{Key: clientKey(m.ID), Expires: now.Add(unusedFor)}, m.Client)
	if err := s.records.Commit(ctx, now, &batch); err != nil {
		return nil, err
	}
	return &Registration{Client: m.Client, IssuedAt: now.Unix(), AuthMethod: "none", GrantTypes: GrantTypes,
		ResponseTypes: []string{"code"}}, nil
}

// keptClient is the stored record: a registration, or the last good copy of a client's document.
type keptClient struct {
	Client
	// Fetched is when the document was read.
	Fetched time.Time `json:"fetched,omitzero"`
}

// load reads a client's record. One that is known by its document need have none.
func (s *Service) load(ctx context.Context, now time.Time, id string) (keptClient, store.Meta, error) {
	var kept keptClient
	meta, err := s.records.Load(ctx, now, clientKey(id), &kept)
	if err == nil && !meta.Found() && !byDocument(id) {
		err = refuse(InvalidClient, "The client_id is not known, or its registration has expired. Remove the connection and add it again.")
	}
	return kept, meta, err
}

func (s *Service) find(ctx context.Context, now time.Time, visit Visit, id string) (Client, error) {
	if byDocument(id) {
		return s.documented(ctx, now, visit, id)
	}
	kept, _, err := s.load(ctx, now, id)
	return kept.Client, err
}

// prolong keeps a client that is in use for at least as long as its newest grant.
func (s *Service) prolong(ctx context.Context, now time.Time, client keptClient, meta store.Meta) error {
	if !meta.Found() || meta.Expires.After(now.Add(accounts.GrantFor)) {
		return nil
	}
	meta.Expires = now.Add(usedFor)
	var batch store.Batch
	batch.Put(meta, client)
	return store.IgnoreConflict(s.records.Commit(ctx, now, &batch))
}

// Publisher is the host that serves a client's document, and so vouches for its name. A registered client has none.
func (c Client) Publisher() string {
	where, err := url.Parse(c.ID)
	if err != nil {
		return ""
	}
	return where.Host
}
