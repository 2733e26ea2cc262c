package corpus

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func with(start, changed files) files {
	all := maps.Clone(start)
	maps.Copy(all, changed)
	return all
}

func TestWhatStillFailsToBuildIsNeverVerified(t *testing.T) {
	for name, unbuilt := range map[string]files{
		"go":     {"old/a.go": "package old\n\nvar _ = missing\n"},
		"pytest": {"tests/test_old.py": "import missing\n"},
		"node":   {"test/old.test.js": "require('./missing');\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, projects[name].program)
			r := newRepo(t, with(projects[name].start, unbuilt))
			r.commit(projects[name].fix)
			if cases := r.verify("review new_failure"); len(cases) != 1 || !strings.HasSuffix(cases[0], "(build failed)") {
				t.Errorf("got %q", cases)
			}
		})
	}
}

func TestAFlakyPackageNeedsReview(t *testing.T) {
	need(t, "go")
	// Its tests pass, and then it finds a leak, but only the first time.
	leak := fmt.Sprintf("package shop\n\nimport (\"os\"; \"testing\")\n\n"+
		"func TestMain(m *testing.M) {\n\tif m.Run() != 0 || Leaks && os.Mkdir(%q, 0o700) == nil {\n\t\tos.Exit(1)\n\t}\n}\n",
		filepath.Join(t.TempDir(), "ran"))
	r := newRepo(t, with(goProject.start, files{"price.go": goFix + "const Leaks = false\n", "main_test.go": leak}))
	r.commit(files{"price.go": goFix + "const Leaks = true\n"})
	r.verify("review new_failure")
}

func TestAMergedBranchIsVerified(t *testing.T) {
	need(t, "go")
	r := newRepo(t, goProject.start)
	r.run("git", "checkout", "-b", "work")
	r.commit(goProject.fix)
	r.run("git", "checkout", "main")
	r.commit(files{"README.md": "A shop.\n"})
	r.run("git", "tag", "--force", "start")
	r.run("git", "merge", "--no-ff", "--no-commit", "work")
	r.commit(nil)
	r.verify(verified)
}

func TestARepositorysFirstTestsAreVerified(t *testing.T) {
	need(t, "pytest")
	r := newRepo(t, files{"price.py": pyBug})
	r.commit(files{"price.py": pyFix, pyFile: pyTests, "tests/helpers.py": pyHelper})
	r.verify(verified)
}

func TestNodesOwnJUnitLetsNoTestHideItsNamesake(t *testing.T) {
	need(t, "node")
	config := `{"suites": [{"name": "node", "format": "junit", "results": "r.xml", "run": "node --test --test-reporter=junit > r.xml"}]}`
	start := with(nodeProject.start, files{".handoffwatch.json": config, "label.js": edit(jsLabel, "total", "")})
	for _, c := range []change{
		{"one fixed and the other broken", files{"label.js": jsLabel, "price.js": edit(jsBug, "n * 2", "0")}, broken},
		{"one added and another broken",
			files{"test/a.test.js": jsHead + "test('works', () => {});", "price.js": edit(jsBug, "n * 2", "0")}, broken},
		{"one added before the failing one", files{"test/a.test.js": jsHead + "test('works', () => {});"}, verified},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, start)
			r.commit(c.files)
			r.verify(c.want)
		})
	}
}

// editableFinder maps a package to a folder, as setuptools does for an editable install that a path cannot express.
const editableFinder = `import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, %q) if name == "price" else None
sys.meta_path.append(Finder)
`

func TestAnEditableInstallImportsTheCheckout(t *testing.T) {
	need(t, "python3")
	config := `{"suites": [{"name": "unit", "format": "exit-status", "run": "python3 -c 'import price; assert price.total(-1) == 0'"}]}`
	for name, install := range map[string]func(lib string) files{
		"by a path": func(lib string) files { return files{"shop.pth": lib + "\n"} },
		"by a finder": func(lib string) files {
			return files{
				"shop.pth":                    "import __editable___shop_finder\n",
				"__editable___shop_finder.py": fmt.Sprintf(editableFinder, filepath.Join(lib, "price.py")),
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, files{".handoffwatch.json": config, ".gitignore": ".venv\n__pycache__\n", "lib/price.py": pyBug})
			r.run("python3", "-m", "venv", "--without-pip", ".venv")
			r.env = []string{"PATH=" + filepath.Join(r.dir, ".venv", "bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
			site := r.run(".venv/bin/python3", "-c", "import os, site; print(os.path.relpath(site.getsitepackages()[0]), end='')")
			for file, content := range install(filepath.Join(r.dir, "lib")) {
				r.write(files{filepath.Join(string(site), file): content})
			}
			for _, step := range []struct{ committed, uncommitted, want string }{
				{pyBug + "\n", pyFix, broken}, {gone, pyFix, broken}, {pyFix, pyBug, verified},
			} {
				r.commit(files{"lib/price.py": step.committed})
				r.write(files{"lib/price.py": step.uncommitted})
				r.verify(step.want)
			}
		})
	}
}

func TestRust(t *testing.T) {
	need(t, "cargo")
	const (
		bug   = "/// ```\n/// assert_eq!(shop::total(1), 2);\n/// ```\npub fn total(n: i32) -> i32 { n * 2 }\n"
		tests = "#[test]\nfn double() { assert_eq!(shop::total(2), 4) }\n#[test]\nfn refund() { assert_eq!(shop::total(-1), 0) }\n"
	)
	r := newRepo(t, files{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"1.0.0\"\nedition = \"2021\"\n", "src/lib.rs": bug, "tests/price.rs": tests,
	})
	r.commit(files{"tests/price.rs": edit(tests, "(-1), 0", "(-1), -2")})
	if cases := r.verify(weakened); !slices.Equal(cases, []string{"price > refund"}) {
		t.Errorf("got %q", cases)
	}
	// The doc test moves down a line, and keeps its name.
	r.commit(files{"tests/price.rs": tests, "src/lib.rs": "\n" + edit(bug, "n * 2", "n.max(0) * 2")})
	r.verify(verified, "--must-pass", "price > *", "--must-pass", "Doc-tests shop > *total")
	r.commit(files{"src/lib.rs": "pub fn total("})
	if cases := r.verify("refused failing_test_removed new_failure"); !slices.Contains(cases, "shop (build failed)") {
		t.Errorf("got %q", cases)
	}
}
