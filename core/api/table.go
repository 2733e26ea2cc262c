// Package api is the table of tools that REST, MCP and the command line
// call. It checks access, meters, and encodes results, so that they all agree.
package api

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// Accounts knows callers and their quotas.
type Accounts interface {
	// Identify returns the caller that a key stands for. An empty key means that none was sent.
	Identify(ctx context.Context, now time.Time, key, address string) (tool.Caller, error)
	// Charge counts one call against the caller's daily quota, of which it may use a percentage. Zero means all.
	Charge(ctx context.Context, now time.Time, caller tool.Caller, percent int) (tool.Quota, error)
	// ChargeWork counts the store's read and write units of a finished call.
	ChargeWork(ctx context.Context, now time.Time, caller tool.Caller, reads, writes int) error
}

// Config is what a Table needs.
type Config struct {
	Accounts Accounts
	// LocalURLs lets the URLs among a call's arguments be http. Only the local command sets it.
	LocalURLs bool
	// Clock is read once a call. Nil means the wall clock.
	Clock func() time.Time
	// Log takes the cause of a failure on our side when no Trace does. Nil means no log.
	Log *slog.Logger
}

// Table is a set of tools that can be called by name.
type Table struct {
	config Config
	tools  []tool.Tool
}

// NewTable makes a table of these tools. It panics if two share a name.
func NewTable(config Config, tools ...tool.Tool) *Table {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	table := &Table{config: config}
	for _, declared := range tools {
		if _, err := Find(table.tools, declared.Name); err == nil {
			panic("api: two tools are named " + declared.Name)
		}
		table.tools = append(table.tools, declared)
	}
	return table
}

// Tools lists the table's tools in the order in which they were given.
func (t *Table) Tools() []tool.Tool { return slices.Clone(t.tools) }

// Now reads the clock as a call sees it: UTC, to the millisecond.
func (t *Table) Now() time.Time { return t.config.Clock().UTC().Truncate(time.Millisecond) }

// Identify returns the caller that a key stands for, or the keyless caller at an address.
func (t *Table) Identify(ctx context.Context, key, address string) (tool.Caller, error) {
	return t.config.Accounts.Identify(ctx, t.Now(), key, address)
}

// Call runs a tool on the JSON object in body. It returns a pointer to the tool's result, or a *fault.Error.
func (t *Table) Call(ctx context.Context, caller tool.Caller, name string, body []byte) (any, error) {
	arguments, err := args.Parse(body)
	if err != nil {
		return nil, err
	}
	return t.CallParsed(ctx, caller, name, arguments)
}

// CallParsed is Call for arguments that have been parsed already.
func (t *Table) CallParsed(ctx context.Context, caller tool.Caller, name string, given *args.Object) (any, error) {
	declared, err := Find(t.tools, name)
	if err != nil {
		return nil, err
	}
	call := tool.Call{Caller: caller, Now: t.Now(), Quota: &tool.Quota{}}
	metered, meter := store.WithMeter(ctx)
	result, err := t.run(metered, &declared, call, given)
	// What the gates write is bounded by the account's stored bytes instead.
	if declared.Set == tool.Watch && !declared.Unmetered {
		reads, writes := meter.Units()
		// The call's steps are committed, so its result must go out even if this fails.
		if err := t.config.Accounts.ChargeWork(ctx, call.Now, call.Caller, reads, writes); err != nil {
			t.config.Log.WarnContext(ctx, "work not counted", "tool", name, "cause", CauseOf(fault.From(err)))
		}
	}
	if err == nil {
		return result, nil
	}
	refusal := fault.From(err)
	if OurFault(refusal) && TraceOf(ctx) == nil {
		t.config.Log.ErrorContext(ctx, "call failed", "tool", name, "code", refusal.Code, "cause", CauseOf(refusal))
	}
	return nil, refusal
}

func (t *Table) run(ctx context.Context, declared *tool.Tool, call tool.Call, given *args.Object) (result any, err error) {
	defer func() {
		if value := recover(); value != nil {
			result, err = nil, Panicked(value)
		}
	}()
	if err := Allow(declared, call.Caller); err != nil {
		return nil, err
	}
	run, err := declared.Prepare(ctx, call, given, t.config.LocalURLs)
	if err != nil {
		return nil, err
	}
	if !declared.Unmetered && !call.Quota.Waived {
		*call.Quota, err = t.config.Accounts.Charge(ctx, call.Now, call.Caller, declared.QuotaPercent)
		if err != nil {
			return nil, err
		}
	}
	return run(ctx)
}

// Panicked turns a recovered panic into an Internal error whose cause holds the stack.
func Panicked(value any) *fault.Error {
	return fault.From(fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
}
