// Package evidence decides whether an exact artifact may cross a boundary now.
// It fails closed, and is pure: no I/O and no clock.
package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
)

// A message quotes at most this many characters of a name, and of any other text.
const (
	maxName = 200
	maxText = 2000
)

// Request is the question put to the gate, and the arguments of check_evidence. They are read strictly.
// Once it is checked, its JSON values are canonical, and nil when absent.
type Request struct {
	HandoffID string         `json:"handoff_id" arg:"required,max=200" doc:"Names this handoff. With target, it is accepted once."`
	Target    string         `json:"target" arg:"required,max=2000" doc:"The boundary that the artifact would cross, such as crm."`
	Artifact  jsontext.Value `json:"artifact" arg:"required" doc:"The exact thing to hand over: any JSON value."`

	RequiredFacts []string `json:"required_facts" arg:"required,entries=200,max=200" doc:"Names of the facts that must be fresh and agreed."`
	Facts         []Fact   `json:"facts" arg:"required,entries=5000" doc:"What the sources said."`

	Schema         jsontext.Value `json:"schema" doc:"A JSON Schema (2020-12 or draft-07) that the artifact must fit. A $ref is never fetched."`
	PromisedSHA256 string         `json:"artifact_sha256" arg:"sha256" doc:"The SHA-256, in hex, that the artifact's RFC 8785 form must have."`

	Generation          jsontext.Value `json:"generation" doc:"The generation that the artifact was made from."`
	ExpectedGeneration  jsontext.Value `json:"expected_generation" doc:"What generation must equal."`
	TargetState         jsontext.Value `json:"target_state" doc:"The target's state now."`
	ExpectedTargetState jsontext.Value `json:"expected_target_state" doc:"What target_state must equal."`

	MinSources int      `json:"min_sources" arg:"min=1,max=5000" default:"1" doc:"How many distinct sources each required fact needs."`
	RiskTags   []string `json:"risk_tags" arg:"entries=50,max=200" doc:"Any tag sends complete evidence to a person."`

	Board      string `json:"board" arg:"board" default:"default" doc:"The board of task_id."`
	TaskID     string `json:"task_id" arg:"id" doc:"The task on which a hold counts as a failure, and a draft as a pass."`
	Owner      string `json:"owner" arg:"name" doc:"Who decides. It goes on the receipt."`
	MustRefuse string `json:"must_refuse" arg:"max=2000" doc:"The costly outcome to stop. It goes on the receipt."`

	// ArtifactSHA256 is the digest of the artifact that was sent.
	ArtifactSHA256 string `json:"-"`
	// SchemaFailure says how the artifact fails its schema. Empty means that it fits, or has none.
	SchemaFailure string `json:"-"`
}

// Fact is what one source said, and for how long that holds.
type Fact struct {
	Name       string         `json:"name" arg:"required,max=200" doc:"The fact's name."`
	Value      jsontext.Value `json:"value" arg:"required" doc:"Any JSON value."`
	Source     string         `json:"source" arg:"required,max=2000" doc:"Who or what said so."`
	CapturedAt time.Time      `json:"captured_at" arg:"required" doc:"When it was read: RFC 3339, with a zone."`
	ExpiresAt  time.Time      `json:"expires_at" arg:"required" doc:"When it stops being fresh: RFC 3339, with a zone."`
}

// Check makes the values canonical, takes the artifact's digest and tries it against its schema.
func (r *Request) Check(c *args.Checker) {
	canonicalize(c, &r.Artifact, &r.Generation, &r.ExpectedGeneration, &r.TargetState, &r.ExpectedTargetState)
	r.RequiredFacts = distinct(r.RequiredFacts)
	r.RiskTags = distinct(r.RiskTags)
	digest := sha256.Sum256(r.Artifact)
	r.ArtifactSHA256 = hex.EncodeToString(digest[:])
	if r.Schema == nil || r.Artifact == nil {
		return
	}
	var err error
	r.SchemaFailure, err = validate(r.Schema, r.Artifact)
	c.Refuse(err)
}

// Check makes the value canonical.
func (f *Fact) Check(c *args.Checker) { canonicalize(c, &f.Value) }

// canonicalize writes each value as RFC 8785 does, in which equal values are equal bytes.
func canonicalize(c *args.Checker, values ...*jsontext.Value) {
	for _, value := range values {
		if *value == nil {
			continue
		}
		// Until it is cloned, it is a part of the call's body.
		*value = value.Clone()
		if value.Canonicalize() != nil {
			c.Field(value).Fail("has no canonical form")
		}
	}
}

// distinct returns each text once, in the order given.
func distinct(texts []string) (once []string) {
	for _, text := range texts {
		if !slices.Contains(once, text) {
			once = append(once, text)
		}
	}
	return once
}
