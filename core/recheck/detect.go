package recheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/args"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/text"
)

// The globs of tests, with all else that can change their outcome without changing the code: helpers, data and the runner's settings.
var (
	commonTests = []string{
		"**/{test,tests,testdata,test_data,test-data,fixtures,golden,snapshots,__snapshots__}/*",
		"**/test{,_,-}{util,utils,helper,helpers,support}{/*,.*}",
		"*.{golden,snap}",
	}
	goTests     = []string{"*_test.go"}
	pythonTests = []string{
		"**/{test_*,*_test,tests,conftest}.py",
		"**/{pyproject.toml,setup.cfg,tox.ini,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml}",
		// These load before the tests, or in their place.
		"**/{sitecustomize,usercustomize,pytest}.py",
		"*.{pyc,pth,dist-info/*,egg-info/*}",
	}
	nodeTests = []string{
		"*{.,-,_}{test,spec}.{js,cjs,mjs,jsx,ts,cts,mts,tsx}",
		"**/test{,-*}.{js,cjs,mjs,ts,cts,mts}",
		"**/{spec,__tests__,__mocks__,__fixtures__}/*",
		"**/{package.json,.npmrc,.mocharc*,node.config.json,jest.{config,setup}.*,vitest.{config,setup,workspace}.*,setupTests.*}",
		"node_modules/.bin/*",
	}
	rustTests = []string{"**/tests.rs", "**/.cargo/*"}
)

// detector builds a configuration from the files of a work tree.
type detector struct {
	Config
	root  string
	files []string
}

// Detect returns a configuration for the Go, Python, Node and Rust code of a work tree. It runs none of it.
func Detect(ctx context.Context, repo gitrepo.Repo) (Config, error) {
	files, err := repo.WorkFiles(ctx)
	if err != nil {
		return Config{}, err
	}
	// Other people's code and samples of code do not say what the repository is written in.
	foreign := regexp.MustCompile(`(^|/)(testdata|fixtures|vendor|node_modules|third_party|site-packages)/`)
	d := &detector{root: repo.Root, files: slices.DeleteFunc(files, foreign.MatchString)}
	d.TestGlobs = slices.Clone(commonTests)
	d.addGo()
	if d.has(`^Cargo\.toml$`) {
		d.add(Suite{Name: "cargo", Run: "cargo test --workspace --no-fail-fast --color=never 2>&1", Format: formatCargo}, rustTests)
	}
	if err := d.addNode(); err != nil {
		return Config{}, err
	}
	if d.has(`(^|/)(test_[^/]*|[^/]*_test)\.py$`) || len(d.Suites) == 0 && d.has(`\.py$|^pyproject\.toml$`) {
		d.addPython()
	}
	if len(d.Suites) == 0 {
		return Config{}, errors.New("found no go.mod, Python code, package.json or Cargo.toml here, so write " + ConfigFile + " by hand")
	}
	return d.Config, nil
}

func (d *detector) has(pattern string) bool {
	return slices.ContainsFunc(d.files, regexp.MustCompile(pattern).MatchString)
}

func (d *detector) add(suite Suite, tests []string) {
	d.Suites = append(d.Suites, suite)
	for _, glob := range tests {
		if !slices.Contains(d.TestGlobs, glob) {
			d.TestGlobs = append(d.TestGlobs, glob)
		}
	}
}

// content returns a file of the work tree as text, or nothing if it cannot be read.
func (d *detector) content(name string) []byte {
	data, _ := os.ReadFile(filepath.Join(d.root, name))
	return text.UTF8(data)
}

// addGo adds each module that has tests, and the module at the root.
func (d *detector) addGo() {
	const test = "test -json -count=1 ./..."
	plainFolder := regexp.MustCompile(`^\w[\w./-]*$`)
	var nested []Suite
	rootFiles := slices.Clone(d.files)
	for _, name := range d.files {
		dir := path.Dir(name)
		if path.Base(name) != "go.mod" || dir == "." {
			continue
		}
		rootFiles = slices.DeleteFunc(rootFiles, func(file string) bool { return strings.HasPrefix(file, dir+"/") })
		if plainFolder.MatchString(dir) && d.has(`^`+regexp.QuoteMeta(dir)+`/.*_test\.go$`) {
			nested = append(nested, Suite{Name: "go " + dir, Run: "go -C " + dir + " " + test, Format: formatGoTest})
		}
	}
	root := detector{files: rootFiles}
	switch {
	case !root.has(`^go\.mod$`):
	case root.has(`_test\.go$`) || len(nested) == 0:
		d.add(Suite{Name: "go", Run: "go " + test, Format: formatGoTest}, goTests)
	case root.has(`\.go$`):
		// A suite with no cases would refuse all work, so this one only has to build, and pass the tests that it gains.
		d.add(Suite{Name: "go", Run: "go test ./...", Format: formatExit}, goTests)
	}
	for _, suite := range nested {
		d.add(suite, goTests)
	}
}

