package ladder

import (
	"maps"
	"slices"

	"handoffwatch/core/task"
)

// Meant lists, sorted, the tasks that a typed id can mean: see task.Means. Those that were under way in the last list
// come before any that are only remembered, and the id itself before any longer one.
func (m Memory) Meant(typed string) []string {
	var current []string
	for _, holding := range m.Roster {
		current = append(current, holding.IDs...)
	}
	for id, record := range m.Tasks {
		if record.Trouble.State != "" && !record.Trouble.Left {
			current = append(current, id)
		}
	}
	if ids := Meant(typed, current); len(ids) > 0 {
		return ids
	}
	return Meant(typed, slices.Collect(maps.Keys(m.Tasks)))
}

// Meant lists, sorted, those of some ids that a typed one can mean. An id that is among them means only itself.
func Meant(typed string, ids []string) (meant []string) {
	for _, id := range ids {
		if id == typed {
			return []string{id}
		}
		if task.Means(typed, id) {
			meant = append(meant, id)
		}
	}
	slices.Sort(meant)
	return slices.Compact(meant)
}
