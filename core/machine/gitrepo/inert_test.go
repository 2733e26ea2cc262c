//go:build unix

package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAWatcherRunsNoCommandOfARepositorysSettings(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, setting := range map[string]string{
		"fsmonitor": `git config core.fsmonitor 'touch ran; false'`,
		"filter":    `git config filter.A.b.clean 'touch ran; cat' && git config filter.A.b.required true`,
		"included":  `printf '[filter "A.b"]\nprocess = touch ran\n' > .git/more && git config include.path more`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			run := func(line string) ([]byte, error) {
				command := exec.Command("sh", "-c", line)
				command.Dir, command.Env = dir, Environ()
				return command.CombinedOutput()
			}
			if said, err := run(`git init -q && echo '* filter=A.b' > .gitattributes && echo [] > prd.json && git add . &&
				git -c user.name=a -c user.email=a@example.com commit -qm a && touch -t 200101010000 prd.json && ` + setting); err != nil {
				t.Fatal(err, string(said))
			}
			ran := func() bool {
				_, err := os.Stat(filepath.Join(dir, "ran"))
				return err == nil
			}
			if at := Committed(t.Context(), filepath.Join(dir, "prd.json")); at.IsZero() || ran() {
				t.Errorf("committed at %v; the command ran: %v", at, ran())
			}
			if said, _ := run("git status"); !ran() {
				t.Errorf("git itself does not run the command either: %s", said)
			}
		})
	}
}
