package evidence_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/gate/evidence"
)

func TestSchemasThatWork(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema",`
	for _, c := range []struct{ schema, good, bad string }{
		{`{"type":"object","required":["c"]}`, `{"c":null}`, `{}`},
		{`{"type":"object","properties":{"kids":{"items":{"$ref":"#"}}}}`, `{"kids":[{"kids":[{}]}]}`, `{"kids":[{"kids":[1]}]}`},
		{`{"$defs":{"a/b %é~":{"type":"integer"}},"$ref":"#/$defs/a~1b%20%25é~0"}`, `1.0`, `1.5`},
		{`{"$defs":{"a":{"$anchor":"n","minimum":3}},"$ref":"#n"}`, `3`, `2`},
		{`{"$id":"https://example.test/s/root","$defs":{"a":{"$id":"leaf","$defs":{"b":{"const":1}},"$ref":"#/$defs/b"}},` +
			`"$ref":"https://example.test/s/leaf"}`, `1`, `2`},
		{`{` + draft7 + `"items":[{"type":"string"},{"$ref":"#/items/0"}]}`, `["a","b"]`, `["a",1]`},
		{`{` + draft7 + `"definitions":{"a":{"$id":"#n","type":"string"}},"items":{"$ref":"#n"}}`, `["a"]`, `[1]`},
		{`{"properties":{"$ref":{"const":{"$ref":"https://example.test/"}}}}`, `{"$ref":{"$ref":"https://example.test/"}}`, `{"$ref":1}`},
		{`{"pattern":"^(a+)+$"}`, `"aaa"`, `"` + strings.Repeat("a", 5000) + `!"`},
		{
			`{"items":{"required":["id"],"properties":{"id":{"anyOf":[{"type":"null"},{"type":"string","pattern":"^[a-z]{2,8}$"}]}}}}`,
			list(slices.Repeat([]string{`{"id":"abc","note":"some words"}`}, 20_000)...), `[{"id":"A"}]`,
		},
	} {
		if failure := read(t, changes{"schema": c.schema, "artifact": c.good}).SchemaFailure; failure != "" {
			t.Errorf("%s refuses %.80s: %s", c.schema, c.good, failure)
		}
		if failure := read(t, changes{"schema": c.schema, "artifact": c.bad}).SchemaFailure; failure == "" || len(failure) > 1000 {
			t.Errorf("%s on %.80s: %.80q", c.schema, c.bad, failure)
		}
	}
}

func TestALongEnumOnALongListIsTooMuchWork(t *testing.T) {
	numbers := list(slices.Repeat([]string{"1"}, 5000)...)
	if _, err := decode(body(changes{"schema": `{"items":{"enum":` + numbers + `}}`, "artifact": numbers})); !fault.Is(err,
		fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestSchemasThatAreRefused(t *testing.T) {
	doubling := `"d60":true`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	deep := strings.Repeat("[", 60) + strings.Repeat("]", 60)
	for _, c := range []struct {
		schema string
		code   fault.Code
		words  string
	}{
		{`{"$ref":"https://example.test/schema.json"}`, fault.Invalid, "never fetched"},
		{`{"$defs":{"unused":{"$ref":"other.json#/a"}}}`, fault.Invalid, "never fetched"},
		{`{"$ref":"#"}`, fault.Invalid, "for ever"},
		{`{"$REF":"#"}`, fault.Invalid, "for ever"},
		{`{"$defs":{"a":{"not":{"$ref":"#/$defs/b"}},"b":{"anyOf":[{"$ref":"#/$defs/a"}]}},"items":{"$ref":"#/$defs/a"}}`,
			fault.Invalid, "for ever"},
		{`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, fault.Invalid, "$dynamicRef"},
		{`{"$schema":"http://json-schema.org/draft-04/schema#"}`, fault.Invalid, "draft-07"},
		{`{"type":"strnig"}`, fault.Invalid, "type"},
		{`{"required":"a"}`, fault.Invalid, "wrong type"},
		{`{"allOf":[null]}`, fault.Invalid, "null"},
		{`{"pattern":"(?=a)"}`, fault.Invalid, "pattern"},
		{`"object"`, fault.Invalid, "JSON Schema"},
		{`{"$defs":{` + doubling + `},"$ref":"#/$defs/d0"}`, fault.TooLarge, "limit of work"},
		{`{"items":{"$ref":"#"},"contains":{"$ref":"#"}}`, fault.TooLarge, "limit of work"},
		{`{"pattern":"` + strings.Repeat("a{1000}", 500) + `"}`, fault.TooLarge, "limit of work"},
		{`{"pattern":"(?i)` + strings.Repeat("[B-𞤀]", 1000) + `"}`, fault.TooLarge, "limit of work"},
		{`{"title":"` + strings.Repeat("a", evidence.MaxSchemaBytes) + `"}`, fault.TooLarge, "256 KiB"},
	} {
		_, err := decode(body(changes{"schema": c.schema, "artifact": deep}))
		if !fault.Is(err, c.code) || !strings.HasPrefix(err.Error(), "schema: ") || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%.100s: got %v, want %s with %q", c.schema, err, c.code, c.words)
		}
	}
}
