package harness

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var hookCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + shellWord + `) (?:hook|verify --hook)(?: ` + shellWord + `)*$`)
})

// programOf returns the program of a command that has the form of one of our hooks, or "".
func programOf(command string) string {
	parts := hookCommand().FindStringSubmatch(command)
	if parts == nil {
		return ""
	}
	return parts[1]
}

// ours returns the test of whether one of a file's hooks runs our program, wherever that was at the time.
// Other tools have a "hook" command too. So a program of another name is ours only if it has the hooks of a whole install.
func (h *Harness) ours(installed map[string][]handler) func(handler) bool {
	whole := func(program string) bool {
		return !slices.ContainsFunc(h.events, func(event eventKind) bool {
			return !event.recent && !slices.ContainsFunc(installed[event.name], func(hook handler) bool {
				return hook.Timeout == h.timeout && strings.HasPrefix(hook.Command+" ", program+" hook --harness "+h.Name+" ")
			})
		})
	}
	return func(hook handler) bool {
		program := programOf(hook.Command)
		name := strings.ToLower(strings.Trim(program[strings.LastIndexAny(program, `/\`)+1:], `'"`))
		return name == "handoffwatch" || name == "handoffwatch.exe" || program != "" && whole(program)
	}
}
