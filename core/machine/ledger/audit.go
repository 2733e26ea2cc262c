package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/gate/stages"
	"handoffwatch/core/gate/verify"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/recheck"
	"handoffwatch/core/text"
)

// The reasons of an audit, besides those of a stamp that is out of order.
const (
	unreadable     = "unreadable"
	misplaced      = "misplaced"
	edited         = "edited"
	wrongVerdict   = "wrong_verdict"
	commitsDiffer  = "commits_differ"
	commitsUnknown = "commits_unknown"
)

// Finding is something about one file.
type Finding struct {
	File    string `json:"file"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Report is what an audit looked at and found.
type Report struct {
	StampFiles int       `json:"stamp_files"`
	Manifests  int       `json:"manifests"`
	Findings   []Finding `json:"findings"`
	// Notes say what could not be checked. They do not fail the audit.
	Notes []Finding `json:"notes"`
}

type audit struct {
	Report
	repo      gitrepo.Repo
	files     fs.FS
	manifests map[string]Manifest
	stamps    map[string][]line
}

// Audit checks the work tree's manifests and stamp files. If since is a commit's id, the stamps that
// it has must all still be there, in their order.
func Audit(ctx context.Context, repo gitrepo.Repo, since string) (report Report, err error) {
	root, err := os.OpenRoot(repo.Root)
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	a := &audit{repo: repo, files: root.FS(), manifests: map[string]Manifest{}, stamps: map[string][]line{}}
	if a.Manifests, err = a.each(manifestDir, ".json", func(name string, file []byte) { a.manifest(ctx, name, file) }); err != nil {
		return Report{}, err
	}
	if a.StampFiles, err = a.each(stampDir, ".jsonl", a.stampFile); err != nil {
		return Report{}, err
	}
	if since != "" {
		err = a.onlyAppended(ctx, since)
	}
	return a.Report, errors.Join(err, ctx.Err())
}

func (a *audit) find(file, reason, format string, values ...any) {
	a.Findings = append(a.Findings, Finding{file, reason, fmt.Sprintf(format, values...)})
}

func (a *audit) each(dir, extension string, check func(name string, file []byte)) (int, error) {
	entries, err := fs.ReadDir(a.files, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return path.Ext(entry.Name()) != extension })
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if file, err := fs.ReadFile(a.files, name); err != nil {
			a.find(name, unreadable, "It cannot be read: %v.", err)
		} else {
			check(name, file)
		}
	}
	return len(entries), nil
}

func (a *audit) manifest(ctx context.Context, name string, file []byte) {
	var m Manifest
	if json.Unmarshal(text.UTF8(file), &m) != nil || m.Format < 1 || m.Format > verify.Format {
		a.find(name, unreadable, "It is not a manifest of format 1 to %d.", verify.Format)
		return
	}
	switch {
	case name != manifestPath(m.Work.TaskID):
		a.find(name, misplaced, "It is the manifest of task %q, which belongs in %s.", m.Work.TaskID, manifestPath(m.Work.TaskID))
	case !m.matchesReceipt():
		a.find(name, edited, "Its commits and results are not those for which its receipt was given.")
	case !m.followsFromWork():
		a.find(name, wrongVerdict, "Its verdict, or its commits to review, do not follow from its own commits and results.")
	default:
		a.manifests[m.Work.TaskID] = m
		a.matchesGit(ctx, name, m)
	}
}

func (m Manifest) matchesReceipt() bool {
	digest, err := m.Work.SHA256()
	return err == nil && digest == m.Receipt.WorkSHA256 && m.Receipt.TaskID == m.Work.TaskID &&
		m.Format == max(m.Receipt.Format, 1) && m.Receipt.ConfigSHA256 == m.Work.ConfigSHA256
}

// followsFromWork judges the work again, by the rules of the manifest's own format.
func (m Manifest) followsFromWork() bool {
	work := m.Work
	work.Criteria = work.With(m.Receipt.Contract.Criteria)
	judgment, err := verify.JudgeAs(m.Format, work)
	return err == nil && judgment.Verdict == m.Verdict && judgment.Verdict == m.Receipt.Verdict &&
		judgment.NeedsReview == m.NeedsReview && slices.Equal(judgment.Review, m.Review)
}

// matchesGit reads the manifest's range again, where the repository still has it.
func (a *audit) matchesGit(ctx context.Context, name string, m Manifest) {
	span, err := a.repo.Range(ctx, m.Range.From+".."+m.Range.To)
	if err != nil {
		a.Notes = append(a.Notes, Finding{name, commitsUnknown,
			"Its commits are not in this repository, as after a squash or in a shallow clone, so they were not compared."})
		return
	}
	plan, err := recheck.Read(ctx, a.repo, span, m.Work.TaskID, m.Config)
	if err != nil {
		a.find(name, commitsDiffer, "Its range cannot be read again: %v.", err)
		return
	}
	plan.Work.Suites, plan.Work.Criteria, plan.Work.Accepted = m.Work.Suites, m.Work.Criteria, m.Work.Accepted
	plan.Work.VerifiedFor = m.Work.VerifiedFor
	plan.Work.Unchanged = plan.Work.Unchanged && m.Format > 1
	if m.Format < 3 {
		plan.Work.KnownFailures = nil
	}
	if digest, err := plan.Work.SHA256(); err != nil || digest != m.Receipt.WorkSHA256 {
		a.find(name, commitsDiffer, "Its commits, gates or required suites are not those that git has for its range.")
	}
}

// stampFile replays a file by the service's own rules, each branch by itself.
func (a *audit) stampFile(name string, file []byte) {
	lines, err := parseStamps(file)
	if err != nil {
		a.find(name, unreadable, "Its %v.", err)
		return
	}
	a.stamps[name] = lines
	trails := map[string]stages.Trail{}
	for i, l := range lines {
		trail := trails[l.Branch]
		if name != stampPath(l.Iteration) {
			a.find(name, misplaced, "Stamp %d is of iteration %q, which belongs in %s.", i+1, l.Iteration, stampPath(l.Iteration))
			return
		}
		manifest, validate := a.manifests[l.Iteration], trail.Latest(stages.Validate)
		verified := manifest.Verdict == verify.Verified && validate >= 0 && !manifest.Receipt.At.Before(trail[validate].At)
		// An iteration that was abandoned and begun again may rightly have more stamps than a live one.
		refusal := trail.Check(l.Stamp, stages.Known{Verified: verified})
		if refusal != nil && refusal.Reason != stages.Full && !trail.Repeats(l.Stamp) {
			a.find(name, string(refusal.Reason), "Stamp %d (%s): %s", i+1, l.Stage, refusal.Message)
			return
		}
		trails[l.Branch] = append(trail, l.Stamp)
	}
}

func (a *audit) onlyAppended(ctx context.Context, since string) error {
	names, err := a.repo.Files(ctx, since, stampDir)
	if err != nil {
		return err
	}
	for _, name := range names {
		file, _, err := a.repo.File(ctx, since, name)
		if err != nil {
			return err
		}
		// A file that was broken in that commit may be mended.
		before, _ := parseStamps(file)
		rest := a.stamps[name]
		for i, l := range before {
			at := slices.Index(rest, l)
			if at < 0 {
				a.find(name, edited, "Stamp %d (%s) of commit %.12s has been changed or removed.", i+1, l.Stage, since)
				break
			}
			rest = rest[at+1:]
		}
	}
	return nil
}
