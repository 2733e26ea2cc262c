package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/gate/stages"
	"handoffwatch/core/machine/gitrepo"
	"handoffwatch/core/text"
)

// line is one line of a stamp file.
type line struct {
	Branch string `json:"branch"`
	stages.Stamp
}

func stampPath(iteration string) string { return path.Join(stampDir, fileName(iteration)+".jsonl") }

// parseStamps reads a stamp file. Blank lines and either kind of line ending are allowed.
func parseStamps(file []byte) ([]line, error) {
	var lines []line
	number := 0
	for row := range bytes.Lines(text.UTF8(file)) {
		number++
		if len(bytes.TrimSpace(row)) == 0 {
			continue
		}
		var l line
		err := json.Unmarshal(row, &l)
		incomplete := l.Branch == "" || l.Iteration == "" || l.RunID == "" || l.At.IsZero()
		if err != nil || incomplete || !slices.Contains(stages.Names(), string(l.Stage)) {
			return nil, fmt.Errorf("line %d is not a stamp", number)
		}
		l.At = l.At.UTC()
		lines = append(lines, l)
	}
	return lines, nil
}

// AppendStamps adds to an iteration's file the stamps of the trail that it lacks, and returns its path.
// It is idempotent, and also adds stamps that were made over REST or whose line could not be written.
func AppendStamps(repo gitrepo.Repo, branch, iteration string, trail stages.Trail) (string, error) {
	name := stampPath(iteration)
	return name, inFolder(repo, stampDir, func(root *os.Root) (err error) {
		file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		content, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		written, err := parseStamps(content)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		var added []byte
		for _, stamp := range trail {
			next := line{branch, stamp}
			next.At = next.At.UTC()
			if i := slices.Index(written, next); i >= 0 {
				written = slices.Delete(written, i, i+1)
			} else if stamp.Iteration == iteration {
				row, err := json.Marshal(next)
				if err != nil {
					return err
				}
				added = append(append(added, row...), '\n')
			}
		}
		if len(added) > 0 && len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			added = append([]byte("\n"), added...)
		}
		_, err = file.Write(added)
		return err
	})
}