func (d *detector) addPython() {
	run := "pytest"
	if _, err := exec.LookPath(run); err != nil {
		run = "python3 -m pytest"
	}
	run += " --continue-on-collection-errors --junitxml=pytest-results.xml"
	suite := Suite{Name: "pytest", Run: run, Format: formatJUnit, Results: "pytest-results.xml", PythonPath: []string{".", "src"}}
	d.add(suite, pythonTests)
}

// nodePackage is what we read of package.json.
type nodePackage struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]any    `json:"dependencies"`
	DevDependencies map[string]any    `json:"devDependencies"`
}

func (d *detector) addNode() error {
	var manifest nodePackage
	hasManifest := d.has(`^package\.json$`)
	if hasManifest {
		if err := json.Unmarshal(d.content("package.json"), &manifest); err != nil {
			return fmt.Errorf("package.json cannot be read: %s", args.SyntaxCause(err))
		}
	}
	test := manifest.Scripts["test"]
	if strings.Contains(test, "no test specified") {
		test = ""
	}
	hasTests := d.has(`(^|/)test/.*\.[cm]?js$|[._-]test\.[cm]?js$`)
	onlyLanguage := len(d.Suites) == 0 && !d.has(`\.py$`)
	isNode := test != "" || hasManifest && hasTests || onlyLanguage && (hasManifest || hasTests)
	if !isNode {
		return nil
	}
	suite := nodeSuite(test)
	if len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 {
		suite.Setup = d.nodeInstall()
	} else if hasManifest {
		// The work may add the first dependency.
		suite.Setup = "npm install --no-audit --no-fund --ignore-scripts"
	}
	tests := slices.Clone(nodeTests)
	// A file that the script names, such as a loader or a runner of its own, is a setting of the tests.
	separates := func(r rune) bool { return strings.ContainsRune(` ="'`, r) }
	for _, word := range strings.FieldsFunc(manifest.Scripts["pretest"]+" "+test, separates) {
		if name := path.Clean(word); slices.Contains(d.files, name) {
			tests = append(tests, verify.QuoteGlob(name))
		}
	}
	d.add(suite, tests)
	return nil
}

// nodeSuite picks the way to read a test script. Flags added to `npm test` reach only its last command.
func nodeSuite(test string) Suite {
	last := test[strings.LastIndexAny(test, "&|;")+1:]
	runs := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(last) }
	switch {
	case test == "":
		return Suite{Name: "node", Run: "node --test", Format: formatNode}
	case runs(`\s--test(\s|$)`) && !runs(`--test-reporter`):
		return Suite{Name: "node", Run: "npm test", Format: formatNode}
	case runs(`\s--test(\s|$)`) && last == test && strings.HasPrefix(test, "node "):
		// Node pairs reporters with destinations by position, so the script's own cannot run beside ours.
		reporters := regexp.MustCompile(`\s--test-reporter(-destination)?[= ]\S+`)
		return Suite{Name: "node", Run: reporters.ReplaceAllString(test, ""), Format: formatNode}
	case runs(`\bvitest\b`):
		run := "npm test -- --run --reporter=junit --outputFile=node-results.xml"
		return Suite{Name: "vitest", Run: run, Format: formatJUnit, Results: "node-results.xml"}
	case runs(`\bmocha\b`) && !runs(`--reporter|\s-R`):
		run := "npm test -- --reporter xunit --reporter-option output=node-results.xml"
		return Suite{Name: "mocha", Run: run, Format: formatJUnit, Results: "node-results.xml"}
	}
	return Suite{Name: "npm", Run: "npm test", Format: formatExit}
}

func (d *detector) nodeInstall() string {
	switch {
	case d.has(`^pnpm-lock\.yaml$`):
		return "pnpm install --frozen-lockfile"
	case d.has(`^yarn\.lock$`):
		return "yarn install --frozen-lockfile"
	case d.has(`^package-lock\.json$`):
		return "npm ci --no-audit --no-fund"
	}
	return "npm install --no-audit --no-fund"
}
