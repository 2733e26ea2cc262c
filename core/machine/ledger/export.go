package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"handoffwatch/core/gate/contract"
)

// Export writes those of a contract's files that a folder lacks, in order. If one fails, it removes those that it wrote.
func Export(folder string, files []contract.File) error {
	var missing []contract.File
	for _, file := range files {
		path := filepath.Join(folder, file.Name)
		present, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, file)
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		case string(present) != file.Text:
			return fmt.Errorf("%s exists with other content, and nothing was written: export to another folder, or remove it", path)
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder: %w", err)
	}
	for i, file := range missing {
		if err := CreateFile(filepath.Join(folder, file.Name), file.Text); err != nil {
			for _, written := range missing[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(folder, written.Name)))
			}
			return fmt.Errorf("nothing was exported: %w", err)
		}
	}
	return nil
}

// CreateFile writes a new file durably, so that the marker cannot reach the disk before the files that it lists.
// It follows no link, and leaves nothing if it fails.
func CreateFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
