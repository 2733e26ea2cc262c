package limits

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/command"
)

const (
	mebibyte = 1 << 20
	// memoryCap, in MiB, is less than an input far past the limit of size would take alone.
	memoryCap, farPastSize = 128, 160 * mebibyte
	// timeCap only tells a refusal from a hang: the machine may be busy.
	timeCap = 15 * time.Second
)

// site is one account, with a look into its store from outside the process that serves it.
type site struct {
	t       *testing.T
	setup   command.Setup
	items   store.Items
	app     *app.App
	key     accounts.NewKey
	slowest time.Duration
	// meters says that a refused call is to be counted.
	meters bool
}

// newSite's Pro account is the built-in one, so that it is the same on every way in.
func newSite(t *testing.T, plan tool.Plan) *site {
	dir := t.TempDir()
	items, err := sqlite.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { items.Close() })
	s := &site{t: t, setup: command.OnSQLite(dir), items: items, app: app.New(app.Config{Items: items, Clock: new(env.Clock).Now})}
	request := accounts.KeyRequest{Plan: plan}
	if plan == tool.Pro {
		request.Account = accounts.LocalID
	}
	if s.key, err = s.app.Accounts.CreateKey(t.Context(), env.Start, request); err != nil {
		t.Fatal(err)
	}
	return s
}

// stored is all that the account has, its quota's counter included.
func (s *site) stored() []store.Item {
	items, err := s.items.Query(s.t.Context(), env.Start, store.Query{Partition: store.AccountPartition(s.key.Account)})
	if err != nil {
		s.t.Fatal(err)
	}
	return items
}

func isCounter(item store.Item) bool { return item.Kind() == "quota" }

func calls(items []store.Item) (count int) {
	for _, item := range items {
		if isCounter(item) {
			count += item.Count
		}
	}
	return count
}

// refuses wants a refusal that is quick and names a limit, with nothing stored and no call counted. The budget is charged all the same.
func (s *site) refuses(what string, code fault.Code, limit string, send func() []byte) {
	s.t.Helper()
	before, began := s.stored(), time.Now()
	reply := send()
	took := time.Since(began)
	s.slowest = max(s.slowest, took)
	refusal := refusalIn(reply)
	if refusal == nil || len(reply) > 2000 || refusal.Code != code && refusal.Code != inWords ||
		!strings.Contains(strings.ReplaceAll(refusal.Message, ",", ""), limit) {
		s.t.Errorf("%s: want a short %s that names %q, got %.400s", what, code, limit, reply)
	}
	after := s.stored()
	if s.meters && reflect.DeepEqual(before, after) {
		s.t.Errorf("%s: it was not metered", what)
	}
	if !s.meters && calls(before) != calls(after) {
		s.t.Errorf("%s: it was counted as a call", what)
	}
	if !reflect.DeepEqual(slices.DeleteFunc(before, isCounter), slices.DeleteFunc(after, isCounter)) {
		s.t.Errorf("%s: it was stored", what)
	}
	if took > timeCap {
		s.t.Errorf("%s: the refusal took %v", what, took)
	}
}

func (s *site) takes(what string, reply []byte) {
	s.t.Helper()
	if refusal := refusalIn(reply); refusal != nil {
		s.t.Errorf("%s: refused at the limit: %v", what, refusal)
	}
}

// limit is a number that some input can reach.
type limit struct {
	name string
	// last is the last value allowed. far is far past it, or zero.
	last, far int
	code      fault.Code
	words     string
	// send makes an input of a value, and returns how to send it.
	send func(n int) func() []byte
}

// check goes past each limit, reads the peak memory, and then goes to each limit exactly.
func (s *site) check(d door, limits []limit) {
	for _, l := range limits {
		for _, n := range []int{l.last + 1, l.far} {
			if n > 0 {
				s.refuses(fmt.Sprint(l.name, " of ", n), l.code, l.words, l.send(n))
			}
		}
	}
	refusing := d.peak()
	for _, l := range limits {
		s.takes(l.name, l.send(l.last)())
	}
	// The local account takes ten times the rows, and from a file sixteen times the bytes.
	most := memoryCap
	switch {
	case d.largeFiles:
		most = 4 * memoryCap
	case d.local:
		most = 2 * memoryCap
	}
	if d.peak() > most {
		s.t.Errorf("the peak memory is %d MiB, past %d", d.peak(), most)
	}
	s.t.Logf("slowest refusal %v; peak %d MiB while refusing, %d MiB at the limits", s.slowest.Round(time.Millisecond), refusing, d.peak())
}

func nestedList(depth int) []byte {
	return []byte(`[{"id":"A","x":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}]`)
}

func rows(n int, start, row, between, end string) []byte {
	return []byte(start + numbered(n, row, between) + end)
}

