package recheck

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"handoffwatch/core/gate/testresults"
	"handoffwatch/core/gate/verify"
)

// maxReportBytes bounds a JUnit file, which is read whole.
const maxReportBytes = 256 << 20

func (s Suite) eachResultFile(root *os.Root, visit func(name string) error) error {
	if s.Format != formatJUnit {
		return nil
	}
	names, err := fs.Glob(root.FS(), path.Clean(s.Results))
	for _, name := range names {
		err = errors.Join(err, visit(name))
	}
	return err
}

// read adds the suite's own cases. Their names lose the checkout's path, which differs from one verify to the next.
func (b sandbox) read(cases verify.Cases, root *os.Root) error {
	keep := func(found verify.Cases, err error) error {
		for name, outcome := range found {
			testresults.Add(cases, strings.ReplaceAll(name, b.tree+string(filepath.Separator), ""), outcome)
		}
		return err
	}
	switch b.suite.Format {
	case formatGoTest:
		return keep(testresults.GoTest(fromStart(b.stdout)))
	case formatCargo:
		return keep(testresults.Cargo(fromStart(b.stdout)))
	case formatNode:
		report, err := os.ReadFile(filepath.Join(b.dir, nodeReport))
		if err != nil {
			return errors.New("it did not run `node --test`")
		}
		return keep(testresults.JUnit(report))
	}
	return b.suite.eachResultFile(root, func(name string) error {
		// A link could lead to a committed file, and a pipe could block for ever.
		info, err := root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxReportBytes {
			return fmt.Errorf("%q is not a plain file of at most %d MiB", name, maxReportBytes>>20)
		}
		file, err := root.ReadFile(name)
		if err == nil {
			err = keep(testresults.JUnit(file))
		}
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		return nil
	})
}
