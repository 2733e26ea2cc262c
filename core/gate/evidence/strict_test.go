package evidence_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"

	"handoffwatch/core/fault"
)

func TestStrictReadingNamesEachField(t *testing.T) {
	row := fresh("1", "desk")
	for _, c := range []struct {
		with changes
		want string
	}{
		{changes{"handoffId": `"h"`, "extra": "null"}, "extra handoffId"},
		{changes{"facts": list(strings.Replace(row, `"name"`, `"nome"`, 1))}, "facts[0].name facts[0].nome"},
		{changes{"artifact": "", "target": "", "facts": ""}, "artifact facts target"},
		{changes{"artifact": `{"a":[{"b":1,"\u0062":1}]}`}, "artifact.a[0].b"},
		{changes{"target": `"crm","target":"crm"`}, "target"},
		{changes{"facts": list(row, strings.ReplaceAll(row, `Z"`, `"`))}, "facts[1].captured_at facts[1].expires_at"},
		{changes{"artifact": "[9007199254740991,-9007199254740992,9007199254740993.0,1e16,1e400,6.02e23,1.00000000000000000001e30]"},
			"artifact[1] artifact[2] artifact[3] artifact[4] artifact[6]"},
		{changes{"generation": "1000000000000000000000000"}, "generation"},
		{changes{"artifact": `["\ud83d\ude00","\ud800","` + "\xff" + `"]`}, "artifact[1] artifact[2]"},
		{changes{"artifact": `{"\udc00":1}`}, "artifact.\ufffd"},
		{changes{"owner": "null", "risk_tags": "null", "min_sources": "null", "board": "null", "schema": "null"},
			"board min_sources owner risk_tags schema"},
		{changes{"handoff_id": "7", "target": `" "`, "min_sources": `"2"`, "required_facts": `"[]"`},
			"handoff_id min_sources required_facts target"},
		{changes{"min_sources": "0", "artifact_sha256": `"abc"`, "risk_tags": `[""]`, "facts": "[3]"},
			"artifact_sha256 facts[0] min_sources risk_tags[0]"},
		{changes{"facts": list(slices.Repeat([]string{row}, 5001)...)}, "facts"},
	} {
		_, err := decode(body(c.with))
		var paths []string
		for _, field := range fault.From(err).Fields {
			paths = append(paths, field.Path)
		}
		slices.Sort(paths)
		if got := strings.Join(paths, " "); !fault.Is(err, fault.Invalid) || got != c.want {
			t.Errorf("%.200q: got %q (%v), want %q", c.with, got, err, c.want)
		}
	}
}

func TestStrictReadingTakesWhatLeavesNoDoubt(t *testing.T) {
	row := `{"name":"a","value":1,"source":"s","captured_at":"2027-03-02 09:00:00+00:00","expires_at":"2027-03-02T10:30:00+0100"}`
	request := read(t, changes{"task_id": "7", "facts": list(row)})
	if fact := request.Facts[0]; request.TaskID != "7" || fact.ExpiresAt.Sub(fact.CapturedAt).Minutes() != 30 {
		t.Errorf("%+v", request)
	}
}

func TestWhatIsNotOneObjectIsRefused(t *testing.T) {
	for _, text := range []string{"", "null", "[]", `{"a":`, `{"a":[1,}`, string(body(nil)) + "{}"} {
		if _, err := decode([]byte(text)); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheDigestIsOfTheCanonicalForm(t *testing.T) {
	for artifact, canonical := range map[string]string{
		`{"b":1.0, "a":"\u00e9<\u2028"}`:         "{\"a\":\"é<\u2028\",\"b\":1}",
		`[-0, 1E30, 4.50, 2e-3, 0.0000001, 1e2]`: `[0,1e+30,4.5,0.002,1e-7,100]`,
		`{"\ufb33":1,"\ud83d\ude00":2}`:          "{\"😀\":2,\"\ufb33\":1}",
		`null`:                                   `null`,
		`""`:                                     `""`,
	} {
		if got, want := read(t, changes{"artifact": artifact}).ArtifactSHA256,
			fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))); got != want {
			t.Errorf("%s: the digest is not that of %s", artifact, canonical)
		}
	}
}

// FuzzRead holds the digest against a second implementation of RFC 8785.
func FuzzRead(f *testing.F) {
	f.Add(`{"b":[1.5e3,null],"a":"\u00e9"}`, `{"properties":{"b":{"items":{"$ref":"#"}}},"anyOf":[true,{"pattern":"a+"}]}`)
	f.Add(`[9007199254740993,"\ud800"]`, `{"$id":"x:a","$defs":{"a b":{"$anchor":"n"}},"not":{"$ref":"#/$defs/a%20b"},"if":{"$ref":"#n"}}`)
	f.Fuzz(func(t *testing.T, artifact, schema string) {
		request, err := decode(body(changes{"artifact": artifact, "schema": schema}))
		if err != nil {
			if !fault.Is(err, fault.Invalid) && !fault.Is(err, fault.TooLarge) {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		if !jsontext.Value(artifact).IsValid() {
			return // The text went on into further arguments.
		}
		canonical, err := jcs.Transform([]byte("[" + artifact + "]"))
		if err != nil || request.ArtifactSHA256 != fmt.Sprintf("%x", sha256.Sum256(canonical[1:len(canonical)-1])) {
			t.Fatalf("the digest is not that of %s (%v)", canonical, err)
		}
	})
}
