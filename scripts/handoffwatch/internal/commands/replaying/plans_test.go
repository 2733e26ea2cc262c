package replaying_test

import (
	"fmt"
	"testing"

	"handoffwatch/scripts/handoffwatch/internal/shell"
)

func (r repository) commitFile(minutes int, name, content string) {
	shell.Write(r.t, r.dir, name, content)
	r.git(minutes, "add", ".")
	r.git(minutes, "commit", "-m", "Plan")
}

func TestAChecklistsItemsMoveWithItsCommits(t *testing.T) {
	r := newRepository(t)
	r.commitFile(0, "specs/cart/tasks.md", "- [ ] Totals\n- [ ] Page\n")
	r.commitFile(10, "specs/cart/tasks.md", "- [-] Totals @ada\n- [ ] Page\n")
	r.commitFile(50, "specs/cart/tasks.md", "- [x] Page\n- [-] Totals @ada\n")
	r.commitFile(80, "specs/cart/tasks.md", "- [x] Page\n- [x] Totals @ada\n")
	r.wantSteps([]string{"70 nudge"}, "--every-minutes", "35")
}

func TestAFolderOfBacklogMDIsReplayed(t *testing.T) {
	r := newRepository(t)
	save := func(minutes, number int, status string) {
		r.commitFile(minutes, fmt.Sprintf("backlog/tasks/task-%d - A.md", number),
			fmt.Sprintf("---\nid: task-%d\nstatus: %s\nassignee: agent-%[1]d\n---\n", number, status))
	}
	save(0, 1, "In Progress")
	save(40, 2, "In Progress")
	save(80, 2, "Done")
	save(85, 1, "Done")
	for _, words := range [][]string{nil, {"backlog"}, {"backlog/tasks/"}} {
		r.wantSteps([]string{"60 nudge"}, words...)
	}
}
