package evidence_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/evidence"
)

var now = time.Date(2047, 3, 2, 9, 0, 0, 0, time.UTC)

// changes holds arguments as JSON text. An empty one is left out.
type changes map[string]string

func fact(value, source string, captured, expires time.Duration) string {
	return fmt.Sprintf(`{"name":"slot","value":%s,"source":%q,"captured_at":%q,"expires_at":%q}`,
		value, source, now.Add(captured).Format(time.RFC3339Nano), now.Add(expires).Format(time.RFC3339Nano))
}

func fresh(value, source string) string { return fact(value, source, -time.Minute, time.Hour) }

func list(entries ...string) string { return "[" + strings.Join(entries, ",") + "]" }

// body is a request that is drafted, but for the changes.
func body(with changes) []byte {
	all := changes{"handoff_id": `"h1"`, "target": `"crm"`, "artifact": `{"a":1}`, "required_facts": `["slot"]`,
		"facts": list(fresh(`"free"`, "calendar"))}
	maps.Copy(all, with)
	var members []string
	for name, value := range all {
		if value != "" {
			members = append(members, `"`+name+`":`+value)
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

func decode(body []byte) (evidence.Request, error) {
	given, err := args.Parse(body)
	if err != nil {
		return evidence.Request{}, err
	}
	request, check := args.Decode[evidence.Request](given, args.Options{Strict: true})
	return *request, check.Err()
}

func read(t *testing.T, with changes) evidence.Request {
	t.Helper()
	request, err := decode(body(with))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func summary(outcome evidence.Outcome) string {
	words := []string{string(outcome.Decision), string(outcome.Reason)}
	for _, finding := range outcome.Findings {
		words = append(words, finding.Rule)
	}
	return strings.Join(words, " ")
}

func TestEachRowOfTheTable(t *testing.T) {
	const draft = "draft EVIDENCE_COMPLETE"
	expired := fact(`"taken"`, "phone", -time.Hour, 0)
	digest := read(t, nil).ArtifactSHA256
	for name, c := range map[string]struct {
		with changes
		want string
	}{
		"complete": {nil, draft},
		"no row":   {changes{"facts": "[]"}, "hold MISSING_EVIDENCE no_row"},
		"one source, respelt": {changes{"min_sources": "2", "facts": list(fresh("1", "desk"), fresh("1", " Desk"))},
			"hold MISSING_EVIDENCE too_few_sources"},
		"an expired source": {changes{"min_sources": "2", "facts": list(fresh("1", "desk"), expired)},
			"hold MISSING_EVIDENCE too_few_sources"},
		"two sources": {changes{"min_sources": "2.0", "facts": list(fresh("1", "desk"), fresh("1", "phone"))}, draft},
		"no counterpart": {changes{"expected_generation": "0", "expected_target_state": "null"},
			"hold MISSING_EVIDENCE generation target_state"},
		"nothing expected":      {changes{"generation": "4", "target_state": `"open"`}, draft},
		"expires this instant":  {changes{"facts": list(expired), "min_sources": "2"}, "hold STALE_EVIDENCE no_fresh_row"},
		"captured this instant": {changes{"facts": list(fact("1", "desk", 0, time.Millisecond))}, draft},
		"captured in the future": {changes{"facts": list(fact("1", "desk", time.Millisecond, time.Hour))},
			"hold STALE_EVIDENCE no_fresh_row"},
		"other generation":       {changes{"generation": `"5"`, "expected_generation": "5"}, "hold STALE_EVIDENCE generation"},
		"null is a state":        {changes{"target_state": "null", "expected_target_state": `"open"`}, "hold STALE_EVIDENCE target_state"},
		"states equal as values": {changes{"target_state": `{"a":1.0,"b":"\u00e9"}`, "expected_target_state": `{"b":"é","a":1}`}, draft},
		"a null value":           {changes{"facts": list(fresh("null", "a"))}, "hold MISSING_EVIDENCE empty_value"},
		"a blank value":          {changes{"facts": list(fresh(`" "`, "a"))}, "hold MISSING_EVIDENCE empty_value"},
		"false is a value":       {changes{"facts": list(fresh("false", "a"))}, draft},
		"no vote": {changes{"facts": list(fresh("1", "a"), fresh("1", "b"), fresh("true", "c"))},
			"hold CONFLICTING_EVIDENCE rows_differ"},
		"rows equal as values": {changes{"facts": list(fresh(`{"x":10,"y":null}`, "a"), fresh(`{"y":null, "x":1e1}`, "b"), expired)},
			draft},
		"a fact not required": {changes{"required_facts": "[]", "facts": list(fresh("1", "a"), fresh("2", "b"))}, draft},
		"other digest":        {changes{"artifact_sha256": `"` + strings.Repeat("0", 64) + `"`}, "hold CONFLICTING_EVIDENCE digest"},
		"digest in capitals":  {changes{"artifact_sha256": `"` + strings.ToUpper(digest) + `"`}, draft},
		"risk":                {changes{"risk_tags": `["money"]`}, "escalate HUMAN_ESCALATION_REQUIRED risk_tag"},
		"a null artifact":     {changes{"artifact": "null", "schema": `{"type":"null"}`}, draft},
		"everything at once": {
			changes{"risk_tags": `["money"]`, "artifact_sha256": `"` + strings.Repeat("0", 64) + `"`,
				"facts": list(expired), "schema": "false"},
			"hold MISSING_EVIDENCE schema no_fresh_row digest risk_tag",
		},
	} {
		if got := summary(evidence.Decide(read(t, c.with), "", now)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatWasAcceptedBefore(t *testing.T) {
	request := read(t, nil)
	if got := evidence.Decide(request, request.ArtifactSHA256, now); summary(got) != "escalate HUMAN_ESCALATION_REQUIRED replayed" ||
		!got.Replayed {
		t.Errorf("a replay: %+v", got)
	}
	if got := evidence.Decide(request, request.ArtifactSHA256,
		now.Add(time.Hour)); summary(got) != "hold STALE_EVIDENCE no_fresh_row replayed" || got.Replayed {
		t.Errorf("a stale replay: %+v", got)
	}
	if got := evidence.Decide(request, strings.Repeat("1", 64), now); summary(got) != "hold CONFLICTING_EVIDENCE substituted" {
		t.Errorf("a substitute: %+v", got)
	}
}
