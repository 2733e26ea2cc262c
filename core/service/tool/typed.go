package tool

import (
	"context"
	"slices"
	"sync"

	"handoffwatch/core/args"
)

var generalFunctions = map[Set]string{Watch: "boards", Gates: "gates"}

// New makes a tool of a function. The struct A declares its arguments, as package args describes, and R is its result.
// The function runs once the arguments have been checked and the call has been metered.
//
//	type SnoozeArgs struct {
//		TaskID string `json:"task_id" arg:"required,id" doc:"The task's id."`
//	}
//
//	tool.New(tool.Spec{Name: "snooze"}, s.snooze) // func(context.Context, tool.Call, *SnoozeArgs) (*Snoozed, error)
func New[A, R any](spec Spec, run func(context.Context, Call, *A) (*R, error)) Tool {
	return Prepared(spec, func(_ context.Context, call Call, arguments *A) (Work[R], error) {
		return func(ctx context.Context) (*R, error) { return run(ctx, call, arguments) }, nil
	})
}

// Work is what a prepared call does, once it has been metered.
type Work[R any] func(context.Context) (*R, error)

// Prepared is New for a tool that must look before it accepts a call, as at the room for one more board.
// prepare may read but never writes, and a call that it refuses is not metered.
func Prepared[A, R any](spec Spec, prepare func(context.Context, Call, *A) (Work[R], error)) Tool {
	if spec.Function == "" {
		spec.Function = generalFunctions[spec.Set]
	}
	made := Tool{Spec: spec, Params: sync.OnceValue(args.Params[A]), Result: new(R)}
	made.Prepare = func(ctx context.Context, call Call, given *args.Object, localURLs bool) (Run, error) {
		arguments, check := args.Decode[A](given, args.Options{Strict: spec.Strict, LocalURLs: localURLs})
		if checked, ok := any(arguments).(CallChecked); ok {
			if err := checked.CheckCall(call, check); err != nil {
				return nil, err
			}
		}
		if err := check.Err(); err != nil {
			return nil, err
		}
		run, err := prepare(ctx, call, arguments)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (any, error) {
			result, err := run(ctx)
			if err != nil {
				return nil, err
			}
			if warner, ok := any(result).(Warner); ok && len(check.Warnings()) > 0 {
				warner.Warn(check.Warnings()...)
			}
			return result, nil
		}, nil
	}
	return made
}

// CallChecked is a tool's arguments with a rule that depends on who calls. CheckCall runs after their own checks,
// also when those found mistakes. An error that it returns comes before the mistakes.
type CallChecked interface {
	CheckCall(call Call, c *args.Checker) error
}

// List is the tools of a service S. Each tool's file adds its own, so that a new tool changes no other.
type List[S any] []func(S) Tool

// Add is called from an init function.
func (l *List[S]) Add(declare func(S) Tool) { *l = append(*l, declare) }

// Of declares the tools of one service.
func (l List[S]) Of(service S) []Tool {
	tools := make([]Tool, len(l))
	for i, declare := range l {
		tools[i] = declare(service)
	}
	return tools
}

// ServedBy picks the tools of one Lambda.
func ServedBy(function string, tools []Tool) []Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return t.Function != function })
}
