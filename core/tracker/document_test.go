package tracker

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"handoffwatch/core/args"
)

func plainList(count int) []byte {
	const row = `{"id": "T-%[1]d", "title": "Fix the login redirect, part %[1]d", ` +
		`"status": "in_progress", "assignedTo": "agent-%[1]d", "updatedAt": "$old"}`
	return []byte(dated("[" + numbered(count, row, ", ") + "]"))
}

func beadsList(count int) []byte {
	const row = `{"id":"bd-%[1]d","title":"Fix the login redirect, part %[1]d","status":"in_progress","priority":2,"issue_type":"task",` +
		`"assignee":"agent-%[1]d","created_at":"$old","updated_at":"$old"}`
	return []byte(dated(numbered(count, row, "\n")))
}

type failer interface{ Fatalf(string, ...any) }

// rebuilt makes Go values of a value, with nothing but its index.
func rebuilt(v value) any {
	switch {
	case v.isObject():
		members := map[string]any{}
		for member := range v.members() {
			members[member.name()] = rebuilt(member)
		}
		return members
	case v.isList():
		items := []any{}
		for item := range v.items() {
			items = append(items, rebuilt(item))
		}
		return items
	case v.isString():
		return v.text()
	case v.isNumber():
		return json.Number(v.text())
	case v.isNull():
		return nil
	}
	return v.isTrue()
}

// agrees fails unless the index and encoding/json both refuse the text or find the same values, and reports whether they found them.
func agrees(t failer, input []byte) bool {
	if !utf8.Valid(input) || bytes.Contains(input, []byte(byteOrderMark)) || args.CheckDepth(input) != nil {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	want := []any{}
	var wantErr error
	for wantErr == nil {
		var next any
		if wantErr = decoder.Decode(&next); wantErr == nil {
			want = append(want, next)
		}
	}
	got, err := parse(input, nil)
	if (err == nil) != errors.Is(wantErr, io.EOF) || err == nil && !reflect.DeepEqual(rebuilt(got), want) {
		t.Fatalf("%q: got %v, %v; want %v, %v", input, rebuilt(got), err, want, wantErr)
	}
	return err == nil
}

var documentSeeds = []string{
	`[]`, string(plainList(3)), `{"todos":[{"id":1,"status":null,"assignee":null,"updated_at":"2027-03-03T00:00:00Z"}]}`,
	` { "tasks" : [ ] } `,
	`[{"id":"é","status":"","assignee":"","idle_minutes":0,
		"title":"a longer title with ünïcödé, a \\ and a \" past the first eight bytes"}]`,
	`[{"id":7,"title":"Zo\u00eb \"Q\"","status":"To Do","assignee":"@bo","idle_minutes":1.5,"failures":2,"backup":"cy","blocked_by":[1,"a"],
		"parent":"p","defer_until":"2027-03-02T12:00:00.5+01:00","stall_minutes":0,"notes":"x","labels":["a",1,true]},{"id":"b",
			"assignedTo":null,"title":""}]`,
}

func TestAPlainListIsReadWithNoWarning(t *testing.T) {
	for _, input := range documentSeeds {
		same(t, input, agrees(t, []byte(input)), true)
		same(t, input, read(t, input, Options{}).Warnings, nil)
	}
}

func TestRowsTakeNoAllocationsOfTheirOwn(t *testing.T) {
	for name, list := range map[string][]byte{"plain": plainList(200), "beads": beadsList(200)} {
		allocations := math.Inf(1)
		for range 20 { // The least, because the race detector empties pools at random.
			allocations = min(allocations, testing.AllocsPerRun(1, func() { _, _ = Read(list, Options{Now: now}) }))
		}
		if allocations > 10 {
			t.Errorf("200 %s tasks take %v allocations", name, allocations)
		}
	}
}

func TestReadsAtOnceKeepTheirOwnTasks(t *testing.T) {
	var readers sync.WaitGroup
	for reader := range 8 {
		input := []byte(numbered(reader+2, `{"id":"`+strconv.Itoa(reader)+`-%d","blocked_by":["a"]}`, "\n"))
		readers.Go(func() {
			first, _ := Read(input, Options{})
			want := describe(first)
			same(t, "count", len(want), reader+2)
			for range 50 {
				_, _ = Read([]byte(cleanCSV), Options{})
				again, _ := Read(input, Options{})
				same(t, "a later read", describe(again), want)
			}
			same(t, "the first read, afterwards", describe(first), want)
		})
	}
	readers.Wait()
}

func TestANameMatchesInEverySpelling(t *testing.T) {
	for _, name := range []string{`updatedAt`, ` UPDATED-AT `, `updated_at_`, `\u0075pdated_at`, `updateda\u0074`, `\ufeffUpdated At\u00a0`} {
		wantTasks(t, read(t, `[{"id":1,"`+name+`":"$old","upset":"soon","_updatedAt":"soon"}]`, Options{}), "plain", "1 open idle=90")
	}
}

func TestWarningsSpellTheWayToANestedField(t *testing.T) {
	wantWarnings(t, read(t, `[{"number":1,"state":"open","assignees":{"nodes":[{"login":"ada"},{"Login":[]}]},
		"blockedBy":{"nodes":[true]}}]`, Options{}), "tasks[0].assignees[1].Login", "tasks[0].blockedBy")
	wantWarnings(t, read(t, `[{"id":1,"issue_type":"bug","comments":[{},{"created_at":"soon"}]}]`, Options{}), "tasks[0].comments.created_at")
}

func TestRowsOfEveryNameAndValueReadAlikeInEveryWrapping(t *testing.T) {
	usual := map[string][]string{
		"title": {`"A"`, `"\u00e9"`}, "status": {`"done"`, `"In Progress"`, `"qa"`, `"closed"`}, "assignee": {`"ada"`},
		"assignedTo": {`"@bo/"`},
		"updatedAt":  {`"$old"`, `"$new"`}, "idle_minutes": {"30", "0.1"}, "failures": {"0", "3"}, "backup": {`"cy"`},
		"blocked_by": {"[]", `[1,"b"]`}, "parent": {"1"}, "defer_until": {`"$new"`}, "stall_minutes": {"1.440"}, "notes": {`"x"`},
	}
	odd := []string{"id", "ID", "updated_at", "Assigned To", "state", "owner", "key", "jsonrpc", "type", "text", "tasks", "pinned",
		"identifier"}
	for _, tracker := range trackers {
		odd = append(odd, tracker.marks...)
	}
	var names []string
	for name := range usual {
		names = append(names, name)
	}
	slices.Sort(names)
	values := []string{"null", `""`, `" "`, `" a"`, `"@"`, `"text"`, `"done"`, `"event"`, `"1"`, "1", "-1", "01", "1e2", "1.5",
		"9999999", "true", "[]", `["a"]`, "[null]", `{"state":"working"}`, `"\ud800"`}
	const whole = `{"id":"whole","status":null,"assignee":null,"updatedAt":null}`
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.Custom(func(t *rapid.T) string {
			fields := []string{`"id":` + rapid.StringMatching(`[1-9][0-9]?|"[a-z]"`).Draw(t, "id")}
			for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 5, rapid.ID).Draw(t, "names") {
				fields = append(fields, `"`+name+`":`+rapid.SampledFrom(usual[name]).Draw(t, name))
			}
			if rapid.Bool().Draw(t, "odd") {
				fields = append(fields, `"`+rapid.SampledFrom(slices.Concat(odd, names)).Draw(t,
					"name")+`":`+rapid.SampledFrom(values).Draw(t, "value"))
			}
			return "{" + strings.Join(fields, ",") + "}"
		})
		for _, rows := range rapid.SliceOfN(rapid.SliceOfN(row, 1, 2), 10, 10).Draw(t, "lists") {
			rows = append(rows, whole)
			list, o := dated("["+strings.Join(rows, ",")+"]"), Options{Now: now, StatusMap: testStatuses}
			agrees(t, []byte(list))
			want, wantErr := Read([]byte(list), o)
			for _, wrapped := range []string{`{"data":{"issues":` + list + `}}`, strconv.Quote(list)} {
				got, err := Read([]byte(wrapped), o)
				if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
					t.Fatalf("%s\n%v, %v (-bare +wrapped):\n%s", wrapped, wantErr, err, diff)
				}
			}
		}
	})
}

