package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"
)

// openItems is how many of a checklist's items are left to do, whatever its length. A board takes 2,000 unfinished tasks.
const openItems = 100

// benchChecklist times whole runs of watch on a checklist, and on one of ten times its length.
func benchChecklist(ctx context.Context, r *rig, out *report) error {
	binary, err := r.build(ctx, "./scripts/handoffwatch")
	if err != nil {
		return err
	}
	dir, err := r.newDir()
	if err != nil {
		return err
	}
	var turns []measurement
	for _, items := range []int{10_000, 100_000} {
		file := filepath.Join(dir, fmt.Sprintf("%d.md", items))
		if err := os.WriteFile(file, checklistOf(items), 0o600); err != nil {
			return err
		}
		turns = append(turns, func() (float64, error) {
			var output bytes.Buffer
			command := exec.CommandContext(ctx, binary, "watch", file, "--json", "--dry-run", "--board", "plan")
			command.Dir, command.Env, command.Stdout = dir, []string{"HOME=" + dir}, &output
			took, err := timeCommand(command)
			if err != nil {
				return 0, err
			}
			return took, checkDone(output.Bytes(), items-openItems)
		})
	}
	samples, err := inTurn(1, 9, turns...)
	if err != nil {
		return err
	}
	short, long := samples[0].median(), samples[1].median()
	out.add(row{"A checklist of 100,000 items", showTime(long), "10,000 items: " + showTime(short), long / short, target{atMost, 12, times}})
	return nil
}

// checklistOf writes a plan as Kiro does: each task has four steps and a note. The last step has no number.
func checklistOf(items int) []byte {
	var plan []byte
	for i := range items {
		mark, number, step := "x", 1+i/5, i%5
		if i >= items-openItems {
			mark = " "
		}
		switch step {
		case 0:
			plan = fmt.Appendf(plan, "\n- [%s] %d. Add the **totals** of part %[2]d\n  - _Requirements: 1.2, 3.4_\n", mark, number)
		case 4:
			plan = fmt.Appendf(plan, "  - [%s] Write the tests of part %d\n", mark, number)
		default:
			plan = fmt.Appendf(plan, "  - [%s] %d.%d Round each line in `cart.go` @ada\n", mark, number, step)
		}
	}
	return plan
}

func checkDone(output []byte, want int) error {
	var result struct {
		Counts struct {
			Done int `json:"done"`
		} `json:"counts"`
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return err
	}
	if result.Counts.Done != want {
		return fmt.Errorf("watch found %d items done, and not %d", result.Counts.Done, want)
	}
	return nil
}
