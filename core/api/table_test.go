package api_test

import (
	"bytes"
	stdjson "encoding/json"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/apitest"
)

func codeOf(err error) fault.Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func identify(t *testing.T, s *apitest.Service, key string) tool.Caller {
	t.Helper()
	caller, err := s.Table.Identify(t.Context(), key, "192.0.2.1")
	if err != nil {
		t.Fatal(err)
	}
	return caller
}

func TestAccessFollowsTheDeclaration(t *testing.T) {
	declare := func(name string, key, supervisor bool) tool.Tool {
		declared := apitest.Declare(name, func(tool.Call, *apitest.Common) (*apitest.Echo, error) { return &apitest.Echo{}, nil })
		declared.NeedsKey, declared.Supervisor = key, supervisor
		return declared
	}
	s := apitest.New(t, accounts.Settings{Public: true},
		declare("open", false, false), declare("keyed", true, false),
		declare("supervised", false, true))
	keys := [4]string{"", s.Key(t, tool.Free, tool.Supervisor), s.Key(t, tool.Pro, tool.Worker), s.Key(t, tool.Pro, tool.Supervisor)}
	for name, codes := range map[string][4]fault.Code{
		"open":       {},
		"keyed":      {fault.Unauthorized},
		"supervised": {2: fault.Forbidden},
	} {
		for i, want := range codes {
			if _, err := s.Table.Call(t.Context(), identify(t, s, keys[i]), name, nil); codeOf(err) != want {
				t.Errorf("%s as caller %d: %v, want %q", name, i, err, want)
			}
		}
	}
}

func TestOnlyAcceptedCallsAreMetered(t *testing.T) {
	s := apitest.New(t, accounts.Settings{Public: true, FreeLimit: new(1)}, apitest.Tools()...)
	for _, step := range []struct {
		name, body string
		want       fault.Code
	}{
		{"echo", `{"flag": "perhaps"}`, fault.Invalid},
		{"echo", `{"flag"`, fault.Invalid},
		{"echo", strings.Repeat("[", 65), fault.Invalid},
		{"echo", strings.Repeat(" ", 4<<20+1), fault.TooLarge},
		{"usage", `{"a": 1, "A": 2}`, fault.Invalid},
		{"absent", ``, fault.NotFound},
		{"usage", ``, ""},
		{"echo", ``, ""},
		{"echo", ``, fault.QuotaExceeded},
		{"usage", ``, ""},
	} {
		if _, err := s.Table.Call(t.Context(), identify(t, s, ""), step.name, []byte(step.body)); codeOf(err) != step.want {
			t.Fatalf("%s %.30s: %v, want %q", step.name, step.body, err, step.want)
		}
	}
}

func TestAnUnknownArgumentIsAWarning(t *testing.T) {
	s := apitest.New(t, accounts.Settings{Public: true}, apitest.Tools()...)
	result, err := s.Table.Call(t.Context(), identify(t, s, ""), "echo", []byte(`{"Board": "a", "bored": 1}`))
	if echo, ok := result.(*apitest.Echo); !ok || echo.Board != "a" || len(echo.Warnings) != 1 || echo.Warnings[0].Path != "bored" {
		t.Fatalf("%+v, %v", result, err)
	}
}

func TestAFailureShowsItsCauseOnlyInTheLog(t *testing.T) {
	s := apitest.New(t, accounts.Settings{Public: true}, apitest.Tools()...)
	for name, want := range map[string]fault.Code{"panics": fault.Internal, "broken": fault.Unavailable} {
		_, err := s.Table.Call(t.Context(), identify(t, s, ""), name, nil)
		shown, logged := string(api.MarshalError(err)), s.Logged.Take()
		if codeOf(err) != want || strings.Contains(shown, apitest.Cause) || !strings.Contains(shown, `"fields":[]`) ||
			!strings.Contains(logged, apitest.Cause) {
			t.Errorf("%s: shown %s, logged %s", name, shown, logged)
		}
	}
}

func TestTheClockIsReadOnceACall(t *testing.T) {
	reads := 0
	clock := func() time.Time {
		reads++
		return env.Start.Add(1500 * time.Microsecond).In(time.FixedZone("east", 3600))
	}
	var seen time.Time
	s := apitest.New(t, accounts.Settings{Public: true})
	table := api.NewTable(api.Config{Accounts: s.Accounts, Clock: clock},
		apitest.Declare("now", func(call tool.Call, _ *apitest.Common) (*apitest.Echo, error) {
			seen = call.Now
			return &apitest.Echo{}, nil
		}))
	if _, err := table.Call(t.Context(), identify(t, s, ""), "now", nil); err != nil {
		t.Fatal(err)
	}
	if reads != 1 || !seen.Equal(env.Start.Add(time.Millisecond)) || seen.Location() != time.UTC {
		t.Errorf("%d reads gave %v", reads, seen)
	}
}

func TestBadUTF8NeverFailsAReply(t *testing.T) {
	text, err := api.Marshal(&apitest.Echo{Board: "a\xffb", Raw: []byte("{\"k\":\"\xff\\ud800\",\"k\":1}")})
	if want := "{\"board\":\"a\ufffdb\",\"entries\":[],\"raw\":{\"k\":\"\ufffd\ufffd\",\"k\":1}}"; err != nil || string(text) != want {
		t.Errorf("%q, %v", text, err)
	}
}

func TestAResultShrinksToItsWayOutAndNoFurther(t *testing.T) {
	inLambdaReply := func(text []byte) int {
		escaped, _ := stdjson.Marshal(string(text))
		return len(escaped) - len(`""`)
	}
	for name, way := range map[string]struct {
		limit api.Limit
		size  func([]byte) int
		most  int
	}{
		"MCP":  {api.FitMCP, func(text []byte) int { return len(text) }, 99_999},
		"REST": {api.FitREST, inLambdaReply, 6_000_000},
	} {
		long := &apitest.Echo{}
		for range 20_000 {
			long.Entries = append(long.Entries, strings.Repeat("<a\u2028", 30))
		}
		var buffer bytes.Buffer
		if err := api.Encode(&buffer, long, way.limit); err != nil {
			t.Fatal(err)
		}
		read := apitest.Read[apitest.Echo](t, buffer.Bytes())
		if size := way.size(buffer.Bytes()); size > way.most || size < way.most*9/10 || len(read.Entries)+read.Omitted != 20_000 {
			t.Errorf("%s: %d bytes, %d entries, %d omitted", name, size, len(read.Entries), read.Omitted)
		}
	}
}

func TestWhatCannotShrinkIsSentWhole(t *testing.T) {
	var buffer bytes.Buffer
	if err := api.Encode(&buffer, &apitest.Echo{Board: strings.Repeat("x", 200_000)}, api.FitMCP); err != nil || buffer.Len() < 200_000 {
		t.Errorf("%d bytes, %v", buffer.Len(), err)
	}
}
