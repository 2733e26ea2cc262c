package ladder

import (
	"fmt"

	"handoffwatch/core/fault"
	"handoffwatch/core/text"
)

// maxWarnings is the number of warnings past which none is added about a single row.
const maxWarnings = 100

// warnings collects what the stages have to tell the caller.
type warnings []fault.Field

func (w *warnings) add(path, format string, values ...any) {
	*w = append(*w, fault.Field{Path: path, Message: text.Line(fmt.Sprintf(format, values...))})
}

// addAbout warns of a row, or of one of its fields, such as ".updatedAt".
func (w *warnings) addAbout(n *node, field, format string, values ...any) {
	w.add(fmt.Sprintf("tasks[%d]%s", n.Row, field), format, values...)
}

func (w *warnings) full() bool { return len(*w) >= maxWarnings }
