package tool

import "time"

// Plan is what an account pays for.
type Plan string

// The plans. A keyless caller is on Free.
const (
	Free Plan = "free"
	Pro  Plan = "pro"
)

// Role is what a key may do.
type Role string

// The roles. A keyless caller has the Supervisor role, but no account.
const (
	Supervisor Role = "supervisor"
	Worker     Role = "worker"
)

// Caller is who makes a call. It may come from a cache, so its maps and slices are not to be changed.
type Caller struct {
	// Account is the account's id. Empty means that no key was sent.
	Account string
	Plan    Plan
	// PlanChanges counts the account's changes of plan, which tells a stale cache from a new plan.
	PlanChanges int
	Role        Role
	// Agent is the one agent that a worker key is bound to, as it was typed. Compare it by task.NameKey. Empty means none.
	Agent string
	// KeyID names the key that the caller sent, or that its access token stands for.
	KeyID string
	// GrantID names the OAuth sign-in of an access token. It is empty for a key.
	GrantID string
	// Audience is the only set of tools that an access token was issued for, over MCP. Empty means the whole service.
	Audience Set
	// StoredLimit is the most bytes that the account may keep for good.
	StoredLimit int64
	// Address is the caller's IP address, from the gateway or the socket. Only the keyless quota uses it.
	Address string
	// Local marks the command line's built-in account, which is not metered.
	Local bool
	// SigningSecrets sign the account's webhooks, newest first: two for a day after a rotation.
	SigningSecrets []string
	// Paused says until when each agent, by task.NameKey, is out of budget.
	Paused map[string]time.Time
	// RefusedUntil is the latest moment, up to now, at which the account's calls were refused for its budget. Zero means never.
	RefusedUntil time.Time
}

// Keyless reports whether the caller has no account.
func (c Caller) Keyless() bool { return c.Account == "" }
