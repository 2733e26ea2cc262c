package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
)

// Each is within the command's limit of size, so it is the reader that has to stop.
func TestAPlanPastALimitIsRefusedUnderTheCaps(t *testing.T) {
	const size = 48 * mebibyte
	fill := func(start, each, end string) func() string {
		return func() string { return start + strings.Repeat(each, size/len(each)) + end }
	}
	list := func(start, row string) func() string {
		return func() string { return start + numbered(200_000, row, "\n") }
	}
	aliases := "l0: &l0 [a]\n"
	for level := 1; level < 30; level++ {
		aliases += fmt.Sprintf("l%d: &l%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*l%d, ", level-1), 9))
	}
	s, file := newSite(t, tool.Pro), filepath.Join(t.TempDir(), "plan")
	for name, each := range map[string]struct {
		input func() string
		code  fault.Code
		words string
	}{
		"items":           {fill("", "- [ ] Add the totals\n", ""), fault.TooLarge, "100000 rows"},
		"rows of a table": {fill("id|status\n-|-\n", "1|in progress\n", ""), fault.TooLarge, "100000 rows"},
		"quotes":          {fill("", ">", " - [ ] a"), fault.Invalid, "64 levels"},
		"lines":           {fill("- [ ] a\n", "\n", "b"), fault.TooLarge, "lines of Markdown"},
		"YAML's rows":     {list("tasks:\n", "  - id: %d\n    title: A\n    status: done"), fault.TooLarge, "100000 rows"},
		"BMAD's stories":  {list("development_status:\n", "  1-%d-a: done"), fault.TooLarge, "100000 rows"},
		"YAML's brackets": {fill("tasks: ", "[", ""), fault.TooLarge, "values in YAML"},
		"YAML's aliases":  {func() string { return aliases }, fault.TooLarge, "YAML aliases"},
	} {
		if err := os.WriteFile(file, []byte(each.input()), 0o600); err != nil {
			t.Fatal(err)
		}
		run, peak := ran(t, s.setup)
		s.refuses(name, each.code, each.words, func() []byte { return run(nil, "watch", file) })
		if peak() > 2*memoryCap {
			t.Errorf("%s: the peak memory is %d MiB, past %d", name, peak(), 2*memoryCap)
		}
		t.Logf("%s: peak %d MiB", name, peak())
	}
}
