package imports

import (
	"slices"
	"strings"
	"testing"
)

// heavy lists what slows a cold start, and the only Lambdas that may link it.
var heavy = []struct {
	tree    string
	lambdas []string
}{
	{"github.com/aws/aws-cdk-go", nil},
	{"github.com/aws/jsii-runtime-go", nil},
	{"modernc.org/sqlite", nil},
	{"github.com/spf13/cobra", nil},
	{"scripts", nil},
	{"testing", nil},
	{"github.com/modelcontextprotocol", []string{"boards", "gates", "mcp", "worker"}},
	{"github.com/stripe", []string{"accounts"}},
	{"github.com/aws/aws-sdk-go-v2/service/secretsmanager", []string{"accounts"}},
	{"github.com/aws/aws-sdk-go-v2/service/sqs", []string{"sweep"}},
	// The accounts Lambda has every tool's declaration, for the OpenAPI document.
	{"core/gate/readiness", []string{"accounts", "gates"}},
	// The board's reader needs goldmark's parser. Nothing needs its renderer.
	{"github.com/yuin/goldmark/renderer", nil},
	{"core/api/page", []string{"accounts"}},
}

func TestEachLambdaLinksOnlyWhatItNeeds(t *testing.T) {
	seen := 0
	for _, p := range packages(t) {
		name, ok := strings.CutPrefix(p.ImportPath, "functions/")
		if !ok || p.Name != "main" {
			continue
		}
		seen++
		for _, h := range heavy {
			links := slices.ContainsFunc(p.Deps, func(dep string) bool { return under(dep, h.tree) })
			if want := slices.Contains(h.lambdas, name); links != want {
				t.Errorf("the %s Lambda links %s: %v, want %v", name, h.tree, links, want)
			}
		}
	}
	if seen != 12 {
		t.Errorf("found %d Lambdas", seen)
	}
}
