package gates

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/contract"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// One result holds at most this much, to stay within a Lambda's reply and time.
const (
	maxFound      = 100
	maxFoundBytes = 2 * contract.MaxBytes
)

// Found is the result of find_contract.
type Found struct {
	// Contracts is newest first.
	Contracts []contract.Sealed `json:"contracts"`
	// Omitted counts the older contracts that did not fit. The argument skip reaches them.
	Omitted int    `json:"omitted,omitzero"`
	Note    string `json:"note,omitempty"`
	tool.Warned
}

// Shrink leaves out the oldest contracts, never the newest, and never part of one.
func (f *Found) Shrink(excess int) bool {
	before := f.Omitted
	for excess > 0 && len(f.Contracts) > 1 {
		last := len(f.Contracts) - 1
		excess -= jsonSize(f.Contracts[last])
		f.Contracts = f.Contracts[:last]
		f.Omitted++
	}
	return f.Omitted > before
}

func jsonSize(sealed contract.Sealed) int {
	text, _ := json.Marshal(sealed) // Checking its digest has already encoded it.
	return len(text)
}

// FindArgs are the arguments of find_contract.
type FindArgs struct {
	IssueURL    string `json:"issue_url" arg:"max=2000" doc:"The issue's URL."`
	Repo        string `json:"repo" arg:"max=2000" doc:"The issue's repository, such as acme/app."`
	IssueNumber int    `json:"issue_number" arg:"min=1,max=9007199254740991" doc:"The issue's number within repo."`
	RequestID   string `json:"request_id" arg:"id" doc:"The id of a contract that has no issue."`
	Skip        int    `json:"skip" arg:"max=2147483647" default:"0" doc:"How many of the newest contracts to pass over."`
}

// Check wants something to search by.
func (a *FindArgs) Check(c *args.Checker) {
	switch {
	case a.RequestID != "" || a.IssueURL != "" || c.Given(&a.IssueNumber):
	case a.Repo != "":
		c.Field(&a.IssueNumber).Fail("is required with repo")
	default:
		c.Field(&a.IssueURL).Fail("is required, unless repo with issue_number, or request_id, is given")
	}
}

func init() { tools.Add((*Service).findTool) }

func (s *Service) findTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "find_contract", Title: "Find what was agreed", Set: tool.Gates, ReadOnly: true, Idempotent: true,
		Description: "Find the contracts of an issue, newest first, by issue_url or by repo with issue_number. " +
			"request_id finds only a contract that recorded no issue. It cannot know that the issue has changed since.",
	}, s.find)
}

func (s *Service) find(ctx context.Context, call tool.Call, wanted *FindArgs) (*Found, error) {
	if call.Caller.Keyless() {
		return &Found{Note: "Contracts belong to an account, so finding one needs a key."}, nil
	}
	now, account := call.Now, call.Caller.Account
	entries, note, err := s.matches(ctx, call, wanted)
	if err != nil {
		return nil, err
	}
	entries = entries[min(wanted.Skip, len(entries)):]
	found, size := &Found{Note: note}, 0
	for _, entry := range entries[:min(len(entries), maxFound)] {
		var sealed *contract.Sealed
		there, err := store.Await(ctx, func() (_ bool, err error) {
			sealed, err = s.loadContract(ctx, now, account, entry.RequestID)
			return sealed != nil, err
		})
		if err != nil {
			return nil, err
		}
		if !there {
			return nil, store.Damaged(contractKey(account, entry.RequestID), errors.New("its issue lists it, but it is gone"))
		}
		size += jsonSize(*sealed)
		if size > maxFoundBytes {
			break
		}
		found.Contracts = append(found.Contracts, *sealed)
	}
	found.Omitted = len(entries) - len(found.Contracts)
	return found, nil
}

// matches lists the contracts that answer a search, newest first. If there are none, note may say why.
func (s *Service) matches(ctx context.Context, call tool.Call, wanted *FindArgs) (entries []issueEntry, note string, err error) {
	now, account := call.Now, call.Caller.Account
	source := contract.Source{Repo: wanted.Repo, IssueNumber: wanted.IssueNumber, IssueURL: wanted.IssueURL}
	listed := map[string]bool{}
	for _, issue := range source.Issues() {
		var record issueRecord
		if _, err := s.records.Load(ctx, now, issueKey(account, issue), &record); err != nil {
			return nil, "", err
		}
		for _, entry := range slices.Backward(record.Contracts) {
			if !listed[entry.RequestID] && issue.Same(contract.Issue{Name: issue.Name, Host: entry.Host}) {
				listed[entry.RequestID] = true
				entries = append(entries, entry)
			}
		}
	}
	if wanted.IssueNumber != 0 && wanted.Repo == "" {
		note = "A number names an issue only within its repository: give repo too."
	}
	if wanted.RequestID != "" && !listed[wanted.RequestID] {
		sealed, err := s.loadContract(ctx, now, account, wanted.RequestID)
		switch {
		case err != nil:
			return nil, "", err
		case sealed == nil:
		case len(sealed.Source.Issues()) == 0:
			entries = append(entries, issueEntry{RequestID: sealed.RequestID, SavedAt: sealed.SavedAt})
		default:
			note = "The contract with this request_id recorded an issue, and only that finds it: give its issue_url, or its repo and " +
				"issue_number."
		}
	}
	if len(entries) > 0 {
		note = ""
	}
	slices.SortStableFunc(entries, func(a, b issueEntry) int { return b.SavedAt.Compare(a.SavedAt) })
	return entries, note, nil
}
