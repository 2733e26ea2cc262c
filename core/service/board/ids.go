package board

import (
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
)

// OneTask returns the id that an argument means, of those that it can mean. With none, it stays as it was typed.
func OneTask(argument, typed string, meant []string) (string, error) {
	switch len(meant) {
	case 0:
		return typed, nil
	case 1:
		return meant[0], nil
	}
	return "", fault.At(fault.Invalid, argument, "%q can mean %s: give the whole id", typed, ladder.List(meant, 10))
}
