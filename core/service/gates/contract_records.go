package gates

import (
	"context"
	"errors"
	"time"

	"handoffwatch/core/gate/contract"
	"handoffwatch/core/store"
)

func contractKey(account, requestID string) store.Key {
	return store.AccountKey(account, "contract", store.Digest(requestID))
}

func issueKey(account string, issue contract.Issue) store.Key {
	return store.AccountKey(account, "issue", store.Digest(issue.Name))
}

// maxIssueContracts bounds an issueRecord, which is read and written whole.
const maxIssueContracts = 1000

// issueRecord lists an issue's contracts in the order in which they were committed,
// which tells the newer of two that were saved in one second.
type issueRecord struct {
	Contracts []issueEntry `json:"contracts"`
}

type issueEntry struct {
	RequestID string    `json:"request_id"`
	SavedAt   time.Time `json:"saved_at"`
	Host      string    `json:"host,omitempty"`
}

// loadContract returns a contract whose digest holds, or nil if there is none.
func (s *Service) loadContract(ctx context.Context, now time.Time, account, requestID string) (*contract.Sealed, error) {
	var sealed contract.Sealed
	key := contractKey(account, requestID)
	meta, err := s.records.Load(ctx, now, key, &sealed)
	if err != nil || !meta.Found() {
		return nil, err
	}
	if err := sealed.Verify(); err != nil {
		return nil, store.Damaged(key, err)
	}
	if sealed.RequestID != requestID {
		return nil, store.Damaged(key, errors.New("it holds another request's contract"))
	}
	return &sealed, nil
}
