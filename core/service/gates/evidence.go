package gates

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/gate/evidence"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/storage"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// EvidenceTool is the name of the gate for any artifact.
const EvidenceTool = "check_evidence"

// EvidenceResult is the result of check_evidence.
type EvidenceResult struct {
	Decision       evidence.Decision  `json:"decision"`
	Reason         evidence.Reason    `json:"reason"`
	Findings       []evidence.Finding `json:"findings"`
	ArtifactSHA256 string             `json:"artifact_sha256"`
	// ExternalActionAuthorized is always false, and HumanReview always "required": a draft is only a draft.
	ExternalActionAuthorized bool   `json:"external_action_authorized"`
	HumanReview              string `json:"human_review"`
	// Replayed says that the artifact was accepted before. Receipt is then that first one.
	Replayed bool            `json:"replayed"`
	Receipt  EvidenceReceipt `json:"receipt"`
}

// EvidenceReceipt records one decision of check_evidence. It holds the artifact's digest, never the artifact.
type EvidenceReceipt struct {
	ID             string            `json:"id"`
	At             time.Time         `json:"at"`
	HandoffID      string            `json:"handoff_id"`
	Target         string            `json:"target"`
	ArtifactSHA256 string            `json:"artifact_sha256"`
	Decision       evidence.Decision `json:"decision"`
	Reason         evidence.Reason   `json:"reason"`
	RiskTags       []string          `json:"risk_tags,omitempty"`
	Board          string            `json:"board"`
	TaskID         string            `json:"task_id,omitempty"`
	Owner          string            `json:"owner,omitempty"`
	MustRefuse     string            `json:"must_refuse,omitempty"`
}

func init() { tools.Add((*Service).evidenceTool) }

func (s *Service) evidenceTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: EvidenceTool, Title: "Check an artifact's evidence", Set: tool.Gates, NeedsKey: true, Supervisor: true, Strict: true,
		Description: "May this exact artifact cross this boundary now? Holds it on missing, stale or conflicting evidence, " +
			"escalates a replay or a risk, and otherwise allows a draft. It never authorises an outside action, and cannot " +
			"know that the facts it is told are true. Strict: unknown arguments and repeated keys are refused, and null is a value.",
	}, s.prepareEvidence)
}

func (s *Service) prepareEvidence(ctx context.Context, call tool.Call, request *evidence.Request) (tool.Work[EvidenceResult], error) {
	if request.TaskID != "" {
		if err := s.boards.CheckRoomFor(ctx, call.Now, call.Caller, request.Board); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (*EvidenceResult, error) { return s.checkEvidence(ctx, call, *request) }, nil
}

func (s *Service) checkEvidence(ctx context.Context, call tool.Call, request evidence.Request) (*EvidenceResult, error) {
	result := &EvidenceResult{ArtifactSHA256: request.ArtifactSHA256, HumanReview: "required"}
	err := store.Retry(ctx, func() error {
		var first EvidenceReceipt
		claim, err := s.load(ctx, call.Now, claimKey(call.Caller.Account, request.HandoffID, request.Target), &first)
		if err != nil {
			return err
		}
		outcome := evidence.Decide(request, first.ArtifactSHA256, call.Now)
		result.Decision, result.Reason, result.Findings, result.Replayed = outcome.Decision, outcome.Reason,
			outcome.Findings, outcome.Replayed
		if outcome.Replayed {
			result.Receipt = first
			return nil
		}
		result.Receipt = EvidenceReceipt{
			ID: store.NewVersion(), At: call.Now.Truncate(time.Second),
			HandoffID: request.HandoffID, Target: request.Target, ArtifactSHA256: request.ArtifactSHA256,
			Decision: outcome.Decision, Reason: outcome.Reason, RiskTags: request.RiskTags,
			Board: request.Board, TaskID: request.TaskID, Owner: request.Owner, MustRefuse: request.MustRefuse,
		}
		return s.recordEvidence(ctx, call, claim, result, len(request.RequiredFacts) == 0)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// recordEvidence commits the receipt, the claim and the task's tally together.
func (s *Service) recordEvidence(ctx context.Context, call tool.Call, claim store.Meta, result *EvidenceResult, noFacts bool) error {
	var batch storage.Batch
	receipt := result.Receipt
	err := seal(&batch, store.Meta{Key: receiptKey(call.Caller.Account, receipt.ID)}, nil, receipt)
	if err == nil && receipt.Decision != evidence.Hold {
		err = seal(&batch, claim, nil, receipt)
	}
	if err != nil {
		return err
	}
	// An escalation is neither a pass nor a failure.
	if receipt.Decision == evidence.Escalate {
		err = s.boards.CheckAccount(ctx, call.Now, call.Caller, &batch.Batch)
	} else {
		err = s.boards.AddVerdict(ctx, call.Now, call.Caller, &batch.Batch, board.Verdict{
			Board: receipt.Board, TaskID: receipt.TaskID, HandoffID: receipt.HandoffID, Gate: EvidenceTool,
			Passed: receipt.Decision == evidence.Draft, Reasons: holdReasons(result.Findings),
			Vacuous: receipt.Decision == evidence.Draft && noFacts, Findings: firstFindings(result.Findings),
		})
	}
	if err != nil {
		return err
	}
	return batch.Commit(ctx, call.Now, s.records, call.Caller)
}

func holdReasons(findings []evidence.Finding) []string {
	var reasons []string
	for _, finding := range findings {
		if finding.Reason != evidence.NeedsHuman {
			reasons = append(reasons, string(finding.Reason))
		}
	}
	return slices.Compact(reasons)
}
