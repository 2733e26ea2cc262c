package process_test

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"handoffwatch/core/machine/process"
)

func TestAProcessIsGoneOnlyWhenThatIsKnown(t *testing.T) {
	self := process.Find(os.Getpid())
	earlier, elsewhere := self, self
	earlier.Started = "before this one had its id"
	elsewhere.Started, elsewhere.Space = earlier.Started, "another container"
	for known, gone := range map[process.Process]bool{self: false, earlier: true, elsewhere: false, {}: false, process.Find(-1): false} {
		if known.Gone() != gone {
			t.Errorf("%+v is gone: %t", known, !gone)
		}
	}
}

func TestAZombieIsGone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no sleep command")
	}
	child := exec.CommandContext(t.Context(), "sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Wait() }() // It was killed. Until here, it is a zombie.
	known := process.Find(child.Process.Pid)
	if known.Gone() {
		t.Error("it is gone while it lives")
	}
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !known.Gone(); runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatal("it is never gone")
		}
	}
}
