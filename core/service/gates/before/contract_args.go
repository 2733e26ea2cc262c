package before

import (
	"strings"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/gate/contract"
	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/task"
)

const (
	maxLine        = 2000
	maxCriteria    = 20_000
	maxListEntries = 200
	maxOrder       = 1_000_000
	// maxIssueNumber is the largest integer that every JSON reader keeps exact.
	maxIssueNumber = 1<<53 - 1
)

var (
	granularities = []string{readiness.SingleTask, readiness.MultiTask, readiness.Unclear}
	dependencies  = []string{readiness.NoDependency, readiness.InternalDependency, readiness.ExternalDependency}

	issueParams = []args.Param{
		{Name: "issue_url", Kind: args.String, Description: "The issue's URL."},
		{Name: "repo", Kind: args.String, Description: "The issue's repository, such as acme/app."},
		{Name: "issue_number", Kind: args.Integer, Description: "The issue's number within repo."},
	}
	sourceParams = append([]args.Param{
		{Name: "kind", Kind: args.String, Required: true,
			Description: "Where the request came from, in your own words, such as github_issue or chat."},
	}, issueParams...)

	summaryParams = []args.Param{
		{Name: "clarity", Kind: args.String, Required: true, Choices: levels},
		{Name: "granularity", Kind: args.String, Required: true, Choices: granularities},
		{Name: "verifiability", Kind: args.String, Required: true, Choices: levels},
		{Name: "risk", Kind: args.String, Required: true, Choices: levels},
		{Name: "dependency", Kind: args.String, Required: true, Choices: dependencies},
	}

	leafParams = []args.Param{
		{Name: "leaf_id", Kind: args.String, Required: true, Description: "Unique in this contract."},
		{Name: "title", Kind: args.String, Required: true, Description: "A short name for the work."},
		{Name: "goal", Kind: args.String, Required: true, Description: "What the work achieves."},
		{Name: "order", Kind: args.Integer, Description: "Its place among the leaves: unique, and required unless it is the only one."},
		{Name: "done_criteria_markdown", Kind: args.String, Required: true, Description: "What will be observed when it is done."},
		textList("depends_on", "The ids of leaves, of a lower order, that must be done first."),
		textList("in_scope", "What the agent may change."),
		textList("out_of_scope", "What it must leave alone."),
		textList("assumptions", "What is taken to be true."),
		textList("escalation_conditions", "When it must stop and ask."),
		textList("must_pass", "Globs of the test cases that verify_done requires to pass. It needs task_id."),
		textList("must_not_touch", "Globs of the paths that verify_done requires to be left alone. It needs task_id."),
		{Name: "readiness", Kind: args.Map, Fields: summaryParams, Description: "The readiness that check_ready returned for this leaf."},
		{Name: "task_id", Kind: args.String,
			Description: "The watched task that does this work. A reassign of it then carries the done criteria."},
		{Name: "board", Kind: args.String, Default: "default", Description: "The board of task_id."},
	}
)

// readContract reads the arguments of save_contract, noting mistakes in a and ignored fields in warnings.
func readContract(a *args.Object, warnings tool.Warner) contract.Contract {
	a.Require("source", "request_text")
	c := contract.Contract{RequestID: a.String("request_id", task.MaxID), RequestText: a.Text("request_text", args.MaxBytes)}
	if source := a.Object("source"); source != nil {
		source.Require("kind")
		c.Source = readIssue(source)
		c.Source.Kind = source.String("kind", maxLine)
		warnUnknown(warnings, source, sourceParams)
	}
	c.Readiness = readSummary(a, warnings)

	given := leafObjects(a)
	leaves := make([]contract.Leaf, len(given))
	for i, leaf := range given {
		leaves[i] = readLeaf(leaf, len(given) == 1)
		leaves[i].Readiness = readSummary(leaf, warnings)
		warnUnknown(warnings, leaf, leafParams)
		if leaves[i].TaskID == "" && len(leaves[i].MustPass)+len(leaves[i].MustNotTouch) > 0 {
			warnings.Warn(fault.Field{Path: leaf.Path("task_id"), Message: "is absent, so must_pass and must_not_touch judge no task"})
		}
	}
	for _, flaw := range contract.CheckPlan(leaves) {
		given[flaw.Leaf].Fail(flaw.Field, "%s", flaw.Message)
	}
	if a.Has("handoff") && len(leaves) == 1 {
		c.Handoff = &leaves[0]
	} else {
		c.Handoffs = leaves
	}
	return c
}

