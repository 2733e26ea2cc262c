package gates

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/storage"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// VerifyTool is the name of the gate for code.
const VerifyTool = "verify_done"

// VerifyResult is the result of verify_done.
type VerifyResult struct {
	verify.Judgment
	Receipt VerifyReceipt `json:"receipt"`
	tool.Warned
}

// VerifyReceipt records one verdict of verify_done.
type VerifyReceipt struct {
	ID      string         `json:"id"`
	At      time.Time      `json:"at"`
	Board   string         `json:"board"`
	TaskID  string         `json:"task_id"`
	Verdict verify.Verdict `json:"verdict"`
	Reasons []string       `json:"reasons"`
	// WorkSHA256 is the digest of the globs, commits and results that were judged.
	WorkSHA256 string `json:"work_sha256"`
	// Format numbers the rules that gave the verdict. A receipt of format 1 has none.
	Format      int  `json:"format,omitzero"`
	NeedsReview bool `json:"needs_review,omitzero"`
	// Contract holds the criteria that the task's contract added to those of the work.
	Contract ContractCriteria `json:"contract,omitzero"`
	// Accepted is why a person passed the Findings, of which the first are kept. Both are absent if there was nothing to accept.
	Accepted string           `json:"accepted,omitempty"`
	Findings []verify.Finding `json:"findings,omitempty"`
	// ConfigSHA256 is the digest of a configuration that was given in place of the repository's own.
	ConfigSHA256 string `json:"config_sha256,omitempty"`
}

// ContractCriteria is the criteria of a task's leaves, and the contract that they come from.
type ContractCriteria struct {
	RequestID string `json:"request_id"`
	verify.Criteria
}

// maxKeptFindings bounds the findings on a receipt, which is kept for good.
const maxKeptFindings = 50

// Shrink leaves out the last findings, but never the first of a reason, nor a commit to review.
func (r *VerifyResult) Shrink(excess int) bool {
	before := len(r.Findings)
	for i := before - 1; i > 0 && excess > 0; i-- {
		f := r.Findings[i]
		if slices.IndexFunc(r.Findings, func(other verify.Finding) bool { return other.Reason == f.Reason }) < i {
			excess -= len(f.Message) + len(f.Gate) + len(f.Path) + len(f.Exemption) + len(f.Case)
			r.Findings = slices.Delete(r.Findings, i, i+1)
			r.Omitted++
		}
	}
	return len(r.Findings) < before
}

// VerifyArgs are the arguments of verify_done.
type VerifyArgs struct {
	board.Named
	verify.Work
	DryRun bool `json:"dry_run" default:"false" doc:"Judge, but record nothing. The receipt then has no id."`
}

func init() { tools.Add((*Service).verifyTool) }

func (s *Service) verifyTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: VerifyTool, Title: "Verify work that is called done", Set: tool.Gates, NeedsKey: true, Supervisor: true,
		Description: "Judges finished code from its commits and from suites that you re-ran, and records the verdict on the task. " +
			"Refuses work that changes nothing, weakens a gate or a test, makes a case worse or misses the contract's criteria. " +
			"With needs_review, a person may accept it. It runs nothing and cannot know that the results are true, " +
			"nor whether a change to a gate is wise: read the commits in review.",
	}, s.prepareVerify)
}

func (s *Service) prepareVerify(ctx context.Context, call tool.Call, a *VerifyArgs) (tool.Work[VerifyResult], error) {
	result, err := s.judge(ctx, call, a.Board, a.Work)
	if err != nil {
		return nil, err
	}
	if a.DryRun {
		return func(context.Context) (*VerifyResult, error) { return result, nil }, nil
	}
	if err := s.boards.CheckRoomFor(ctx, call.Now, call.Caller, a.Board); err != nil {
		return nil, err
	}
	result.Receipt.ID = store.NewVersion()
	return func(ctx context.Context) (*VerifyResult, error) {
		if err := store.Retry(ctx, func() error { return s.recordVerdict(ctx, call, result) }); err != nil {
			return nil, err
		}
		return result, nil
	}, nil
}

// judge applies the work's criteria and those of the task's contract.
func (s *Service) judge(ctx context.Context, call tool.Call, name string, work verify.Work) (*VerifyResult, error) {
	digest, err := work.SHA256()
	if err != nil {
		return nil, err
	}
	var agreed board.Criteria
	if _, err := s.records.Load(ctx, call.Now, board.CriteriaKey(call.Caller.Account, name, work.TaskID), &agreed); err != nil {
		return nil, err
	}
	contract := verify.Criteria{MustPass: agreed.MustPass, MustNotTouch: agreed.MustNotTouch}
	work.Criteria = work.With(contract)
	judgment, err := verify.Judge(work)
	if err != nil {
		return nil, err
	}
	receipt := VerifyReceipt{
		Format: work.Format(), At: call.Now.Truncate(time.Second), Board: name, TaskID: work.TaskID,
		Verdict: judgment.Verdict, NeedsReview: judgment.NeedsReview, Reasons: judgment.Reasons(),
		WorkSHA256: digest, ConfigSHA256: work.ConfigSHA256,
	}
	if len(contract.MustPass)+len(contract.MustNotTouch) > 0 {
		receipt.Contract = ContractCriteria{agreed.RequestID, contract}
	}
	if judgment.Verdict == verify.Verified && len(judgment.Findings) > 0 {
		receipt.Accepted = work.Accepted
		receipt.Findings = slices.Clone(judgment.Findings[:min(len(judgment.Findings), maxKeptFindings)])
	}
	return &VerifyResult{Judgment: judgment, Receipt: receipt}, nil
}

// recordVerdict commits the receipt, the board's verdict and the task's latest verdict in one transaction.
func (s *Service) recordVerdict(ctx context.Context, call tool.Call, result *VerifyResult) error {
	var batch storage.Batch
	receipt := result.Receipt
	if err := seal(&batch, store.Meta{Key: receiptKey(call.Caller.Account, receipt.ID)}, nil, receipt); err != nil {
		return err
	}
	verdict := board.Verdict{
		Board: receipt.Board, TaskID: receipt.TaskID, Gate: VerifyTool,
		Passed: receipt.Verdict == verify.Verified, NeedsReview: receipt.NeedsReview, Reasons: receipt.Reasons,
	}
	if !verdict.Passed {
		verdict.Findings = firstFindings(result.Findings)
	}
	earlier, err := s.loadLatest(ctx, call, receipt.TaskID)
	if err != nil {
		return err
	}
	if err := seal(&batch, earlier.meta, earlier.stored, latest{Receipt: receipt.ID, Verified: verdict.Passed}); err != nil {
		return err
	}
	if err := s.boards.AddVerdict(ctx, call.Now, call.Caller, &batch.Batch, verdict); err != nil {
		return err
	}
	return batch.Commit(ctx, call.Now, s.records, call.Caller)
}
