package args

import (
	"cmp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
)

func parse(t *testing.T, body string) *Object {
	t.Helper()
	a, err := Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func nest(levels int) string {
	return `{"a":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
}

func TestParse(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{" null\n", ""},
		{"\ufeff{}", ""},
		{nest(MaxDepth), ""},
		{`{"a":"\"` + strings.Repeat("[", 100) + `"}`, ""},
		{"{}" + strings.Repeat(" ", MaxBytes-2), ""},
		{"{}" + strings.Repeat(" ", MaxBytes-1), "limit of 4 MiB"},
		{nest(MaxDepth + 1), "limit of 64 levels"},
		{`["s3cret"]`, "must be a JSON object"},
		{`{"a":"s3cret`, "cut off"},
		{`{"a":s3cret}`, "mistake at byte 6"},
		{`{"a":1,}`, "mistake at byte"},
		{`{} s3cret`, "more follows"},
	} {
		_, err := Parse([]byte(c[0]))
		if (err == nil) != (c[1] == "") || err != nil && (!strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
		}
	}
}

type action string

func (action) Choices() []string { return []string{"ask_person", "nudge"} }

// reader reads the argument "v" of a T, whose one field it is.
func reader[T any](a *Object) (string, error) {
	value, check := Decode[T](a, Options{})
	shown, err := json.Marshal(value, json.Deterministic(true))
	return strings.TrimSuffix(strings.TrimPrefix(string(shown), `{"v":`), "}"), cmp.Or(check.Err(), err)
}

var readers = map[string]func(*Object) (string, error){
	"text": reader[struct {
		V string `json:"v" arg:"verbatim,max=3"`
	}],
	"string": reader[struct {
		V string `json:"v" arg:"max=5"`
	}],
	"board": reader[struct {
		V string `json:"v" arg:"board"`
	}],
	"choice": reader[struct {
		V action `json:"v"`
	}],
	"int": reader[struct {
		V *int `json:"v" arg:"max=100"`
	}],
	"float": reader[struct {
		V *float64 `json:"v" arg:"min=0.5,max=2"`
	}],
	"bool": reader[struct {
		V bool `json:"v"`
	}],
	"time": reader[struct {
		V time.Time `json:"v"`
	}],
	"strings": reader[struct {
		V []string `json:"v" arg:"entries=2,max=3"`
	}],
	"single": reader[struct {
		V []string `json:"v" arg:"single"`
	}],
	"map": reader[struct {
		V map[string]string `json:"v" arg:"entries=2,max=3"`
	}],
	"objects": reader[struct {
		V []row `json:"v" arg:"entries=2"`
	}],
	"object": reader[struct {
		V *options `json:"v"`
	}],
}

type row struct {
	ID string `json:"id" arg:"required,max=3,bare"`
}

type options struct {
	DryRun bool `json:"dry_run"`
	Limit  int  `json:"limit" default:"7"`
}

// values holds a reader, a value, and what is read, as JSON, or the refusal.
var values = [][3]string{
	{"text", `"板 "`, `"板 "`},
	{"text", `"板板板"`, `"板板板"`},
	{"text", `"板板板板"`, "v: must be at most 3 characters"},
	{"text", "\"\xff\"", `"ÿ"`},
	{"text", `true`, "v: must be text"},
	{"string", `" a "`, `"a"`},
	{"string", `1.50`, `"1.50"`},
	{"board", `" Ops "`, `"ops"`},
	{"board", `" "`, "v: must be 1 to 100 characters"},
	{"choice", `"Ask Person"`, `"ask_person"`},
	{"choice", `"poke"`, "v: must be one of ask_person, nudge"},
	{"int", `null`, "null"},
	{"int", `""`, "null"},
	{"int", `0`, "0"},
	{"int", `" 1e2 "`, "100"},
	{"int", `101`, "v: must be a whole number from 0 to 100"},
	{"int", `1.5`, "v: must be a whole number from 0 to 100"},
	{"float", `"0.5"`, "0.5"},
	{"float", `"NaN"`, "v: must be a number from 0.5 to 2"},
	{"float", `[1]`, "v: must be a number from 0.5 to 2"},
	{"bool", `"TRUE"`, "true"},
	{"bool", `0`, "false"},
	{"bool", `"maybe"`, "v: must be true or false"},
	{"time", `"2026-03-02 13:00:00+01:00"`, `"2026-03-02T12:00:00Z"`},
	{"time", `1772452800`, `"2026-03-02T12:00:00Z"`},
	{"time", `"1772452800500"`, `"2026-03-02T12:00:00.5Z"`},
	{"time", `"2026-03-02T12:00:00"`, "v: must be a time with a zone, such as 2026-03-02T12:00:00Z"},
	{"strings", `"[\"a\", 2]"`, `["a","2"]`},
	{"single", `" a "`, `["a"]`},
	{"single", `"[\" a\"]"`, `[" a"]`},
	{"strings", `["a", {}, "c"]`, "v[1]: must be text; v: must have at most 2 entries"},
	{"strings", `"a"`, "v: must be a list"},
	{"map", `{"A_b": "x", "ab": 1, "none": null}`, `{"A_b":"x","ab":"1"}`},
	{"map", `{"a": "x", "a": "y"}`, "v.a: is given twice, with different values"},
	{"map", `{"a": 1, "b": 2, "c": 3}`, "v: must have at most 2 entries"},
	{"map", `{"https://s3cret": []}`, "v.(a URL): must be text"},
	{"objects", `[{"ID": 1}, "{\"id\": 2}"]`, `[{"id":"1"},{"id":"2"}]`},
	{"objects", `["a", "long"]`, "v[1]: must be at most 3 characters"},
	{"objects", `[7, {"id": " "}]`, "v[0]: must be an object; v[1].id: is required"},
	{"object", `{"Dry-Run": true, "dryRun": true}`, `{"dry_run":true,"limit":7}`},
	{"object", `{"dry_run": true, "dryRun": false}`, "v.dryRun: is given twice, with different values"},
	{"object", `"{\"dry_run\": tru"`, "v: must be an object"},
}

func TestValues(t *testing.T) {
	for _, c := range values {
		got, err := readers[c[0]](parse(t, `{"V":`+c[1]+`}`))
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%s of %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestOneRefusalNamesEachBadFieldOnceUpToALimit(t *testing.T) {
	a := parse(t, `{"list": [`+strings.Repeat("[],", 999)+`[]]}`)
	_, check := Decode[struct {
		Board string   `json:"board" arg:"required"`
		List  []string `json:"list" arg:"entries=1000"`
	}](a, Options{})
	refusal := fault.From(check.Err())
	if refusal.Code != fault.Invalid || len(refusal.Fields) != maxProblems || refusal.Fields[1].Path != "list[0]" {
		t.Errorf("%s with %d fields: %v", refusal.Code, len(refusal.Fields), refusal)
	}
}

func TestUnknownArgumentsAreWarnedOfButAURLIsNotShown(t *testing.T) {
	a := parse(t, `{"dryRun": true, "stal_minutes": 5, "unset": null, "https://s3cret": 1}`)
	_, check := Decode[options](a, Options{})
	warnings := check.Warnings()
	if len(warnings) != 2 || warnings[0].Path != "stal_minutes" || warnings[1].Path != "(a URL)" || check.Err() != nil {
		t.Errorf("got %v, %v", warnings, check.Err())
	}
}

func FuzzArguments(f *testing.F) {
	for _, c := range values {
		f.Add([]byte(`{"v":` + c[1] + `}`))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		a, err := Parse(body)
		valid := jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			if fault.Is(err, fault.Internal) || valid && jsontext.Value(body).Kind() == '{' && CheckLimits(body) == nil {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		for _, given := range a.members {
			if !given.value.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
				t.Errorf("the value %q is not JSON", given.value)
			}
		}
		for name, read := range readers {
			// What is not UTF-8 cannot be shown as JSON, and gives an error that is no refusal.
			if got, err := read(a); err != nil && (!fault.Is(err, fault.Invalid) || !utf8.ValidString(err.Error())) {
				t.Errorf("%s gave %q, %v", name, got, err)
			}
		}
		if _, check := Decode[options](a, Options{Strict: true}); check.Err() != nil && !fault.Is(check.Err(), fault.Invalid) {
			t.Error(check.Err())
		}
	})
}
