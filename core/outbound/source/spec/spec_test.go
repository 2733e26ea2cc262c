package spec

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
)

func read(source string) (Source, error) {
	a, err := args.Parse([]byte(`{"source":` + source + `}`))
	if err != nil {
		return Source{}, err
	}
	read, check := args.Decode[struct {
		Source Source `json:"source"`
	}](a, args.Options{})
	return read.Source, check.Err()
}

func show(t *testing.T, s Source) string {
	t.Helper()
	text, err := json.Marshal(s, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const mcp = `{"mcp_url":"https://a.example/s3cret","tool":"list_todos"`

var good = map[string]string{
	`null`:                                 `{}`,
	`" https://a.example/x "`:              `{"url":"https://a.example/x"}`,
	`"{\"URL\": \"https://a.example/x\"}"`: `{"url":"https://a.example/x"}`,
	mcp + `,"arguments":{ }}`:              mcp + `}`,
	mcp + `,"arguments":"{\"a\": [1]}"}`:   mcp + `,"arguments":{"a":[1]}}`,

	`{"url":"https://a.example","body":{"query": "{ a }"}}`: `{"url":"https://a.example","body":{"query":"{ a }"}}`,

	`{"mcpUrl":"https://a.example/s3cret","Tool":"list_todos","url":"","headers":{"X-Key":" k\n"}}`: mcp + `,"headers":{"X-Key":"k"}}`,
}

func TestRead(t *testing.T) {
	for source, want := range good {
		if got, err := read(source); err != nil || show(t, got) != want || got.IsZero() != (want == `{}`) {
			t.Errorf("%s: got %s, %v", source, show(t, got), err)
		}
	}
}

func TestMistakesAreNamedWithoutTheirSecrets(t *testing.T) {
	for _, c := range [][2]string{
		{`[]`, "source: must be an object"},
		{`{}`, "source: must have either"},
		{`"s3cret"`, "source: must be a URL"},
		{`{"url":"http://a.example/s3cret"}`, "source.url: must be an https URL"},
		{`{"url":"https://a.example","tool":"x"}`, "source.url: is read with GET"},
		{`{"mcp_url":"https://a.example"}`, "source.tool: is required"},
		{mcp + `,"url":"https://a.example"}`, "source: must have either"},
		{mcp + `,"body":{"a":"s3cret"}}`, "source.body: is for a url"},
		{`{"url":"https://a.example","body":"query s3cret"}`, "source.body: must be a JSON object"},
		{mcp + `,"s3cret":1}`, "source: takes only"},
		{mcp + `,"arguments":["s3cret"]}`, "source.arguments: must be a JSON object"},
		{mcp + `,"arguments":{"a":1,"a":2}}`, "source.arguments: must be a JSON object"},
		{mcp + `,"arguments":{"a":"` + strings.Repeat("x", maxObjectBytes) + `"}}`, "source.arguments: must be at most 16 KiB"},
		{mcp + `,"headers":{"Authorization: s3cret":"x"}}`, "source.headers: has a name"},
		{mcp + `,"headers":{"host":"s3cret"}}`, "source.headers.host: cannot be set"},
		{mcp + `,"headers":{"A":"s3cret\r\nB: c"}}`, "source.headers.A: must be one line"},
		{mcp + `,"headers":{"A":"1","a":"2"}}`, "source.headers.a: is given twice"},
		{mcp + `,"headers":{"A":"***"}}`, "source.headers.A: is masked"},
	} {
		if _, err := read(c[0]); err == nil || !strings.HasPrefix(err.Error(), c[1]) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.100s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestMaskedKeepsOnlyNames(t *testing.T) {
	const whole = mcp + `,"arguments":{"auth":{"key":"s3cret"}},"headers":{"Authorization":"s3cret"}}`
	s, err := read(whole)
	const want = `{"mcp_url":"https://***","tool":"list_todos","arguments":{"auth":"***"},"headers":{"Authorization":"***"}}`
	if got := show(t, s.Masked()); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got := show(t, Source{Body: []byte(`{"query":"s3cret"}`)}.Masked()); got != `{"body":{"query":"***"}}` {
		t.Errorf("got %s", got)
	}
	if show(t, s) != whole {
		t.Error("masking changed the original")
	}
}

func FuzzAnAcceptedSourceCanBeStoredAndReadAgain(f *testing.F) {
	for source := range good {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if s, err := read(source); err == nil && !s.IsZero() {
			if again, err := read(show(t, s)); err != nil || show(t, again) != show(t, s) {
				t.Errorf("%s became %s, %v", show(t, s), show(t, again), err)
			}
		}
	})
}
