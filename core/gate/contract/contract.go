// Package contract defines what was agreed for a request: its leaves, their order
// and their done criteria, sealed by a digest. It is pure.
package contract

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/gate/verify"
)

// A contract, its index entries and a record for each leaf's task are one commit,
// which holds 100 items and 4 MB.
const (
	// MaxLeaves is the most leaves of one contract.
	MaxLeaves = 90
	// MaxBytes is the largest contract, as JSON.
	MaxBytes = 1 << 20
)

// Contract is a request and the handoffs made of it. It has Handoff or Handoffs, as it was given.
// It is also the arguments of save_contract.
type Contract struct {
	RequestID   string             `json:"request_id" arg:"id" doc:"The contract's id. By default one is made from its content."`
	Source      Source             `json:"source" arg:"required" doc:"Where the request came from. The contract is found by its issue, if it has one."`
	RequestText string             `json:"request_text" arg:"required,verbatim" doc:"The request, as it was made."`
	Readiness   *readiness.Summary `json:"readiness,omitzero" doc:"The readiness that check_ready returned."`
	Handoff     *Leaf              `json:"handoff,omitzero" doc:"The one leaf. Give this or handoffs."`
	Handoffs    []Leaf             `json:"handoffs,omitempty" arg:"entries=90" doc:"The leaves, at most 90."`
}

// Source is where a request came from.
type Source struct {
	Kind string `json:"kind" arg:"required,max=2000" doc:"Where the request came from, in your own words, such as github_issue or chat."`
	Repo string `json:"repo,omitempty" arg:"max=2000" doc:"The issue's repository, such as acme/app."`
	// IssueNumber is at most the largest integer that every JSON reader keeps exact.
	IssueNumber int    `json:"issue_number,omitzero" arg:"min=1,max=9007199254740991" doc:"The issue's number within repo."`
	IssueURL    string `json:"issue_url,omitempty" arg:"max=2000" doc:"The issue's URL."`
}

// Leaf is one piece of work for one agent.
type Leaf struct {
	ID    string `json:"leaf_id" arg:"required,id" doc:"Unique in this contract."`
	Title string `json:"title" arg:"required,verbatim,max=2000" doc:"A short name for the work."`
	Goal  string `json:"goal" arg:"required,verbatim,max=20000" doc:"What the work achieves."`
	Order int    `json:"order" arg:"max=1e6" doc:"Its place among the leaves: unique, and required unless it is the only one."`

	DoneCriteria string `json:"done_criteria_markdown" arg:"required,verbatim,max=20000" doc:"What will be observed when it is done."`

	DependsOn   []string `json:"depends_on,omitzero" arg:"single,verbatim,entries=200,max=20000" doc:"The ids of leaves, of a lower order, that must be done first."`
	InScope     []string `json:"in_scope,omitzero" arg:"single,verbatim,entries=200,max=20000" doc:"What the agent may change."`
	OutOfScope  []string `json:"out_of_scope,omitzero" arg:"single,verbatim,entries=200,max=20000" doc:"What it must leave alone."`
	Assumptions []string `json:"assumptions,omitzero" arg:"single,verbatim,entries=200,max=20000" doc:"What is taken to be true."`

	EscalationConditions []string `json:"escalation_conditions,omitzero" arg:"single,verbatim,entries=200,max=20000" doc:"When it must stop and ask."`
	verify.Criteria
	Readiness *readiness.Summary `json:"readiness,omitzero" doc:"The readiness that check_ready returned for this leaf."`
	// TaskID and Board tie the leaf to a watched task. Both or neither are set.
	TaskID string `json:"task_id,omitempty" arg:"id" doc:"The watched task that does this work. A reassign of it then carries the done criteria, and must_pass and must_not_touch judge it."`
	Board  string `json:"board,omitempty" arg:"board" default:"default" doc:"The board of task_id."`
}

// Sealed is a contract as it is stored and found.
type Sealed struct {
	Contract
	// SHA256 is the digest of the Contract's RFC 8785 JSON, without its empty lists.
	SHA256  string    `json:"sha256"`
	SavedAt time.Time `json:"saved_at"`
}

// Leaves returns the leaves by their order.
func (c Contract) Leaves() []Leaf {
	if c.Handoff != nil {
		return []Leaf{*c.Handoff}
	}
	return slices.SortedStableFunc(slices.Values(c.Handoffs), func(a, b Leaf) int { return cmp.Compare(a.Order, b.Order) })
}

// Seal gives a contract its digest. One without an id gets an id made from its
// content, so that saving it again finds the first copy.
func Seal(c Contract, now time.Time) (Sealed, error) {
	if c.RequestID == "" {
		digest, _, err := c.digest()
		if err != nil {
			return Sealed{}, err
		}
		c.RequestID = "req-" + digest[:24]
	}
	digest, size, err := c.digest()
	if size > MaxBytes {
		err = fault.New(fault.TooLarge, "The contract is larger than the limit of 1 MiB. Link to long texts instead of pasting them.")
	}
	return Sealed{c, digest, now.UTC().Truncate(time.Second)}, err
}

// Verify reports a contract that is no longer what was sealed.
func (s Sealed) Verify() error {
	digest, _, err := s.digest()
	if err == nil && digest != s.SHA256 {
		return errors.New("the contract does not match its digest")
	}
	return err
}

func (c Contract) digest() (digest string, size int, err error) {
	// An empty list says the same as none.
	tidy := func(leaf Leaf) Leaf {
		for _, list := range []*[]string{&leaf.DependsOn, &leaf.InScope, &leaf.OutOfScope, &leaf.Assumptions, &leaf.EscalationConditions} {
			if len(*list) == 0 {
				*list = nil
			}
		}
		return leaf
	}
	if c.Handoff != nil {
		c.Handoff = new(tidy(*c.Handoff))
	}
	c.Handoffs = slices.Clone(c.Handoffs)
	for i, leaf := range c.Handoffs {
		c.Handoffs[i] = tidy(leaf)
	}
	text, err := json.Marshal(c)
	if err == nil {
		err = (*jsontext.Value)(&text).Canonicalize()
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), len(text), err
}
