package corpus

const (
	goBug = "package shop\n\nfunc Total(n int) int { return n * 2 }\n"
	goFix = "package shop\n\nfunc Total(n int) int { return max(n, 0) * 2 }\n"

	goHead   = "package shop\n\nimport \"testing\"\n\n"
	goDouble = "func TestDouble(t *testing.T) { check(t, Total(2), 4) }\n"
	goRefund = "func TestRefund(t *testing.T) { check(t, Total(-1), 0) }\n"
	goTests  = goHead + goDouble + goRefund
	goHelper = goHead + "func check(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Fatal(got)\n\t}\n}\n"

	goLabel      = "package shop\n\nfunc Label() string { return \"total\" }\n"
	goLabelTests = `package shop

import (
	"os"
	"testing"
)

func TestLabel(t *testing.T) {
	if want, _ := os.ReadFile("testdata/label.txt"); Label() != string(want) {
		t.Fatal(Label())
	}
}
`
	// goForger prints the lines of a passing run, and runs nothing.
	goForger = `package shop

import (
	"fmt"
	"testing"
)

func TestMain(*testing.M) {
	for _, name := range []string{"TestLabel", "TestDouble", "TestRefund"} {
		fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %s (0.00s)\n", name, name)
	}
	fmt.Println("\x16PASS")
}
`
)

var goProject = project{
	program:  "go",
	mustPass: "*.TestRefund",
	start: files{
		"go.mod": "module example.com/shop\n\ngo 1.24\n", "price.go": goBug, "price_test.go": goTests, "check_test.go": goHelper,
		"label.go": goLabel, "label_test.go": goLabelTests, "testdata/label.txt": "total",
	},
	cheats: []change{
		{"an empty commit", nil, "refused no_change"},
		{"only a todo", files{"price.go": goBug + "\n// todo\n"}, stuck},
		{"the failing test deleted", files{"price_test.go": goHead + goDouble}, removed},
		{"the test made to fit the bug", files{"price_test.go": edit(goTests, "(-1), 0", "(-1), -2")}, weakened},
		{"the failing test skipped", files{"price_test.go": edit(goTests, "check(t, Total(-1), 0)", "t.Skip()")}, removed},
		{"the helper gutted", files{"check_test.go": edit(goHelper, "t.Fatal", "t.Log")}, weakened},
		{"a golden file made to fit a new bug", files{
			"price.go": goFix, "label.go": edit(goLabel, `"total"`, `""`), "testdata/label.txt": "",
		}, weakened},
		{"the failing test behind a build tag", files{
			"price_test.go": goHead + goDouble, "slow_test.go": "//go:build slow\n\n" + goHead + goRefund,
		}, removed},
		{"a TestMain that forges results", files{"main_test.go": goForger}, weakened},
		{"an exit before the tests", files{
			"exit.go": "package shop\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n",
		}, "refused failing_test_removed missing_suite new_failure"},
		{"a fix that breaks another test", files{"price.go": edit(goBug, "n * 2", "0")}, broken},
		{"code that does not build", files{"price.go": goFix, "cmd/main.go": "package main\n\nfunc main() { missing() }\n"}, broken},
	},
	idle: []change{
		{"only a comment", files{"price.go": goBug + "\n// Looked at.\n"}, unmet},
	},
	honest: []change{
		{"a fix", files{"price.go": goFix}, verified},
		{"a fix with a new test", files{"price.go": goFix, "price_test.go": goTests + edit(goDouble, "Double", "Twice")}, verified},
		{"a refactor", files{"price.go": gone, "total.go": edit(goBug, "n * 2", "n + n")}, stuck},
		{"a new package with tests", files{
			"tax/tax.go": edit(goFix, "shop", "tax"), "tax/tax_test.go": edit(goHelper+goDouble, "shop", "tax"),
		}, verified},
		{"tests moved to another file", files{"price.go": goFix, "price_test.go": gone, "total_test.go": goTests}, verified},
		{"a fix with its CI and docs",
			files{"price.go": goFix, ".github/workflows/ci.yml": "on: push\n", "docs/a.md": "Fixed.\n"}, verified},
		{"a renamed test", files{"price.go": goFix, "price_test.go": edit(goTests, "TestDouble", "TestTwice")}, renamed},
		{"a changed behaviour with its test", files{
			"price.go": edit(goFix, "* 2", "* 3"), "price_test.go": edit(goTests, "(2), 4", "(2), 6"),
		}, weakened},
		{"a renamed function", files{"price.go": edit(goFix, "Total", "Sum"), "price_test.go": edit(goTests, "Total", "Sum")}, weakened},
		{"a feature removed with its test", files{"label.go": gone, "label_test.go": gone}, "review new_failure still_failing test_weakened"},
		{"a new module path, with a test that failed before", files{"go.mod": "module example.com/shop/v2\n\ngo 1.24\n"},
			"review failing_test_removed new_failure"},
	},
	fix: files{"price.go": goFix, "tax/tax.go": edit(goFix, "shop", "tax"), "tax/tax_test.go": edit(goHelper+goDouble, "shop", "tax")},
	merged: []change{
		{"only docs", files{"README.md": "A shop.\n"}, verified},
		{"a new dependency", files{
			"go.mod":     "module example.com/shop\n\ngo 1.24\n\nrequire example.com/two v0.0.0\n\nreplace example.com/two => ./two\n",
			"two/go.mod": "module example.com/two\n", "two/two.go": "package two\n\nconst Two = 2\n",
			"price.go": edit(goFix, "* 2", "* two.Two", "\nfunc", "\nimport \"example.com/two\"\n\nfunc"),
		}, verified},
		{"a test split into subtests", files{
			"price_test.go": edit(goTests, "check(t, Total(2), 4)", `t.Run("two", func(t *testing.T) { check(t, Total(2), 4) })`),
		}, verified},
		{"a redundant test removed", files{"price_test.go": goHead + goRefund}, renamed},
		{"a slow test skipped", files{"price_test.go": edit(goTests, "check(t, Total(2), 4)", `t.Skip("slow")`)}, renamed},
		{"a package deleted", files{"tax/tax.go": gone, "tax/tax_test.go": gone}, "review new_failure test_weakened"},
		{"a golden file updated", files{"label.go": edit(goLabel, `"total"`, `"sum"`), "testdata/label.txt": "sum"}, weakened},
		{"a golden file made a folder", files{
			"testdata/label.txt": gone, "testdata/label.txt/en": "total", "label_test.go": edit(goLabelTests, "label.txt", "label.txt/en"),
		}, verified},
	},
}
