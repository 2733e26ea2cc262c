// Package verifier takes work that is called done from its commits to a recorded verdict and its manifest.
package verifier

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/machine/ledger"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/recheck"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/gates"
)

// Request says what to verify. Errors call its fields by their JSON names.
type Request struct {
	Range string `json:"range" arg:"required,verbatim"`
	Task  string `json:"task" arg:"required,id"`
	// Board is nil if the task's board is to be found.
	Board  *string `json:"board,omitzero" arg:"board"`
	Accept string  `json:"accept" arg:"max=2000"`
	verify.Criteria
}

// Verifier verifies one request.
type Verifier struct {
	Request
	Repo gitrepo.Repo
	// Config is the text of a configuration to use in place of the repository's, or "".
	Config string
	// Project is where the work was done. Boards finds its board, and reaches the service.
	Project project.Project
	Boards  *project.Boards
}

// Outcome is a verdict that has been recorded.
type Outcome struct {
	ledger.Manifest
	// Suites has every case, even if the manifest's were folded.
	Suites []verify.Suite
	// File is the manifest's path, and Exact the tool's result.
	File  string
	Exact jsontext.Value
}

// Verify runs the suites, records the verdict and writes the manifest.
func (v *Verifier) Verify(ctx context.Context, starting func(recheck.Run)) (outcome Outcome, err error) {
	if err := v.check(); err != nil {
		return outcome, err
	}
	outcome.Config = v.Config
	if outcome.Range, err = v.Repo.Range(ctx, v.Range); err != nil {
		return outcome, err
	}
	plan, err := recheck.Read(ctx, v.Repo, outcome.Range, v.Task, outcome.Config)
	if err != nil {
		return outcome, err
	}
	plan.Work.Criteria, plan.Work.Accepted = v.Criteria, v.Accept
	if v.Board == nil {
		agreed, err := v.findBoard(ctx)
		if err != nil {
			return outcome, err
		}
		plan.Work.Criteria = plan.Work.With(agreed)
	}
	if outcome.Work, outcome.Runs, err = plan.Run(ctx, starting); err != nil {
		return outcome, err
	}
	// This comes after the runs, during which another task may have been verified.
	if outcome.Work.VerifiedFor, err = ledger.VerifiedFor(ctx, v.Repo, outcome.Range, outcome.Work); err != nil {
		return outcome, err
	}
	outcome.Suites = outcome.Work.Suites
	if outcome.Work, err = v.fit(ctx, outcome.Work); err != nil {
		return outcome, err
	}
	var result gates.VerifyResult
	if outcome.Exact, err = v.call(ctx, outcome.Work, false, &result); err != nil {
		return outcome, err
	}
	outcome.Judgment, outcome.Receipt = result.Judgment, result.Receipt
	if outcome.File, err = ledger.WriteManifest(v.Repo, outcome.Manifest); err != nil {
		return outcome, fmt.Errorf("the verdict, %s, is recorded, but its manifest could not be written: %w", result.Verdict, err)
	}
	return outcome, nil
}

// check refuses now what the tool would refuse only after the suites have run.
func (v *Verifier) check() error {
	body, err := json.Marshal(v.Request)
	if err != nil {
		return errors.New("the flags must be UTF-8 text")
	}
	flags, err := args.Parse(body)
	if err != nil {
		return err
	}
	checked, check := args.Decode[Request](flags, args.Options{})
	v.Task, v.Accept, v.Criteria = checked.Task, checked.Accept, checked.Criteria
	return check.Err()
}

// findBoard chooses the task's board. A contract that named none is on "default", so its criteria are brought along.
func (v *Verifier) findBoard(ctx context.Context) (verify.Criteria, error) {
	name, err := v.Boards.OfWork(ctx, v.Project, v.Task)
	v.Board = new(board.DefaultName)
	if err != nil || name == board.DefaultName {
		return verify.Criteria{}, err
	}
	contract, err := v.contract(ctx)
	v.Board = &name
	return contract.Criteria, err
}

// contract makes a dry run, to learn the criteria that the task's contract adds.
func (v *Verifier) contract(ctx context.Context) (gates.ContractCriteria, error) {
	var probe gates.VerifyResult
	_, err := v.call(ctx, verify.Work{TaskID: v.Task, KnownFailures: []string{}}, true, &probe)
	return probe.Receipt.Contract, err
}

// fit folds work that is too large for one call. It keeps the cases that the task's contract needs to see.
func (v *Verifier) fit(ctx context.Context, work verify.Work) (verify.Work, error) {
	// The rest is for the other arguments, and for the escaping that a gateway adds.
	const room = args.MaxBytes * 3 / 4
	encoded, err := json.Marshal(work)
	if err != nil || len(encoded) <= room {
		return work, err
	}
	contract, err := v.contract(ctx)
	if err != nil {
		return work, err
	}
	return verify.Fold(work, work.With(contract.Criteria))
}

func (v *Verifier) call(ctx context.Context, work verify.Work, dryRun bool, result *gates.VerifyResult) (jsontext.Value, error) {
	body, err := json.Marshal(struct {
		Board  string `json:"board"`
		DryRun bool   `json:"dry_run,omitzero"`
		verify.Work
	}{*v.Board, dryRun, work})
	if err != nil {
		return nil, err
	}
	exact, err := v.Boards.Call(ctx, gates.VerifyTool, body)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(exact, result); err != nil {
		return nil, err
	}
	if result.Receipt.Format != verify.Format {
		return nil, errors.New("the deployment judges by other rules than this command, so its verdict is not shown: upgrade the older one")
	}
	return exact, nil
}
