package gates

import (
	"context"
	"errors"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/stages"
	"handoffwatch/core/service/storage"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// StampTool is the name of the audit trail's tool.
const StampTool = "stamp_stage"

// StampResult is the result of stamp_stage.
type StampResult struct {
	Branch string `json:"branch"`
	// Trail is the branch's latest stamps, oldest first. This call's is the last.
	Trail stages.Trail `json:"trail"`
	// Omitted counts the stamps before those. They are kept.
	Omitted int `json:"omitted,omitzero"`
	// Repeated says that this was already the last stamp, so nothing changed.
	Repeated bool `json:"repeated"`
	tool.Warned
}

// Shrink leaves out the oldest stamps, but never the last.
func (r *StampResult) Shrink(excess int) bool {
	const frame = 70 // A stamp's JSON is at least this long without its two texts.
	before := r.Omitted
	for ; len(r.Trail) > 1 && excess > 0; r.Omitted++ {
		excess -= frame + len(r.Trail[0].Iteration) + len(r.Trail[0].RunID)
		r.Trail = r.Trail[1:]
	}
	return r.Omitted > before
}

// entry is a stored stamp.
type entry struct {
	Branch string `json:"branch"`
	// Number counts the branch's stamps, from 1.
	Number int          `json:"number"`
	Stamp  stages.Stamp `json:"stamp"`
	// Receipt is the iteration's latest receipt when a validate or a close was committed. A close needs
	// a different one from its validate. That proves the receipt came later without trusting clocks, which may be skewed.
	Receipt string `json:"receipt,omitempty"`
}

// StampArgs are the arguments of stamp_stage.
type StampArgs struct {
	Branch    string       `json:"branch" arg:"required,max=255" doc:"The branch. Each has a trail of its own, and one live iteration."`
	Iteration string       `json:"iteration" arg:"required,id" doc:"The piece of work: the task_id that verify_done is given."`
	Stage     stages.Stage `json:"stage" arg:"required" doc:"The stage that this run did."`
	RunID     string       `json:"run_id" arg:"required,id" doc:"The agent run that did it."`
}

func init() { tools.Add((*Service).stampTool) }

func (s *Service) stampTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: StampTool, Title: "Stamp a stage", Set: tool.Gates, NeedsKey: true, Idempotent: true,
		Description: "Appends a stage to a branch's audit trail, which cannot be edited, and returns the trail. Spec, align and build " +
			"need scope; validate needs build; close needs validate and, after it, a verdict of verify_done whose task_id is the " +
			"iteration, and the latest must be verified. " +
			"One run stamps one stage. It cannot know that the stage's work was done.",
	}, s.stampStage)
}

func (s *Service) stampStage(ctx context.Context, call tool.Call, a *StampArgs) (result *StampResult, err error) {
	next := stages.Stamp{Iteration: a.Iteration, Stage: a.Stage, RunID: a.RunID, At: call.Now.Truncate(time.Second)}
	err = store.Retry(ctx, func() (err error) {
		result, err = s.stamp(ctx, call, a.Branch, next)
		return err
	})
	return result, err
}

func (s *Service) stamp(ctx context.Context, call tool.Call, branch string, next stages.Stamp) (*StampResult, error) {
	account := call.Caller.Account
	entries, err := s.readTrail(ctx, call, branch)
	if err != nil {
		return nil, err
	}
	result := &StampResult{Branch: branch}
	for _, stored := range entries {
		result.Trail, result.Omitted = append(result.Trail, stored.Stamp), entries[0].Number-1
	}
	result.Repeated = result.Trail.Repeats(next)
	if result.Repeated {
		return result, nil
	}

	var batch storage.Batch
	added := entry{Branch: branch, Number: result.Omitted + len(entries) + 1, Stamp: next}
	var closedBy int
	closed, err := s.load(ctx, call.Now, closedKey(account, branch, next.Iteration), &closedBy)
	if err != nil {
		return nil, err
	}
	// A close committed after the trail was read is a version conflict, not a refusal: it may be a retry of this stamp.
	known := stages.Known{Closed: closed.Found() && closedBy < added.Number}
	if next.Stage == stages.Validate || next.Stage == stages.Close {
		verdict, err := s.loadLatest(ctx, call, next.Iteration)
		if err != nil {
			return nil, err
		}
		batch.Check(verdict.meta)
		added.Receipt = verdict.Receipt
		validate := result.Trail.Latest(stages.Validate)
		if next.Stage == stages.Close && validate >= 0 && entries[validate].Receipt != verdict.Receipt {
			if known.Verified, err = s.stands(ctx, call, verdict); err != nil {
				return nil, err
			}
		}
	}
	if refusal := result.Trail.Check(next, known); refusal != nil {
		return nil, stampFault(refusal)
	}

	err = seal(&batch, store.Meta{Key: stampKey(account, branch, added.Number)}, nil, added)
	err = errors.Join(err, s.boards.CheckAccount(ctx, call.Now, call.Caller, &batch.Batch))
	if next.Stage == stages.Close {
		err = errors.Join(err, seal(&batch, store.Meta{Key: closed.Key}, nil, added.Number))
	} else {
		batch.Check(store.Meta{Key: closed.Key})
	}
	if err != nil {
		return nil, err
	}
	result.Trail = append(result.Trail, next)
	if len(result.Trail) > stages.MaxTrail {
		result.Trail, result.Omitted = result.Trail[1:], result.Omitted+1
	}
	return result, batch.Commit(ctx, call.Now, s.records, call.Caller)
}

func stampFault(refusal *stages.Refusal) error {
	code, path := fault.Conflict, "stage"
	if refusal.Reason == stages.Full {
		code = fault.TooLarge
	}
	if refusal.Reason == stages.RunReused {
		path = "run_id"
	}
	return &fault.Error{Code: code, Message: refusal.Message,
		Fields: []fault.Field{{Path: path, Message: refusal.Message + " (" + string(refusal.Reason) + ")"}}}
}

// readTrail returns a branch's latest stamps, oldest first. One that is missing among them is damage.
func (s *Service) readTrail(ctx context.Context, call tool.Call, branch string) ([]entry, error) {
	prefix := trailKey(call.Caller.Account, branch)
	items, err := s.records.Query(ctx, call.Now,
		store.Query{Partition: prefix.Partition, Prefix: prefix.Sort, Descending: true, Limit: stages.MaxTrail})
	if err != nil || len(items) == 0 {
		return nil, err
	}
	slices.Reverse(items)
	entries := make([]entry, len(items))
	for i, item := range items {
		if _, err := s.open(ctx, call.Now, item, &entries[i]); err != nil {
			return nil, err
		}
	}
	first, last := entries[0].Number, entries[len(entries)-1].Number
	if last-first+1 != len(entries) || len(entries) < stages.MaxTrail && first != 1 {
		return nil, store.Damaged(prefix, errors.New("a stamp is missing from the trail"))
	}
	return entries, nil
}
