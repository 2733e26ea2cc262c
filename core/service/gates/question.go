package gates

import (
	"context"
	"strings"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/question"
	"handoffwatch/core/service/tool"
)

// Routed is the result of route_question.
type Routed struct {
	question.Routing
	tool.Warned
}

// QuestionArgs are the arguments of route_question.
// Only the class decides the route. The rest is required so that whoever rules has what they need.
type QuestionArgs struct {
	Class           string   `json:"class" arg:"required" doc:"machinery (how the work is run), intent (what the operator meant), design, or reversal (of the operator's ruling). Any other class goes to the operator."`
	Question        string   `json:"question" arg:"required" doc:"The question."`
	Options         []string `json:"options" arg:"required,entries=100" doc:"The answers that you can see."`
	Recommendation  string   `json:"recommendation" arg:"required" doc:"What you would do."`
	Evidence        string   `json:"evidence" arg:"required" doc:"What you looked at, and what it showed."`
	OracleAvailable bool     `json:"oracle_available" default:"false" doc:"An agent that knows the operator's intent can be asked."`
	SettledBy       string   `json:"settled_by" doc:"The document that already answers a question of intent."`
}

// Check wants something to choose from.
func (a *QuestionArgs) Check(c *args.Checker) {
	if len(a.Options) == 0 {
		c.Field(&a.Options).Fail("must have at least one option")
	}
	for i, option := range a.Options {
		if strings.TrimSpace(option) == "" {
			c.Field(&a.Options).Index(i).Fail("must not be blank")
		}
	}
}

func init() { tools.Add((*Service).questionTool) }

func (*Service) questionTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "route_question", Title: "Find who rules on a question", Set: tool.Gates, ReadOnly: true, Idempotent: true,
		Description: "Call when a question stops your work. It says who may rule: lead, oracle, fresh_judgment_run or operator. " +
			"It sends nothing, and cannot know that the class is right or that the document settles the question.",
	}, routeQuestion)
}

func routeQuestion(_ context.Context, _ tool.Call, a *QuestionArgs) (*Routed, error) {
	asked := question.Question{Class: a.Class, OracleAvailable: a.OracleAvailable, SettledBy: a.SettledBy}
	return &Routed{Routing: question.Route(asked)}, nil
}
