package webhook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/args"
)

func readRoutes(routes string) (map[string]Route, error) {
	a, err := args.Parse([]byte(`{"routes":` + routes + `}`))
	if err != nil {
		return nil, err
	}
	read, check := args.Decode[struct {
		Routes Routes `json:"routes" arg:"entries=50"`
	}](a, args.Options{})
	return read.Routes, check.Err()
}

func TestRoutesAsCallersWriteThem(t *testing.T) {
	const url = "https://a.example/x"
	for routes, want := range map[string]map[string]Route{
		`null`:                                  nil,
		`{"@Ada":"` + url + `","bo":null}`:      {"ada": {Kind: Signed, URL: url}},
		`{"*":{"url":"https://ntfy.sh/t"}}`:     {"*": {Kind: Ntfy, URL: "https://ntfy.sh/t"}},
		`"{\"ada\":{\"url\":\"` + url + `\"}}"`: {"ada": {Kind: Signed, URL: url}},

		`{"ada":{"Kind":"GitHub","URL":"` + url + `","headers":{"A":" b "}}}`: {"ada": {GitHub, url, map[string]string{"A": "b"}}},
	} {
		if got, err := readRoutes(routes); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, %v", routes, got, err)
		}
	}
}

func TestMistakesInRoutesAreNamedWithoutTheirSecrets(t *testing.T) {
	const url = `"url":"https://a.example/s3cret"`
	many := `"*":{` + url + `}`
	for n := range MaxRoutes {
		many += fmt.Sprintf(`,"a%d":{%s}`, n, url)
	}
	for _, c := range [][2]string{
		{`[]`, "routes: must be an object"},
		{`{` + many + `}`, "routes: must have at most 50"},
		{`{"kind":"text",` + url + `}`, "routes: must map each agent"},
		{`{"https://a.example/s3cret":"ada"}`, "routes.(a URL): must be named for an agent"},
		{`{"ada":7}`, "routes.ada: must be an object"},
		{`{"ada":{"kind":"text"}}`, "routes.ada.url: is required"},
		{`{"ada":"http://a.example/s3cret"}`, "routes.ada: must be an https URL"},
		{`{"ada":{"kind":"command",` + url + `}}`, "routes.ada.kind: must be"},
		{`{"ada":{"s3cret":1,` + url + `}}`, "routes.ada: takes only"},
		{`{"ada":{` + url + `},"@ada":{"kind":"text",` + url + `}}`, "routes.ada: names the same agent"},
		{`{"ada":{` + url + `,"headers":{"Webhook-Id":"s3cret"}}}`, "routes.ada.headers.Webhook-Id: cannot be set"},
		{`{"ada":{` + url + `,"headers":{"A":"s3cret\nB: c"}}}`, "routes.ada.headers.A: must be one line"},
		{`{"ada":{` + url + `,"headers":{"A":"` + strings.Repeat("s3cret", 700) + `"}}}`, "routes.ada.headers: must be at most 4096 bytes"},
	} {
		if _, err := readRoutes(c[0]); err == nil || !strings.HasPrefix(err.Error(), c[1]) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.80s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestAMaskedRouteKeepsOnlyNames(t *testing.T) {
	route := Route{Text, "https://s3cret.example/x", map[string]string{"Authorization": "s3cret"}}
	want := Route{Text, "https://***", map[string]string{"Authorization": "***"}}
	if got := route.Masked(); !got.Equal(want) || route.Headers["Authorization"] != "s3cret" {
		t.Errorf("got %v of %v", got, route)
	}
}

func TestAURLsHostPicksItsKind(t *testing.T) {
	for url, want := range map[string]Kind{
		"https://default1.2b.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/1": Teams,

		"https://prod-12.westeurope.LOGIC.azure.com.:443/workflows/1/triggers/manual/paths/invoke": Teams,

		"https://acme.webhook.office.com/webhookb2/1":  Teams,
		"https://outlook.office.com/webhook/1":         Teams,
		"https://canary.discordapp.com/api/webhooks/1": Discord,
		"https://notlogic.azure.com/workflows/1":       Signed,
		"https://webhook.office.com.example/":          Signed,
		"https://acme.webhook.office.com@a.example/":   Signed,
	} {
		routes, err := readRoutes(`{"bare":"` + url + `","whole":{"url":"` + url + `"}}`)
		if err != nil || routes["bare"].Kind != want || routes["whole"].Kind != want {
			t.Errorf("%s: got %v, %v, want %s", url, routes, err, want)
		}
		if shown := routes["bare"].Masked().URL; want == Teams && shown != "https://***" {
			t.Errorf("a tenant's host is shown: %s", shown)
		}
	}
}
