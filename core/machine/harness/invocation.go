package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoffwatch/core/machine/process"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/text"
)

// maxFlagBytes bounds what a session's record keeps of a command line, which may hold a whole system prompt.
const maxFlagBytes = 64 << 10

// Invocation is how a session's process was started. Many of a session's rights come from there, and no event has them.
type Invocation struct {
	// Folder is where it began. An agent may move on, but that gives it no rights.
	Folder string `json:"folder"`
	// Flags are those that it needs again.
	Flags []string `json:"flags,omitzero"`
	// Confined says that it runs in a sandbox that was put around the whole harness.
	Confined bool `json:"confined,omitzero"`
	// Doubt says why its rights cannot be told, if so. It may leave the machine.
	Doubt string `json:"doubt,omitzero"`
}

// Job is what a headless session was started to do.
type Job struct {
	// Digest is the same for the same command line and prompt in the same folder.
	Digest string `json:"digest"`
	// Shell is the one that ran it, if any did. That may be a loop, which is about to run it again.
	Shell process.Process `json:"shell,omitzero"`
}

// flagTable lists a harness's flags, with spaces between them. After a name, "=" stands for one value,
// "?" for one that may be left out, and "*" for all up to the next flag.
// A flag that is in neither list may have narrowed the session's rights, so that session is not resumed.
type flagTable struct {
	// kept are given to a resumed session too. The dropped ones take no right away.
	kept, dropped string
	// headless are the flags and commands that mean that no person sits at the session.
	headless []string
}

// find returns how many values a flag takes, in the table's signs.
func (t flagTable) find(name string) (values string, kept, known bool) {
	for i, list := range []string{t.kept, t.dropped} {
		for entry := range strings.FieldsSeq(list) {
			if values, found := strings.CutPrefix(entry, name); found && strings.Trim(values, "=?*") == "" {
				return values, i == 0, true
			}
		}
	}
	return "", false, false
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && word != "-" }

var plainFlag = text.Pattern(`^--?[A-Za-z][A-Za-z-]{0,50}$`)

// read sorts a command line into the flags to keep, and says whether it is that of a headless session.
func (t flagTable) read(words []string) (found Invocation, headless bool) {
	for len(words) > 0 && words[0] != "--" {
		name, _, joined := strings.Cut(words[0], "=")
		headless = headless || slices.Contains(t.headless, name)
		values, kept, known := t.find(name)
		length := 1
		switch {
		case !isFlag(name):
			kept = false
		case !known && plainFlag().MatchString(name):
			found.Doubt = "it was started with " + name + ", which a resumed session would not have"
		case !known:
			found.Doubt = "its command line is not understood"
		case !joined:
			length += countValues(values, words[1:])
		}
		if kept {
			found.Flags = append(found.Flags, words[:length]...)
		}
		words = words[length:]
	}
	if len(strings.Join(found.Flags, " ")) > maxFlagBytes {
		found = Invocation{Doubt: "its command line is too long to keep"}
	}
	return found, headless
}

// countValues counts the words after a flag that are its values.
func countValues(values string, rest []string) int {
	untilFlag := slices.IndexFunc(append(slices.Clip(rest), "--"), isFlag)
	switch values {
	case "=":
		return min(1, len(rest))
	case "?":
		return min(1, untilFlag)
	case "*":
		return untilFlag
	default:
		return 0
	}
}

// ownWords takes the program off a command line. An interpreter, such as node, has flags of its own before the script.
func (h *Harness) ownWords(line []string) []string {
	words := line[1:]
	if strings.Contains(strings.ToLower(filepath.Base(line[0])), h.Name) {
		return words
	}
	// The program may also be the harness under another name, whose flags must not be passed over.
	script := slices.IndexFunc(words, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		_, _, known := h.flags.find(name)
		return !isFlag(word) || known && strings.HasPrefix(name, "--")
	})
	if script < 0 || isFlag(words[script]) {
		return words
	}
	return words[script+1:]
}

// readInvocation adds to an event how its process was started.
func (h *Harness) readInvocation(event *Event, prompt string, getenv func(string) string) {
	found, headless := Invocation{Doubt: "its command line could not be read"}, false
	line := event.Process.Words()
	if len(line) > 0 {
		found, headless = h.flags.read(h.ownWords(line))
	}
	if folder := cmp.Or(getenv(h.ProjectVariable), event.Folder); filepath.IsAbs(folder) {
		found.Folder = project.Real(folder)
	}
	found.Confined = process.Confined()
	found.Doubt = cmp.Or(event.doubt, found.Doubt)
	event.Invocation = &found
	event.Headless = event.Headless || headless
	if event.Kind == Prompted && event.Headless && prompt != "" {
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", line, prompt, found.Folder))
		event.Job = Job{Digest: fmt.Sprintf("%.8x", digest), Shell: event.Process.Shell()}
	}
}
