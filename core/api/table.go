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
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/tool"
)

// Accounts knows callers and their quotas.
type Accounts interface {
	// Identify returns the caller that a key stands for. An empty key means that none was sent.
	Identify(ctx context.Context, now time.Time, key, address string) (tool.Caller, error)
	// Admit refuses an account that has spent its budget, unless the work is essential. Its context refuses work that is too large.
	Admit(ctx context.Context, now time.Time, caller tool.Caller, essential bool) (context.Context, error)
	// Charge counts one call against the caller's daily quota, of which it may use a percentage. Zero means all.
	Charge(ctx context.Context, call tool.Call, percent int) error
}

// Config is what a Table needs.
type Config struct {
	Accounts Accounts
	// LocalURLs lets the URLs among a call's arguments be http. Only the local command sets it.
	LocalURLs bool
	// Clock is read once a call. Nil means the wall clock.
	Clock func() time.Time
	// Runner prices the time of a call that comes with no bill.
	Runner budget.Runner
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

// With returns a table that has more tools.
func (t *Table) With(more ...tool.Tool) *Table {
	return NewTable(t.config, slices.Concat(t.tools, more)...)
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
	if budget.Of(ctx) == nil {
		var bill *budget.Bill
		ctx, bill = budget.Open(ctx, t.config.Runner, budget.Request)
		defer func() {
			if err := bill.Close(ctx); err != nil {
				t.config.Log.WarnContext(ctx, "call not charged", "tool", name, "cause", CauseOf(fault.From(err)))
			}
		}()
	}
	result, err := t.run(ctx, &declared, call, given)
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
	if declared.Spent != tool.Works {
		if ctx, err = t.config.Accounts.Admit(ctx, call.Now, call.Caller, declared.Spent == tool.DrawsOnReserve); err != nil {
			return nil, err
		}
	}
	run, err := declared.Prepare(ctx, call, given, t.config.LocalURLs)
	if err != nil {
		return nil, err
	}
	if !declared.Unmetered && !call.Quota.Waived {
		err := t.config.Accounts.Charge(ctx, call, declared.QuotaPercent)
		if err != nil && (!call.Quota.Urgent || !fault.Is(err, fault.QuotaExceeded)) {
			return nil, err
		}
	}
	return run(ctx)
}

// Panicked turns a recovered panic into an Internal error whose cause holds the stack.
func Panicked(value any) *fault.Error {
	return fault.From(fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
}
