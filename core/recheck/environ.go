package recheck

import (
	"embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoffwatch/core/machine/gitrepo"
)

// injected holds the files that a suite's Python and Node load. Each says what it is for.
//
//go:embed inject
var injected embed.FS

// nodeReport is the file, beside the checkout, that inject/reporter.mjs writes.
const nodeReport = "node-test.xml"

// environ writes the injected files beside the checkout, and returns the environment that loads them.
func (b sandbox) environ(workTrees []string) ([]string, error) {
	if err := os.CopyFS(b.dir, injected); err != nil {
		return nil, err
	}
	folder, separator := filepath.Join(b.dir, "inject"), string(os.PathListSeparator)
	pythonPath := []string{folder}
	for _, dir := range b.suite.PythonPath {
		pythonPath = append(pythonPath, filepath.Join(b.tree, dir))
	}
	pythonPath = append(pythonPath, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
	env := append(gitrepo.Environ(),
		"PWD="+b.tree,
		"PYTHONPATH="+strings.Join(pythonPath, separator),
		"HANDOFFWATCH_CHECKOUT="+b.tree,
		"HANDOFFWATCH_WORK_TREES="+strings.Join(workTrees, separator),
	)
	// Under this variable, which `node --test` sets for its children, a nested run would report to its parent.
	env = slices.DeleteFunc(env, func(setting string) bool { return strings.HasPrefix(setting, "NODE_TEST_CONTEXT=") })
	if b.suite.Format != formatNode {
		return env, nil
	}
	reporter := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/") + "/reporter.mjs"}
	options := fmt.Sprintf("NODE_OPTIONS=%s --test-reporter=spec --test-reporter-destination=stdout "+
		"--test-reporter=%s --test-reporter-destination=%q", os.Getenv("NODE_OPTIONS"), &reporter, filepath.Join(b.dir, nodeReport))
	return append(env, options), nil
}
