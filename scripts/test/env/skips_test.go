package env

import (
	"path/filepath"
	"testing"
)

func TestEachMissingThingIsReportedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skips")
	t.Setenv(SkipsVariable, path)
	for _, what := range []string{"Node", "a\nJDK", "Node"} {
		if err := noteSkip(what); err != nil {
			t.Fatal(err)
		}
	}
	const want = "SKIPPED some tests. Missing: Node\nSKIPPED some tests. Missing: a JDK\n"
	if got, err := ReportSkips(path); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
