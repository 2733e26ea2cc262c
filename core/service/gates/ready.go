package gates

import (
	"context"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/service/tool"
)

// Readiness is the result of check_ready.
type Readiness struct {
	readiness.Verdict
	tool.Warned
}

// ReadyArgs are the arguments of check_ready.
type ReadyArgs struct {
	RequestText string `json:"request_text" arg:"required,verbatim" doc:"The request, in Markdown. Fenced code is ignored."`
	readiness.Options
}

// Check refuses a request that is too long to judge.
func (a *ReadyArgs) Check(c *args.Checker) { c.Refuse(readiness.CheckSize(a.RequestText)) }

func init() { tools.Add((*Service).readyTool) }

func (*Service) readyTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "check_ready", Title: "Check that a request is ready", Set: tool.Gates, ReadOnly: true, Idempotent: true,
		Description: "Call before handing a request to an agent. It answers ready, ask (with up to 3 questions), needs_split or " +
			"escalate, and quotes the words behind each signal. It reads English wording only, and cannot know that the files exist " +
			"or that the request is right: where you know better, set the levels in judgment.",
	}, checkReady)
}

func checkReady(_ context.Context, _ tool.Call, a *ReadyArgs) (*Readiness, error) {
	return &Readiness{Verdict: readiness.Check(a.RequestText, a.Options)}, nil
}
