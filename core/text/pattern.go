package text

import (
	"regexp"
	"sync"
)

// Pattern compiles a regular expression on first use. Most runs use few, and every hook and cold start would pay for all.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
