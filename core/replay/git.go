package replay

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/tracker"
)

// History is the first-parent commits that changed one file or folder, oldest first.
type History struct {
	// Path is the file's, from the top of the repository.
	Path string
	// Shallow says that the clone lacks older commits.
	Shallow bool
	dir     string
	commits []commit
}

type commit struct {
	id string
	at time.Time
}

// blob is the file as one commit left it.
type blob struct {
	commit
	data    []byte
	deleted bool
	// isTree says that data lists a folder.
	isTree bool
	// err says why there is no data.
	err error
}

func git(ctx context.Context, dir string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-C", dir}, words...)...)
	command.Env = gitrepo.Environ()
	return command
}

func gitOutput(ctx context.Context, dir string, words ...string) (string, error) {
	output, err := git(ctx, dir, words...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// Open lists the commits up to rev that changed a file. A relative path starts in dir.
func Open(ctx context.Context, dir, rev, file string) (*History, error) {
	if strings.TrimPrefix(filepath.Base(file), ".") == "backlog" {
		file = filepath.Join(file, "tasks")
	}
	place, err := gitOutput(ctx, dir, "rev-parse", "--is-shallow-repository", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("cannot read the git history of %s: %w", dir, err)
	}
	shallow, prefix, _ := strings.Cut(place, "\n")
	h := &History{dir: dir, Shallow: shallow == "true", Path: path.Join(prefix, filepath.ToSlash(relativeTo(dir, file)))}
	if !filepath.IsLocal(h.Path) {
		return nil, fmt.Errorf("%s is outside the repository of %s; name its own with --repo-dir", file, dir)
	}
	if h.Path == "." {
		return nil, fmt.Errorf("%s is a folder; name the board's one file, such as .beads/issues.jsonl", file)
	}
	if strings.ContainsAny(h.Path, "\r\n") {
		return nil, errors.New("a file with a line break in its name cannot be replayed")
	}
	tip, err := gitOutput(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil || strings.HasPrefix(tip, "^") {
		return nil, fmt.Errorf("%q names no commit in the repository of %s", rev, dir)
	}
	lines, err := gitOutput(ctx, dir, "rev-list", "--first-parent", "--reverse", "--timestamp", tip, "--", relativeTo(dir, file))
	if err != nil {
		return nil, fmt.Errorf("cannot list the commits of %s: %w", file, err)
	}
	var latest int64
	for line := range strings.Lines(lines) {
		stamp, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64) // A commit with a broken date takes that of the one before.
		latest = max(latest, seconds)                 // So does one from a slow clock: time must not run backwards.
		h.commits = append(h.commits, commit{id, time.Unix(latest, 0).UTC()})
	}
	if len(h.commits) == 0 {
		return nil, fmt.Errorf("git never had %s in the history of %s; check its path, and that it is committed and not ignored", file, rev)
	}
	return h, nil
}

// relativeTo makes an absolute path relative to dir, through any symbolic links in either folder.
func relativeTo(dir, file string) string {
	resolve := func(folder string) string {
		folder, _ = filepath.Abs(folder) // It fails only with no working directory, where git has failed already.
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			return resolved
		}
		return folder
	}
	if !filepath.IsAbs(file) {
		return file
	}
	relative, err := filepath.Rel(resolve(dir), filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file)))
	if err != nil {
		return file
	}
	return relative
}

// each streams every version from one git process. A blob's data is valid only until visit returns.
func (h *History) each(ctx context.Context, visit func(blob) error) error {
	var wanted, complaint bytes.Buffer
	for _, c := range h.commits {
		fmt.Fprintf(&wanted, "%s:%s\n", c.id, h.Path)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := git(ctx, h.dir, "cat-file", "--batch", "--buffer")
	command.Stdin, command.Stderr = &wanted, &complaint
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	files, waitForFiles, err := openFolder(ctx, h.dir, h.Path)
	if err == nil {
		defer func() { _ = waitForFiles() }() // It is stopped below.
		err = h.readBatch(bufio.NewReader(output), files, visit)
	}
	stop()
	_ = command.Wait() // All that matters of its outcome has been read.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("git stopped before the last version of %s: %s", h.Path, bytes.TrimSpace(complaint.Bytes()))
	}
	return err
}

// readBatch reads the output of cat-file, which has an object for each commit.
func (h *History) readBatch(output *bufio.Reader, files *folder, visit func(blob) error) error {
	var buffer []byte
	for _, c := range h.commits {
		next, err := readObject(output, buffer)
		if err != nil {
			return err
		}
		next.commit, buffer = c, next.data
		if next.isTree && next.err == nil {
			next.data, next.err = files.read(next)
		}
		if err := visit(next); err != nil {
			return err
		}
	}
	return nil
}

// readObject reads "NAME missing", or "ID TYPE SIZE" and the content, which takes the memory of buffer if that is enough.
func readObject(output *bufio.Reader, buffer []byte) (object blob, err error) {
	header, err := output.ReadString('\n')
	if err != nil {
		return object, err
	}
	words := strings.Fields(header)
	size, err := strconv.Atoi(words[len(words)-1])
	switch {
	case err != nil:
		object.deleted, err = true, nil
	case size > tracker.LocalMaxBytes:
		object.err = args.LargerThan(tracker.LocalMaxBytes)
		_, err = output.Discard(size + 1)
	default:
		buffer = slices.Grow(buffer[:0], size+1)
		_, err = io.ReadFull(output, buffer[:size+1])
		object.data, object.isTree = buffer[:size], words[1] == "tree"
	}
	return object, err
}