// listLimits are those of a list that travels inside wrap, which adds some levels of nesting.
func listLimits(plan tool.Plan, d door, levels int, wrap func([]byte) []byte) []limit {
	via := func(list func(n int) []byte) func(int) func() []byte {
		return func(n int) func() []byte { return d.watching(wrap(list(n))) }
	}
	sized := func(n int) func() []byte {
		small := wrap([]byte(`[{"id":"A","description":"x"}]`))
		return d.watching(bytes.Replace(small, []byte("x"), bytes.Repeat([]byte("x"), n-d.envelope-len(small)+1), 1))
	}
	unfinished := via(func(n int) []byte { return rows(n, "[", `{"id":%d}`, ",", "]") })
	if plan == tool.Free {
		return []limit{{"unfinished tasks", 200, 10_000, fault.TooLarge, "200", unfinished}}
	}
	mebibytes, mostRows, farRows := 4, 10_000, 100_000
	if d.largeFiles {
		mebibytes = 64
	}
	if d.local {
		mostRows, farRows = 100_000, 0 // Far more rows would be past 4 MiB too.
	}
	tooMany := fmt.Sprint(mostRows, " rows")
	limits := []limit{
		{"size", mebibytes * mebibyte, cmp.Or(d.farSize, farPastSize), fault.TooLarge, fmt.Sprint(mebibytes, " MiB"), sized},
		{"nesting", 64, 2_000_000, fault.Invalid, "64 levels", via(func(n int) []byte { return nestedList(n - levels) })},
		{"unfinished tasks", 2000, 10_000, fault.TooLarge, "2000", unfinished},
		{"rows", mostRows, farRows, fault.TooLarge, tooMany,
			via(func(n int) []byte { return rows(n, "[", `{"id":%d,"status":"done"}`, ",", "]") })},
	}
	if levels > 0 {
		return limits // A JSON value holds no other format.
	}
	return append(limits,
		limit{"JSON Lines", mostRows, farRows, fault.TooLarge, tooMany,
			via(func(n int) []byte { return rows(n, "", `{"id":%d,"status":"done"}`, "\n", "") })},
		limit{"CSV rows", mostRows, 300_000, fault.TooLarge, tooMany,
			via(func(n int) []byte { return rows(n, "id,status\n", "%d,done", "\n", "") })},
	)
}

func argumentLimits(d door) []limit {
	call := func(name, form string, value func(n int) string) func(int) func() []byte {
		return func(n int) func() []byte {
			arguments := fmt.Appendf(nil, form, value(n))
			return func() []byte { return d.call(name, arguments) }
		}
	}
	// Lengths are in characters, not bytes.
	letters := func(n int) string { return strings.Repeat("語", n) }
	// No task is late and no sweep runs, so nothing is posted to these.
	webhooks := func(n int) string { return numbered(n, `"agent-%d": "http://127.0.0.1/unused"`, ",") }
	routes := func(n int) string {
		return numbered(n, `"agent-%d": {"kind": "text", "url": "http://127.0.0.1/unused"}`, ",")
	}
	people := func(n int) string { return numbered(n, `"person-%d"`, ",") }
	return []limit{
		{"routes", 50, 40_000, fault.Invalid, "50", call("watch", `{"tasks": [], "routes": {%s}}`, routes)},
		{"people", 200, 100_000, fault.Invalid, "200", call("watch", `{"tasks": [], "people": [%s]}`, people)},
		{"an agent's name", 200, 1_000_000, fault.Invalid, "200", call("check_in", `{"agent": "%s"}`, letters)},
		{"a board's name", 100, 1_000_000, fault.Invalid, "100", call("watch", `{"tasks": [], "board": "%s"}`, letters)},
		{"an id", 200, 1_000_000, fault.Invalid, "200", call("snooze", `{"minutes": 5, "task_id": "%s"}`, letters)},
		{"webhooks", 50, 80_000, fault.Invalid, "50", call("watch", `{"tasks": [], "webhooks": {%s}}`, webhooks)},
		{"a schedule's webhooks", 50, 0, fault.Invalid, "50", call("schedule", `{"every_minutes": 5, "webhooks": {%s}}`, webhooks)},
	}
}

func eachWay(t *testing.T, ways []way, test func(*site, door)) {
	for _, way := range ways {
		for _, plan := range []tool.Plan{tool.Pro, tool.Free} {
			if plan == tool.Pro || !way.local {
				t.Run(way.name+" on "+string(plan), func(t *testing.T) {
					s := newSite(t, plan)
					d := way.open(t, s.setup, s.key.Key)
					d.local, s.meters = way.local && !d.fetches, d.fetches
					test(s, d)
				})
			}
		}
	}
}

func TestLimitsOfACall(t *testing.T) {
	eachWay(t, callWays, func(s *site, d door) {
		inText := listLimits(s.key.Plan, d, 0, asText)
		for i := range inText {
			inText[i].name += " in text"
		}
		limits := append(listLimits(s.key.Plan, d, 1, asValue), inText...)
		if s.key.Plan == tool.Pro {
			limits = append(limits, argumentLimits(d)...)
		}
		s.check(d, limits)
	})
}

func TestLimitsOfABareList(t *testing.T) {
	eachWay(t, listWays, func(s *site, d door) {
		s.check(d, listLimits(s.key.Plan, d, 0, func(list []byte) []byte { return list }))
	})
}