func readIssue(a *args.Object) contract.Source {
	source := contract.Source{Repo: a.String("repo", maxLine), IssueURL: a.String("issue_url", maxLine)}
	source.IssueNumber, _ = a.Int("issue_number", 1, maxIssueNumber)
	return source
}

// readSummary reads the readiness of a contract or a leaf, if it has one.
func readSummary(owner *args.Object, warnings tool.Warner) *readiness.Summary {
	a := owner.Object("readiness")
	if a == nil {
		return nil
	}
	warnUnknown(warnings, a, summaryParams)
	for _, param := range summaryParams {
		a.Require(param.Name)
	}
	return &readiness.Summary{
		Clarity:       readLevel(a, "clarity"),
		Granularity:   readiness.Size(a.OneOf("granularity", granularities...)),
		Verifiability: readLevel(a, "verifiability"),
		Risk:          readLevel(a, "risk"),
		Dependency:    readiness.Dependency(a.OneOf("dependency", dependencies...)),
	}
}

func leafObjects(a *args.Object) []*args.Object {
	leaves := a.Objects("handoffs", contract.MaxLeaves)
	switch {
	case a.Has("handoff") && a.Has("handoffs"):
		a.Fail("handoffs", "cannot be given with handoff: give one of them")
	case a.Has("handoff"):
		if leaf := a.Object("handoff"); leaf != nil {
			return []*args.Object{leaf}
		}
	case !a.Has("handoffs"):
		a.Fail("handoff", "is required, unless handoffs is given")
	case len(leaves) == 0:
		a.Fail("handoffs", "must have at least one leaf")
	}
	return leaves
}

func readLeaf(a *args.Object, alone bool) contract.Leaf {
	a.Require("leaf_id", "title", "goal", "done_criteria_markdown")
	list := func(name string) []string {
		if !a.Has(name) {
			return nil
		}
		// One sentence or one id is a list of one.
		if a.Raw(name).Kind() == '"' && !strings.HasPrefix(a.String(name, args.MaxBytes), "[") {
			return []string{a.Text(name, maxCriteria)}
		}
		return append([]string{}, a.Strings(name, maxListEntries, maxCriteria)...)
	}
	leaf := contract.Leaf{
		ID:                   a.String("leaf_id", task.MaxID),
		Title:                a.Text("title", maxLine),
		Goal:                 a.Text("goal", maxCriteria),
		Order:                1,
		DoneCriteria:         a.Text("done_criteria_markdown", maxCriteria),
		DependsOn:            list("depends_on"),
		InScope:              list("in_scope"),
		OutOfScope:           list("out_of_scope"),
		Assumptions:          list("assumptions"),
		EscalationConditions: list("escalation_conditions"),
		Criteria:             verify.ReadCriteria(a),
		TaskID:               a.String("task_id", task.MaxID),
	}
	for i, id := range leaf.DependsOn {
		leaf.DependsOn[i] = strings.TrimSpace(id)
	}
	if order, ok := a.Int("order", 0, maxOrder); ok {
		leaf.Order = order
	} else if !alone {
		a.Require("order")
		leaf.Order = contract.NoOrder
	}
	if leaf.TaskID != "" {
		leaf.Board = board.Name(a)
	} else if a.Has("board") {
		a.Fail("task_id", "is required with board")
	}
	return leaf
}
