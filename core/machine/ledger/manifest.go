// Package ledger keeps the gates' records in the repository, to be committed, and audits them with no service.
package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/recheck"
	"handoffwatch/core/service/gates"
)

const (
	manifestDir = verify.RecordDir + "/evidence"
	stampDir    = verify.RecordDir + "/stamps"
)

// Manifest is the evidence of a task's latest verdict.
type Manifest struct {
	// Format numbers the rules that gave the verdict.
	Format int           `json:"format"`
	Range  gitrepo.Range `json:"range"`
	// Config is the configuration that was given in place of the repository's own, if one was.
	Config string `json:"config,omitempty"`
	verify.Judgment
	Receipt gates.VerifyReceipt `json:"receipt"`
	Runs    []recheck.Run       `json:"runs"`
	Work    verify.Work         `json:"work"`
}

// fileName is safe on every system. The digest keeps apart ids that differ only in case or in what was replaced.
func fileName(id string) string {
	slug := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.ToLower(id))
	sum := sha256.Sum256([]byte(id))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", strings.Trim(slug[:min(len(slug), 60)], "-"), sum[:6]), "-")
}

// manifestPath is where a task's manifest lies, from the repository's root.
func manifestPath(taskID string) string { return path.Join(manifestDir, fileName(taskID)+".json") }

// inFolder makes a folder of the work tree and calls use. os.Root keeps a committed symlink from leading out of the tree.
func inFolder(repo gitrepo.Repo, dir string, use func(root *os.Root) error) error {
	root, err := os.OpenRoot(repo.Root)
	if err != nil {
		return err
	}
	if err = root.MkdirAll(dir, 0o755); err == nil {
		err = use(root)
	}
	return errors.Join(err, root.Close())
}

// WriteManifest replaces the task's manifest, whole or not at all, and returns its path.
func WriteManifest(repo gitrepo.Repo, manifest Manifest) (string, error) {
	manifest.Format = verify.Format
	text, err := json.Marshal(manifest, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return "", err
	}
	name := manifestPath(manifest.Work.TaskID)
	return name, inFolder(repo, manifestDir, func(root *os.Root) error {
		partial := name + "." + rand.Text()
		if err := root.WriteFile(partial, append(text, '\n'), 0o644); err != nil {
			return errors.Join(err, root.RemoveAll(partial))
		}
		return root.Rename(partial, name)
	})
}

// Verified returns the manifests of the tasks whose latest verdict in these work trees is a pass, newest first.
// It passes over what it cannot read.
func Verified(roots ...string) []Manifest {
	var all []Manifest
	for _, root := range roots {
		files := os.DirFS(root)
		names, _ := fs.Glob(files, manifestDir+"/*.json") // Only a bad pattern is an error.
		for _, name := range names {
			var manifest Manifest
			if content, err := fs.ReadFile(files, name); err == nil && json.Unmarshal(content, &manifest) == nil {
				all = append(all, manifest)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Manifest) int { return b.Receipt.At.Compare(a.Receipt.At) })
	var passed []Manifest
	seen := map[string]bool{}
	for _, manifest := range all {
		if !seen[manifest.Work.TaskID] && manifest.Verdict == verify.Verified {
			passed = append(passed, manifest)
		}
		seen[manifest.Work.TaskID] = true
	}
	return passed
}
