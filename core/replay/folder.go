package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/tracker"
)

// folder reads the versions of a folder that keeps a task a file, such as Backlog.md's. Each version of a file is read once.
type folder struct {
	path   string
	ask    io.Writer
	answer *bufio.Reader
	// rows holds the rows of the last version, by their entries in git's tree.
	rows map[string]string
}

// openFolder starts a git process that lasts until ctx ends. wait releases it then.
func openFolder(ctx context.Context, dir, path string) (f *folder, wait func() error, err error) {
	command := git(ctx, dir, "cat-file", "--batch")
	f = &folder{path: path}
	if f.ask, err = command.StdinPipe(); err != nil {
		return nil, nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	f.answer = bufio.NewReader(output)
	return f, command.Wait, command.Start()
}

// read makes a list of the tasks in a tree. Each of its entries is a mode, a space, a name, a zero and an object's id.
func (f *folder) read(tree blob) (list []byte, err error) {
	rows := make(map[string]string, len(f.rows))
	list = []byte("[")
	for rest := tree.data; len(rest) > 0; {
		head, tail, _ := bytes.Cut(rest, []byte{0})
		mode, name, _ := bytes.Cut(head, []byte(" "))
		id := tail[:min(len(tree.id)/2, len(tail))]
		entry := string(name) + string(id)
		rest = tail[len(id):]
		row, known := f.rows[entry]
		if isFile := bytes.HasPrefix(mode, []byte("100")); !known && isFile && tracker.MayHoldTask(string(name)) {
			if row, err = f.rowOf(string(name), id, tree.at); err != nil {
				return nil, err
			}
		}
		if rows[entry] = row; row != "" {
			list = append(append(list, row...), ',')
		}
		if len(list) > tracker.LocalMaxBytes {
			return nil, args.LargerThan(tracker.LocalMaxBytes)
		}
	}
	f.rows = rows
	if len(list) == 1 {
		return nil, fault.New(fault.Invalid,
			"%s is a folder with no task in any file; name the board's one file, such as .beads/issues.jsonl", f.path)
	}
	return append(list[:len(list)-1], ']'), nil
}

func (f *folder) rowOf(name string, id []byte, committed time.Time) (string, error) {
	if _, err := fmt.Fprintln(f.ask, hex.EncodeToString(id)); err != nil {
		return "", fmt.Errorf("asking git for %s: %w", name, err)
	}
	file, err := readObject(f.answer, nil)
	if err = cmp.Or(err, file.err); err != nil {
		return "", fmt.Errorf("reading %s from git: %w", name, err)
	}
	return tracker.FileRow(tracker.File{Name: name, Data: file.data, ModTime: committed})
}
