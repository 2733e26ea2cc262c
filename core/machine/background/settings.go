package background

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
)

const settingsFile = "settings.json"

// Settings is a harness's settings file, as start found it and as it left it.
type Settings struct {
	Harness string `json:"harness"`
	File    string `json:"file"`
	Before  []byte `json:"before"`
	After   []byte `json:"after"`
	// MadeFile and MadeFolder say that start made them.
	MadeFile   bool `json:"made_file,omitzero"`
	MadeFolder bool `json:"made_folder,omitzero"`

	// found is what this run read, and is nil for no file.
	found []byte
}

// Changed reports whether this run has anything to write.
func (s *Settings) Changed() bool { return !bytes.Equal(s.found, s.After) }

// Settings lists the files that have the hooks of start.
func (h Home) Settings() (all []Settings, err error) {
	if err := h.load(settingsFile, &all); err != nil {
		return nil, fmt.Errorf("%w. It has the settings as start found them: remove it to go on without those", err)
	}
	return all, nil
}

// is reports whether a path is this data folder, under any of its names.
func (h Home) is(path string) bool {
	return path != "" && project.Real(path) == project.Real(string(h))
}

// Elsewhere is an error if the user's hooks serve a watcher that was started with another data folder.
// Two watchers would each take every step, since neither has the other's ladders.
func (h Home) Elsewhere(getenv func(string) string) error {
	for _, found := range harness.Found(getenv) {
		content, _ := harness.ReadSettings(found.UserFile(getenv)) // The harness runs no hook of such a file.
		if other := found.StartedFor(content); other != "" && !h.is(other) && Home(other).Started() {
			return fmt.Errorf("a watcher was started with another data folder. Give status, stop or start --data %s", harness.Quote(other))
		}
	}
	return nil
}

// Plan works out the settings of each harness that is found. It writes nothing, so one file that is refused leaves all as they are.
func (h Home) Plan(install harness.Install, getenv func(string) string) (plan []Settings, err error) {
	earlier, err := h.Settings()
	if err != nil {
		return nil, err
	}
	if err := h.Elsewhere(getenv); err != nil {
		return nil, err
	}
	for _, found := range harness.Found(getenv) {
		s, err := planOne(found, found.UserFile(getenv), install, earlier)
		if err != nil {
			return nil, fmt.Errorf("%w. It was left as it is, and nothing else was changed", err)
		}
		plan = append(plan, s)
	}
	return plan, nil
}

func planOne(of *harness.Harness, file string, install harness.Install, earlier []Settings) (s Settings, err error) {
	s = Settings{Harness: of.Name, File: file}
	if s.found, err = harness.ReadSettings(file); err != nil {
		return s, err
	}
	if s.After, err = of.Edit(s.found, install); err != nil {
		return s, fmt.Errorf("%s %w", file, err)
	}
	_, noFolder := os.Stat(filepath.Dir(file))
	s.Before, s.MadeFile, s.MadeFolder = s.found, s.found == nil, noFolder != nil
	if i := slices.IndexFunc(earlier, func(e Settings) bool { return e.File == file }); i >= 0 && s.found != nil {
		s.MadeFile, s.MadeFolder = earlier[i].MadeFile, earlier[i].MadeFolder
		s.Before, err = earlier[i].without(of, s.found)
		s.MadeFile = s.Before == nil
	} else if of.StartedFor(s.found) != "" {
		s.Before, err = of.Edit(s.found, harness.Install{})
	}
	return s, err
}

// without returns what a file is to hold once the hooks are out, or nil if it is to go.
func (s *Settings) without(of *harness.Harness, content []byte) (rest []byte, err error) {
	if bytes.Equal(content, s.After) {
		rest = append([]byte{}, s.Before...)
	} else if rest, err = of.Edit(content, harness.Install{}); err != nil {
		return nil, fmt.Errorf("%s %w", s.File, err)
	}
	if s.MadeFile && len(bytes.Trim(rest, "{} \t\r\n")) == 0 {
		return nil, nil
	}
	return rest, nil
}

// put writes a file, or with nil removes it.
func (s *Settings) put(content []byte) error {
	if content != nil {
		if err := project.ReplaceFile(s.File, content); err != nil {
			return fmt.Errorf("writing %s: %w", s.File, err)
		}
		return nil
	}
	err := os.Remove(s.File)
	if s.MadeFolder {
		_ = os.Remove(filepath.Dir(s.File)) // It stays if the harness has put anything there.
	}
	return err
}

// Install writes a plan, wholly or not at all. undo puts back what this run found.
func (h Home) Install(plan []Settings) (undo func() error, err error) {
	earlier, err := h.Settings()
	if err != nil {
		return nil, err
	}
	// A file that this run did not look for, as under another CLAUDE_CONFIG_DIR, still has hooks for stop to take out.
	others := slices.DeleteFunc(slices.Clone(earlier), func(e Settings) bool {
		return slices.ContainsFunc(plan, func(s Settings) bool { return s.File == e.File })
	})
	if err := h.keep(append(others, plan...)); err != nil {
		return nil, err
	}
	var written []Settings
	undo = func() (err error) {
		for i := range written {
			err = errors.Join(err, written[i].put(written[i].found))
		}
		if err != nil {
			return err
		}
		return h.keep(earlier)
	}
	for _, s := range plan {
		if !s.Changed() {
			continue
		}
		if err := s.put(s.After); err != nil {
			return nil, errors.Join(err, undo())
		}
		written = append(written, s)
	}
	return undo, nil
}

func (h Home) keep(all []Settings) error {
	if len(all) == 0 {
		return h.remove(settingsFile)
	}
	return h.save(settingsFile, all)
}

// Uninstall takes the hooks out of each file that it can read, and returns those. The others are kept in mind for the next stop.
func (h Home) Uninstall(getenv func(string) string) (changed []string, err error) {
	all, err := h.Settings()
	if err != nil {
		return nil, err
	}
	recorded := len(all)
	// The hooks outlast a data folder that was emptied.
	for _, found := range harness.Found(getenv) {
		if file := found.UserFile(getenv); !slices.ContainsFunc(all, func(s Settings) bool { return s.File == file }) {
			all = append(all, Settings{Harness: found.Name, File: file})
		}
	}
	var refused []Settings
	for i, s := range all {
		if did, failure := h.uninstall(&s); did {
			changed = append(changed, s.File)
		} else if failure != nil && i < recorded {
			refused = append(refused, s)
			err = errors.Join(err, fmt.Errorf("%w. It was left as it is, with the hooks. Mend it, and run stop again", failure))
		}
	}
	return changed, errors.Join(err, h.keep(refused))
}

func (h Home) uninstall(s *Settings) (changed bool, err error) {
	of, err := harness.Named(s.Harness)
	if err != nil {
		return false, err
	}
	content, err := harness.ReadSettings(s.File)
	if content == nil || err != nil {
		return false, err
	}
	rest, err := s.without(of, content)
	// A later start with another data folder has made the hooks its own.
	if err != nil || !h.is(of.StartedFor(content)) {
		return false, err
	}
	err = s.put(rest)
	return err == nil, err
}