// These are within 4 MiB and hold as many small things as can be. An answer is as good as a refusal.
func TestCrowdedInputsStayUnderTheCaps(t *testing.T) {
	const size = 4*mebibyte - 100
	// Two million links are read, not refused. This is half of what a Lambda that reads lists has.
	const memoryCap = 256
	crowd := func(start, each, end string) string { return start + strings.Repeat(each, size/len(each)) + end }
	for name, body := range map[string]string{
		"empty rows":       crowd(`[`, `{},`, `{}]`),
		"numbers for rows": crowd(`[`, `1,`, `1]`),
		"JSON Lines":       crowd("", "{\"id\":1}\n", ""),
		"CSV rows":         crowd("id,status\n", "1,\n", ""),
		"CSV columns":      crowd("id,status", ",a", "\n1,open"),
		"CSV cells":        crowd("id,status\n1,open", ",", ""),
		"blank lines":      crowd("id,status\n1,open", "\n", ""),
		"blockers":         crowd(`[{"id":1,"blocked_by":[`, `2,`, `2]}]`),
		"blockers in text": crowd(`[{"id":1,"blocked_by":"`, `2,`, `2"}]`),
		"labels":           crowd(`[{"number":1,"state":"open","assignees":[],"labels":[`, `"a",`, `"a"]}]`),
		"a row's fields":   `[{"id":1,` + numbered(380_000, `"%x":0`, ",") + `}]`,
		"arguments":        `{"tasks":[],` + numbered(380_000, `"%x":0`, ",") + `}`,
		"status words":     `{"tasks":[],"status_map":{` + numbered(380_000, `"%x":0`, ",") + `}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, tool.Pro)
			d, began := overREST(t, s.setup, s.key.Key), time.Now()
			reply := d.call("watch", []byte(body))
			took, refusal := time.Since(began), refusalIn(reply)
			if took > timeCap || d.peak() > memoryCap || len(reply) > mcpResult ||
				refusal != nil && refusal.Code != fault.Invalid && refusal.Code != fault.TooLarge {
				t.Errorf("past a cap, or not a clear reply: %d bytes: %.200s", len(reply), reply)
			}
			t.Logf("%v; peak %d MiB", took.Round(time.Millisecond), d.peak())
		})
	}
}

func TestARowWithALongIDIsUnknownAndBlindsNoOther(t *testing.T) {
	s := newSite(t, tool.Pro)
	list := fmt.Appendf(nil, `[{"id": "%[1]s", "assignee": "ada", "idle_minutes": 90}, {"id": "%[1]s語"}]`, strings.Repeat("語", 200))
	result := command.Decode[watch.Result](t, byWatch(t, s.setup, "").list(list))
	if result.Counts.Stalled != 1 || result.Counts.Unknown != 1 || !strings.Contains(fmt.Sprint(result.Warnings), "200") {
		t.Errorf("got %+v with %v", result.Counts, result.Warnings)
	}
}

// boardMakers are the tools that make a board by naming it.
var boardMakers = map[string]string{
	"watch":       `{"board": %q, "tasks": []}`,
	"snooze":      `{"board": %q, "task_id": "A", "minutes": 5}`,
	"check_in":    `{"board": %q, "agent": "ada"}`,
	"schedule":    `{"board": %q, "every_minutes": 5}`,
	"verify_done": `{"board": %q, "task_id": "A", "gate_globs": [".ci/*"], "commits": [], "required_suites": ["unit"], "suites": []}`,
	"check_evidence": `{"board": %q, "task_id": "A", "handoff_id": "H", "target": "crm", "artifact": {"slot": 1}, ` +
		`"required_facts": ["free"], "facts": []}`,
}

func TestTheLimitOfBoards(t *testing.T) {
	for plan, last := range map[tool.Plan]int{tool.Free: 5, tool.Pro: 1000} {
		s := newSite(t, plan)
		caller, err := s.app.Accounts.Lookup(t.Context(), env.Start, s.key.Account)
		for n := 1; n < last && err == nil; n++ {
			_, err = s.app.Table.Call(t.Context(), caller, "watch", fmt.Appendf(nil, boardMakers["watch"], fmt.Sprint(n)))
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, way := range callWays {
			if way.local && plan == tool.Free {
				continue
			}
			d := way.open(t, s.setup, s.key.Key)
			s.takes(way.name, d.call("watch", fmt.Appendf(nil, boardMakers["watch"], "last")))
			for name, form := range boardMakers {
				// The gates have an MCP server of their own, and schedules need Pro.
				if d.envelope > 0 && (name == "verify_done" || name == "check_evidence") || name == "schedule" && plan == tool.Free {
					continue
				}
				s.refuses(way.name+": "+name, fault.TooLarge, fmt.Sprint(last, " boards"),
					func() []byte { return d.call(name, fmt.Appendf(nil, form, "one too many")) })
			}
			s.takes(way.name, d.call("snooze", []byte(`{"board": "one too many", "task_id": "A", "minutes": 0}`)))
			s.takes(way.name, d.call("forget", []byte(`{"board": "last"}`)))
		}
		t.Logf("%s: slowest refusal %v", plan, s.slowest.Round(time.Millisecond))
	}
}
