package tracker

import (
	"testing"

	"handoffwatch/core/fault"
)

func TestOffhand(t *testing.T) {
	board := read(t, `{"todos":[{"id":7,"title":"Fix","status":"claimed","assignedTo":"ada","updatedAt":"$old","notes":"x"}]}`, Options{})
	wantTasks(t, board, "offhand", `7 in_progress "Fix" @ada idle=90`)
}

func TestAnExtraFieldDoesNotMakeAPlainListATrackers(t *testing.T) {
	for _, extra := range []string{
		`"key":"K"`, `"number":5`, `"owner":"eve"`, `"subject":"S"`, `"state":"closed"`, `"dependencies":["1"]`, `"identifier":"I"`,
		`"taskId":"t"`, `"pinned":true`, `"subtasks":[{"id":9}]`, `"pull_request":{"url":"u"}`, `"labels":["blocked"]`, `"_type":"todo"`,
		`"number":5,"state":"closed"`, `"subject":"S","owner":"eve"`, `"key":"K","fields":{"summary":"S"}`, `"delegate":"eve"`,
		`"identifier":"I","state":{"type":"completed"}`, `"lastActivityAt":"$new"`, `"issue_type":"event","dependencies":["1"]`,
		`"tasks":[{"id":9}]`, `"error":"boom"`, `"type":"text","text":"[]"`,
	} {
		for _, holder := range []string{"assignee", "assignedTo"} {
			t.Run(extra+holder, func(t *testing.T) {
				board := read(t, `[{"id":1,"title":"A","status":"doing","`+holder+`":"ada","updatedAt":"$old",`+extra+`},
					{"id":2,"title":"B","status":"open",`+extra+`}]`, Options{})
				wantTasks(t, board, "plain", `1 in_progress "A" @ada idle=90`, `2 open "B"`)
				wantWarnings(t, board)
			})
		}
	}
}

func TestOtherNamesStandInOnlyWhereNoRowHasOurs(t *testing.T) {
	wantTasks(t, read(t, `[{"task_id":"a","title":"A","state":"done"}]`, Options{}), "plain", `a done "A"`)
	wantTasks(t, read(t, `[{"id":"a","state":"Ohio"}]`, Options{}), "plain", "a open")
	wantTasks(t, read(t, `[{"id":"a","state":"done"},{"id":"b","status":"done"}]`, Options{}), "plain", "a open", "b done")
}

func TestRowsWithNoIDTakeItFromTheirWords(t *testing.T) {
	wantTasks(t, read(t, `[{"category":"ui","description":"Cart shows","steps":[],"passes":true},{"description":"Cart shows","passes":false},
		{"name":"Tax","description":"Add tax","passes":false,"started":true,"depends_on":["Cart shows"]}]`, Options{}), "prd",
		`cart-shows done "Cart shows"`, `cart-shows~`+shortSum("cart-shows ")+` open "Cart shows"`,
		`tax in_progress "Tax" on=cart-shows~`+shortSum("cart-shows "))
	wantTasks(t, read(t, `[{"title":"A","complete":true,"started":true},{"title":"B","started":true},{"title":"C","complete":false}]`,
		Options{}), "plain", `a done "A"`, `b in_progress "B"`, `c open "C"`)
	wantTasks(t, read(t, `[{"id":1,"name":"A","status":"built","passes":true},{"id":2,"name":"B","status":"not-started","passes":false}]`,
		Options{}), "plain", `1 done "A"`, `2 open "B"`)
	_, err := Read([]byte(`[{"name":"ada","age":36}]`), Options{})
	wantRefusal(t, err, fault.Invalid, "no row has an id")
}

func TestTheOneListWhoseRowsLookLikeTasks(t *testing.T) {
	const features, bugs = `"features":[{"name":"A","status":"backlog"}]`, `"bugs":[{"id":7,"status":"open"}]`
	wantTasks(t, read(t, `{"id":"shop","title":"Shop","team":[{"id":1,"name":"ada"}],"rules":{"a":[1]},`+features+`}`, Options{}),
		"plain", `a deferred "A"`)
	_, err := Read([]byte(`{`+features+`,`+bugs+`}`), Options{})
	wantRefusal(t, err, fault.Invalid, `both "features" and "bugs"`)
	wantAdvice(t, read(t, `{"tasks":[],`+bugs+`}`, Options{}), `under "tasks" and "bugs"`)
}

func TestAKnownNameHidesNoListOfTasks(t *testing.T) {
	const features = `"features":[{"id":1,"name":"A","status":"doing"}]`
	for _, other := range []string{`"issues":[]`, `"items":["sword"]`, `"results":[{"run":1}]`} {
		wantTasks(t, read(t, `{`+other+`,`+features+`}`, Options{}), "plain", `1 in_progress "A"`)
	}
	wantTasks(t, read(t, `{"tasks":[{"id":2}],`+features+`}`, Options{}), "plain", `2 open`)
	wantTasks(t, read(t, `{"team":["ada"],"work":[{"id":1,"assignee":"ada"}]}`, Options{}), "plain", `1 open @ada`)
	noted := read(t, `{"rules":{},"features":[{"_comment":"Core"},{"id":1,"status":"doing"}]}`, Options{})
	same(t, "after a note", noted.Tasks[1].ID, "1")
}

func TestWhatPassesIsDoneThoughItsStatusWasLeft(t *testing.T) {
	wantTasks(t, read(t, `[{"id":1,"status":"in_progress","passes":true},{"id":2,"status":"in_progress","passes":false},
		{"id":3,"status":"blocked","passes":true}]`, Options{}), "plain", `1 done`, `2 in_progress`, `3 blocked`)
}