func TestTheIndexAgreesOnEveryByteAtEveryPlace(t *testing.T) {
	seed := []byte(`{"tasks":[{"id":10,"title":"twelve bytes","blocked_by":[1],"x":null,"failures":1.0,
		"status":"","assignee":null,"updatedAt":null}]}`)
	same(t, "the seed is taken", agrees(t, seed), true)
	for at := range seed {
		agrees(t, seed[:at])
		for c := range 256 {
			agrees(t, slices.Concat(seed[:at], []byte{byte(c)}, seed[at+1:]))
			agrees(t, slices.Concat(seed[:at], []byte{byte(c)}, seed[at:]))
		}
	}
}

func FuzzIndexAgrees(f *testing.F) {
	for _, seed := range documentSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) { agrees(t, input) })
}

func BenchmarkRead(b *testing.B) {
	for _, form := range []struct {
		name  string
		input []byte
	}{
		{"plain/200", plainList(200)},
		{"plain/2000", plainList(2000)},
		{"lines/200", bytes.ReplaceAll(bytes.Trim(plainList(200), "[]"), []byte("}, "), []byte("}\n"))},
		{"beads/200", slices.Concat([]byte("["), bytes.ReplaceAll(beadsList(200), []byte("\n"), []byte(",")), []byte("]"))},
		{"github/200", []byte(dated(`{"data":{"repository":{"issues":{"nodes":[` + numbered(200,
			`{"number":%[1]d,"url":"https://github.com/acme/app/issues/%[1]d","title":"Fix the login redirect","state":"OPEN",`+
				`"updatedAt":"$old","assignees":{"nodes":[{"login":"agent-%[1]d"}]},"labels":{"nodes":[{"name":"bug"}]},`+
				`"closedByPullRequestsReferences":{"nodes":[]}}`, ",") + "]}}}}"))},
		{"jira/200", []byte(dated(`{"issues":[` + numbered(200, `{"key":"J-%[1]d","fields":{"summary":"Fix the login redirect",`+
			`"status":{"name":"In Progress"},"assignee":{"displayName":"agent-%[1]d"},"updated":"2027-03-02T08:30:00.000+0100"}}`, ",") + "]}"))},
		{"local-times/200", []byte("id,title,status,assignee,updated_at\n" + numbered(200,
			"T-%[1]d,Fix the login redirect,in_progress,agent-%[1]d,02/Mar/27 7:30 AM\n", ""))},
		{"csv/200", []byte(dated("id,title,status,assignee,updated_at\n" + numbered(200,
			"T-%[1]d,Fix the login redirect,in_progress,agent-%[1]d,$old\n", "")))},
	} {
		argument := jsontext.Value(form.input)
		if !argument.IsValid() {
			argument, _ = jsontext.AppendQuote(nil, form.input)
		}
		b.Run(form.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ReadArgument(argument, Options{Now: now}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
