package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoffwatch/scripts/test/env"
)

// exampleStep is an sh block of the worked example, and the text block that follows it, if one does.
type exampleStep struct{ commands, output string }

func exampleSteps(t *testing.T) []exampleStep {
	t.Helper()
	page, err := os.ReadFile("../../docs/gates.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "\n## A worked example\n")
	example, _, _ = strings.Cut(example, "\n## ")
	var steps []exampleStep
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(example, -1) {
		switch last := len(steps) - 1; {
		case block[1] == "sh":
			steps = append(steps, exampleStep{commands: block[2]})
		case block[1] == "text" && last >= 0 && steps[last].output == "":
			steps[last].output = block[2]
		default:
			t.Fatalf("this block would be neither run nor checked:\n%s", block[0])
		}
	}
	if len(steps) == 0 {
		t.Fatal("the page has no worked example")
	}
	return steps
}

// TestTheWorkedExampleRunsAsWritten pastes the example into one shell, which stops at any failure that the page does not show.
func TestTheWorkedExampleRunsAsWritten(t *testing.T) {
	for _, program := range []string{"sh", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			env.Missing(t, program)
		}
	}
	steps, bin, home := exampleSteps(t), t.TempDir(), t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	const divider = "==== end of step ====\n"
	var script strings.Builder
	for _, step := range steps {
		script.WriteString(step.commands + "echo " + divider)
	}
	sh := exec.CommandContext(t.Context(), "sh", "-ec", script.String())
	sh.Dir = home
	sh.Env = []string{"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home,
		"GIT_CONFIG_NOSYSTEM=1", "COLUMNS=110"}
	printed, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%v after:\n%s", err, printed)
	}
	outputs := strings.Split(string(printed), divider)
	for i, step := range steps {
		// An ellipsis stands for the rest of one word that differs from run to run.
		want := strings.ReplaceAll(regexp.QuoteMeta(step.output), "…", `\S*`)
		if !regexp.MustCompile(`\A` + want + `\z`).MatchString(outputs[i]) {
			t.Errorf("%s\nprinted:\n%s\nbut the page shows:\n%s", step.commands, outputs[i], step.output)
		}
	}
}
