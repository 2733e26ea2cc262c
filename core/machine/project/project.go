// Package project says which project a folder belongs to, and which board a project, a file or a task has.
//
// A project is a git repository with its worktrees and subfolders, or else one folder. A hook asks after each of an
// agent's tool calls, so git is never started: its files are read.
package project

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Project is a project, as seen from one of its folders. Its paths are absolute, and hold no links.
type Project struct {
	// Root is the main checkout, which stands for the project.
	Root string
	// Checkout is the top of the worktree that holds Folder. Outside git, all three are the same.
	Checkout, Folder string
	// gitDir is the folder that all worktrees share, or "".
	gitDir string
}

// Of finds the project of a folder. A repository of dotfiles in home does not make one project of all that is under it.
func Of(folder, home string) Project {
	folder = Real(folder)
	if home != "" {
		home = Real(home)
	}
	for top := folder; ; top = filepath.Dir(top) {
		if top == home && top != folder {
			break
		}
		if root, gitDir, ok := repositoryAt(top); ok {
			return Project{Root: root, Checkout: top, Folder: folder, gitDir: gitDir}
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	return Project{Root: folder, Checkout: folder, Folder: folder}
}

// repositoryAt reads a checkout's ".git": git's own folder, or a file that points to it.
func repositoryAt(top string) (root, gitDir string, ok bool) {
	gitDir = filepath.Join(top, ".git")
	if target := pointer(gitDir, "gitdir:"); target != "" {
		gitDir = target
	}
	if !exists(filepath.Join(gitDir, "HEAD")) {
		return "", "", false
	}
	shared := pointer(filepath.Join(gitDir, "commondir"), "")
	switch {
	case shared == "":
		return top, gitDir, true // A main checkout, or a submodule.
	case strings.HasPrefix(filepath.Base(shared), "."):
		return filepath.Dir(shared), shared, true
	default:
		return shared, shared, true // A bare repository has no main checkout.
	}
}

// pointer reads a file of git's that holds a path, which may be relative to the file. It is "" if there is none.
func pointer(file, prefix string) string {
	content, err := os.ReadFile(file)
	target, found := strings.CutPrefix(string(content), prefix)
	if err != nil || !found {
		return ""
	}
	target = filepath.FromSlash(strings.TrimSpace(target))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return Real(target)
}

// Real makes a path absolute and follows its links, since a shell and a harness may know one folder by two names.
func Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

// Within reports whether a path is a folder, or lies under it.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Folders lists where the project's files may be, the nearest first: Folder, those above it in its checkout, and Root.
func (p Project) Folders() []string {
	folders := []string{p.Folder}
	for folder := p.Folder; folder != p.Checkout; {
		folder = filepath.Dir(folder)
		folders = append(folders, folder)
	}
	return slices.Compact(append(folders, p.Root))
}

// InGit reports whether the project is a repository, and not just a folder.
func (p Project) InGit() bool { return p.gitDir != "" }

// Bare reports whether Folder is a bare repository, which stands for its worktrees and has no files of the project.
func (p Project) Bare() bool {
	return !p.InGit() && exists(filepath.Join(p.Folder, "HEAD")) && exists(filepath.Join(p.Folder, "objects"))
}

// Subfolder is the path from Checkout to Folder.
func (p Project) Subfolder() string {
	path, _ := filepath.Rel(p.Checkout, p.Folder) // One holds the other.
	return path
}

// origin tells a repository from any other, wherever it is moved. It is a digest of its first remote's URL, which may hold
// a token, or else of the time at which it was made. It is "" for a plain folder.
func (p Project) origin() string {
	if p.gitDir == "" {
		return ""
	}
	config, _ := os.ReadFile(filepath.Join(p.gitDir, "config")) // What cannot be read names no remote.
	match := regexp.MustCompile(`(?s)\[remote .*?\surl\s*=\s*(\S+)`).FindSubmatch(config)
	if match != nil {
		return digest(string(match[1]))
	}
	made, err := os.Stat(filepath.Join(p.gitDir, "description")) // Git writes this file once.
	if err != nil {
		return ""
	}
	return digest(made.ModTime().UTC().String())
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Exclude keeps a file out of "git add", wherever it is in any worktree. No tracked file changes.
func (p Project) Exclude(file string) error {
	if p.gitDir == "" {
		return nil
	}
	path, pattern := filepath.Join(p.gitDir, "info", "exclude"), "**/"+file
	patterns, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Fields(string(patterns)), pattern) {
		return nil
	}
	if len(patterns) > 0 && !bytes.HasSuffix(patterns, []byte("\n")) {
		patterns = append(patterns, '\n')
	}
	return ReplaceFile(path, append(patterns, pattern+"\n"...))
}
