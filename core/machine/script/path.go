package script

import (
	"path/filepath"
	"slices"
	"strings"
)

// FixedPath returns the variables with which a program's name means the same in every folder, given the entries of PATH.
// A relative one, such as node_modules/.bin, would let each repository supply the program.
func FixedPath(entries []string) []string {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !filepath.IsAbs(entry) })
	if len(entries) == 0 {
		entries = []string{"/usr/bin", "/bin"} // To a shell, an empty PATH is the current folder.
	}
	// Windows looks in the current folder first, unless it is told not to.
	return []string{"PATH=" + strings.Join(entries, string(filepath.ListSeparator)), "NoDefaultCurrentDirectoryInExePath=1"}
}
