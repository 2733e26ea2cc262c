package gates

import (
	"context"
	"slices"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/contract"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/storage"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Saved is the result of save_contract. Saving the same contract again gives the same result.
type Saved struct {
	RequestID string `json:"request_id"`
	SHA256    string `json:"sha256"`
	// LeafOrder lists the leaves' ids by their order.
	LeafOrder []string `json:"leaf_order"`
	tool.Warned
}

func init() { tools.Add((*Service).saveTool) }

func (s *Service) saveTool() tool.Tool {
	return tool.Prepared(tool.Spec{
		Name: "save_contract", Title: "Save what was agreed", Set: tool.Gates, NeedsKey: true, Supervisor: true, Idempotent: true,
		Description: "Save a request with its leaves of work and their done criteria, before the work starts. A contract never changes: " +
			"the same again succeeds, and other content needs another request_id. It cannot know that the leaves cover the request, " +
			"or that anyone agreed.",
	}, s.prepareSave)
}

func (s *Service) prepareSave(_ context.Context, call tool.Call, given *contract.Contract) (tool.Work[Saved], error) {
	sealed, err := contract.Seal(*given, call.Now)
	if err != nil {
		return nil, err
	}
	result := &Saved{RequestID: sealed.RequestID, SHA256: sealed.SHA256}
	for _, leaf := range sealed.Leaves() {
		result.LeafOrder = append(result.LeafOrder, leaf.ID)
	}
	return func(ctx context.Context) (*Saved, error) {
		if err := store.Retry(ctx, func() error { return s.save(ctx, call.Now, call.Caller, sealed) }); err != nil {
			return nil, err
		}
		return result, nil
	}, nil
}

func (s *Service) save(ctx context.Context, now time.Time, caller tool.Caller, sealed contract.Sealed) error {
	account := caller.Account
	earlier, err := s.loadContract(ctx, now, account, sealed.RequestID)
	switch {
	case err != nil:
		return err
	case earlier != nil && earlier.SHA256 != sealed.SHA256:
		return fault.At(fault.Conflict, "request_id",
			"already names a contract with other content, and a contract never changes; save this one under a new id")
	case earlier != nil:
		// Nothing is written, so an old contract sent again does not take its tasks back from a newer one.
		return nil
	}
	fresh, accountMeta, err := s.accounts.Fresh(ctx, now, account)
	if err != nil {
		return err
	}
	// An upgrade is the way out of a full account, so it must count before the cached caller expires.
	fresh.Local = caller.Local
	var batch storage.Batch
	batch.Keep(store.Meta{Key: contractKey(account, sealed.RequestID)}, nil, sealed)
	batch.Check(accountMeta)
	for _, issue := range sealed.Source.Issues() {
		var record issueRecord
		meta, err := s.records.Load(ctx, now, issueKey(account, issue), &record)
		if err != nil {
			return err
		}
		if len(record.Contracts) >= maxIssueContracts {
			return fault.At(fault.TooLarge, "source", "names an issue that is at the limit of %d contracts; use another", maxIssueContracts)
		}
		entry := issueEntry{sealed.RequestID, sealed.SavedAt, issue.Host}
		batch.Keep(meta, record, issueRecord{append(slices.Clip(record.Contracts), entry)})
	}
	if err := s.tieTasks(ctx, now, account, sealed, &batch); err != nil {
		return err
	}
	return batch.Commit(ctx, now, s.records, fresh)
}

// tieTasks gives each task the criteria of its leaves, in place of an earlier contract's.
func (s *Service) tieTasks(ctx context.Context, now time.Time, account string, sealed contract.Sealed, batch *storage.Batch) error {
	tied := map[store.Key]board.Criteria{}
	for _, leaf := range sealed.Leaves() {
		if leaf.TaskID == "" {
			continue
		}
		key := board.CriteriaKey(account, leaf.Board, leaf.TaskID)
		criteria, joined := tied[key]
		if joined {
			criteria.Markdown += "\n\n"
		}
		criteria.RequestID = sealed.RequestID
		criteria.Markdown += leaf.DoneCriteria
		criteria.MustPass = append(criteria.MustPass, leaf.MustPass...)
		criteria.MustNotTouch = append(criteria.MustNotTouch, leaf.MustNotTouch...)
		tied[key] = criteria
	}
	for key, criteria := range tied {
		var earlier board.Criteria
		meta, err := s.records.Load(ctx, now, key, &earlier)
		if err != nil {
			return err
		}
		batch.Keep(meta, earlier, criteria)
	}
	return nil
}
