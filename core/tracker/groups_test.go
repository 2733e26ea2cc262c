package tracker

import (
	"testing"

	"handoffwatch/core/fault"
)

func TestAPlansTasksAreFoundHoweverTheyAreGrouped(t *testing.T) {
	const a, b = `{"id":"a","status":"done"}`, `{"id":"b","status":"doing"}`
	for name, input := range map[string]string{
		"with a status of its own": `{"id":"shop","status":"active","userStories":[` + a + `,` + b + `]}`,
		"phases":                   `{"phases":[{"id":1,"title":"One","features":[` + a + `]},{"id":2,"features":[]},{"tasks":[` + b + `]}]}`,
		"phases with a status":     `{"id":"shop","status":"doing","epics":[{"id":1,"status":"doing","stories":[` + a + `]},` + b + `]}`,
		"phases by name":           `{"phases":{"one":{"status":"done","tasks":[` + a + `]},"two":{"tasks":[` + b + `]}},"team":["ada"]}`,
		"categories":               `{"features":{"core":[` + a + `],"web":[` + b + `]}}`,
		"a list of groups":         `[{"name":"Core","features":[` + a + `]},{"name":"Web","features":[` + b + `]}]`,
		"by their ids":             "version: 1\ntasks:\n  a: {status: done}\n  b:\n    status: doing\n",
		"beside their phases":      `{"phases":[{"id":1,"name":"One"}],"features":[` + a + `,` + b + `]}`,
		"with steps of their own":  `{"features":[{"id":"a","status":"done","tasks":[{"id":1,"status":"done"}]},` + b + `]}`,
	} {
		t.Run(name, func(t *testing.T) { wantTasks(t, read(t, input, Options{}), "plain", "a done", "b in_progress") })
	}
}

func TestWhatIsNoGroupOfTasksIsSaid(t *testing.T) {
	board := read(t, `{"phases":[{"tasks":[{"id":1,"status":"done"}]},{"tasks":["Add totals"]}]}`, Options{})
	wantAdvice(t, board, `a group under "phases" whose rows have no status`)
	const taskfile = "tasks:\n  build:\n    cmds: [make]\n    status: [test -f out]\n"
	for _, input := range []string{taskfile, `{"features":{"dark":{"enabled":true}}}`} {
		_, err := Read([]byte(input), Options{})
		wantRefusal(t, err, fault.Invalid, "holds no list")
	}
}

func TestTheRowsOfSeedsAndRalphAreOurOwn(t *testing.T) {
	wantTasks(t, read(t, `{"id":"s-1","title":"A","status":"in_progress","type":"task","assignee":"ada","blocks":["s-2"],"updatedAt":"$old"}
{"id":"s-2","title":"B","status":"open","type":"bug","priority":1,"blockedBy":["s-1"],"createdAt":"$old","updatedAt":"$new"}`, Options{}),
		"plain", `s-1 in_progress "A" @ada idle=90`, `s-2 open "B" idle=5 on=s-1`)
	wantTasks(t, read(t, `{"id":"t-1","title":"A","key":"a","status":"closed","blocked_by":[],"loop_id":"l","created":"$old","closed":"$new"}
{"id":"t-2","title":"B","status":"open","priority":2,"blocked_by":["t-1"],"created":"$old","started":"$new"}`, Options{}),
		"plain", `t-1 done "A"`, `t-2 open "B" on=t-1`)
}
