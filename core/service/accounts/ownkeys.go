package accounts

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

const (
	// SignupsPerDay is how many free keys one address can get in a UTC day.
	SignupsPerDay = 5
	// MaxOwnKeys is how many keys an account may have before only the operator can make more.
	MaxOwnKeys = 50
	// minTicket is the length of rand.Text.
	minTicket = 26
)

// SignUp gives whoever asks a key of a new free account: on a public deployment only, and SignupsPerDay to an address.
// A ticket is random text that a form carries. It gives the same key each time, so a reload makes no second account.
func (s *Service) SignUp(ctx context.Context, now time.Time, address, ticket string) (NewKey, error) {
	if !s.settings.Public {
		return NewKey{}, fault.New(fault.Forbidden, "This deployment is private. Its operator makes keys with `handoffwatch keys create`.")
	}
	var request KeyRequest
	if len(ticket) >= minTicket {
		request.key = keyPrefix + hashKey("sign-up "+ticket)
		if made, found, err := s.madeBefore(ctx, now, request.key); found || err != nil {
			return made, err
		}
	}
	_, err := s.count(ctx, now, addressKey(now, address, "signups"), SignupsPerDay, func() string {
		return fmt.Sprintf("This address has had its %d free keys for today. Use one of them, or ask again after midnight UTC.",
			SignupsPerDay)
	})
	if err != nil {
		return NewKey{}, err
	}
	return s.CreateKey(ctx, now, request)
}

func (s *Service) madeBefore(ctx context.Context, now time.Time, key string) (made NewKey, found bool, err error) {
	if _, meta, err := s.loadKey(ctx, now, IDOf(key)); err != nil || !meta.Found() {
		return NewKey{}, false, err
	}
	owner, err := s.Identify(ctx, now, key, "")
	if err != nil {
		return NewKey{}, true, err
	}
	return NewKey{
		Key: key, ID: owner.KeyID, Account: owner.Account, Plan: owner.Plan, Role: owner.Role, SigningSecret: owner.SigningSecrets[0],
	}, true, nil
}

// The tools by which a user holds their own keys. They have routes of their own, and no agent is offered them.
const (
	ListKeysTool  = "keys list"
	CreateKeyTool = "keys create"
	RevokeKeyTool = "keys revoke"
)

// KeyList is an account's keys.
type KeyList struct {
	Keys []KeyInfo `json:"keys"`
	// Current is the id of the key that asked.
	Current string `json:"current,omitzero"`
}

// Keyholder is the rule of all three tools.
type Keyholder struct{}

// CheckCall refuses a client that signed in, which could otherwise outlast its own grant.
func (Keyholder) CheckCall(call tool.Call, _ *args.Checker) error {
	switch {
	case call.Caller.GrantID != "":
		return fault.New(fault.Forbidden, "Keys are held with a supervisor key, and never with an OAuth token.")
	case call.Caller.Account == LocalID:
		// The watcher's link is such a key, and must not make one that outlasts it.
		return fault.New(fault.Forbidden, "The keys of the command's own account are held with `handoffwatch keys`, on its machine.")
	}
	return nil
}

// KeyArgs describe a key that a user makes.
type KeyArgs struct {
	Keyholder
	Role          tool.Role `json:"role,omitzero" doc:"supervisor (the default) or worker."`
	Agent         string    `json:"agent,omitzero" doc:"The one agent that a worker key may check in as."`
	Label         string    `json:"label,omitzero" doc:"What the key is for."`
	ExpiresInDays *int      `json:"expires_in_days,omitzero" doc:"Its life. It never outlasts the key that makes it."`
}

// Check refuses a misspelt term, which would otherwise give a key with more rights than were asked for.
func (*KeyArgs) Check(c *args.Checker) {
	if len(c.Unknown) > 0 {
		c.Refuse(fault.New(fault.Invalid, "A new key takes only role, agent, label and expires_in_days."))
	}
}

type revokeArgs struct {
	Keyholder
	ID string `json:"id" arg:"required,max=100"`
}

// KeyTools declares those tools. Listing and revoking work when the quota and the budget are used up, as after a key has leaked.
// They do not draw on the reserve, which the holder of that key could use up too.
func (s *Service) KeyTools() []tool.Tool {
	spec := func(name string, spent tool.WhenSpent) tool.Spec {
		return tool.Spec{Name: name, NeedsKey: true, Supervisor: true, Unmetered: spent != tool.Refuses, Spent: spent}
	}
	return []tool.Tool{
		tool.New(spec(ListKeysTool, tool.Works), func(ctx context.Context, call tool.Call, _ *Keyholder) (*KeyList, error) {
			keys, err := s.ListKeys(ctx, call.Now, call.Caller.Account)
			return &KeyList{Keys: keys, Current: call.Caller.KeyID}, err
		}),
		tool.New(spec(CreateKeyTool, tool.Refuses), s.makeKey),
		tool.New(spec(RevokeKeyTool, tool.Works), func(ctx context.Context, call tool.Call, a *revokeArgs) (*Revoked, error) {
			return s.Revoke(ctx, call.Now, call.Caller.Account, a.ID)
		}),
	}
}

func (s *Service) makeKey(ctx context.Context, call tool.Call, a *KeyArgs) (*NewKey, error) {
	// The cache will not do: a key that was just revoked must not make its own successor.
	maker, _, err := s.loadKey(ctx, call.Now, call.Caller.KeyID)
	if err != nil {
		return nil, err
	}
	if err := maker.ended(call.Now); err != nil {
		return nil, err
	}
	if maker.Account == "" {
		return nil, deleted()
	}
	made, err := s.CreateKey(ctx, call.Now, KeyRequest{
		Account: maker.Account, Role: a.Role, Agent: a.Agent, Label: a.Label, ExpiresInDays: a.ExpiresInDays,
		notAfter: maker.Expires, limit: MaxOwnKeys,
	})
	return &made, err
}
