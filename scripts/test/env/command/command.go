// Package command runs the built handoffwatch command for tests, as a process of its own on a real store.
package command

import (
	"bytes"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env"
)

// Setup is the store and the clock that the command runs with. It sees none of the user's variables.
type Setup struct {
	Flags, Env []string
	Now        time.Time
}

// OnSQLite keeps state in a folder.
func OnSQLite(dir string) Setup { return Setup{Flags: []string{"--data", dir}, Now: env.Start} }

// OnDynamoDB keeps state in a table of the DynamoDB Local at a URL.
func OnDynamoDB(url, table string) Setup {
	return Setup{Flags: []string{"--table", table}, Env: env.AWSEnvironment(url), Now: env.Start}
}

// AsClient calls a server with a key. The server keeps the clock.
func AsClient(url, key string) Setup {
	return Setup{Flags: []string{"--url", url}, Env: []string{"HANDOFFWATCH_KEY=" + key}}
}

// Command returns a command that has not been started. It is killed when the test ends.
func (s Setup) Command(t testing.TB, words ...string) *exec.Cmd {
	t.Helper()
	words = slices.Concat(words, s.Flags, []string{"--json", "--allow-local-urls"})
	if !s.Now.IsZero() {
		words = append(words, "--now", s.Now.Format(time.RFC3339))
	}
	process := exec.CommandContext(t.Context(), env.Binary(t), words...)
	process.Env = append([]string{"HOME=" + t.TempDir()}, s.Env...)
	return process
}

// Run runs a command that must succeed, and returns what it printed.
func (s Setup) Run(t testing.TB, words ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	process := s.Command(t, words...)
	process.Stderr = &complaints
	output, err := process.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", words, err, output, &complaints)
	}
	return output
}

// NewKey makes an account on a plan.
func (s Setup) NewKey(t testing.TB, plan tool.Plan) accounts.NewKey {
	t.Helper()
	return Decode[accounts.NewKey](t, s.Run(t, "keys", "create", "--plan", string(plan)))
}

// Decode reads JSON that must fit a type.
func Decode[T any](t testing.TB, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}
