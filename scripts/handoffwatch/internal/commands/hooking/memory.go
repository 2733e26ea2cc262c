package hooking

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
)

// memory is what one run of a hook leaves for the next, in a small file. Losing it costs one extra check-in.
type memory struct {
	// State is the last state that was reported, and Next when it is to be reported again.
	State string    `json:"state"`
	Next  time.Time `json:"next,omitzero"`
	// Failure is why the last call failed, if it did.
	Failure string `json:"failure,omitzero"`
	// Handed lists the messages that the agent has got and the service does not yet know of.
	Handed []string `json:"handed,omitzero"`
	// Waiter identifies the one background hook that may wake the agent.
	Waiter string `json:"waiter,omitzero"`
	// Unbound says that the deployment has asked for the agent's name, since the key is bound to none.
	Unbound bool `json:"unbound,omitzero"`

	path  string
	saved []byte
}

// locked runs work on the agent's memory. The lock keeps the hooks of parallel tool calls from handing over one message twice.
func (b *inbox) locked(ctx context.Context, work func() error) error {
	path, err := b.memoryPath()
	if err == nil {
		lock := flock.New(path + ".lock")
		defer func() { _ = lock.Close() }() // The end of the process releases it too.
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	if ctx.Err() != nil {
		return errors.New("another hook of this agent is still waiting for the service")
	}
	if err != nil {
		// A sandbox with a read-only home can still check in, though at every event.
		b.session.Warn("the hook cannot keep its state: %v", err)
		return work()
	}
	saved, _ := os.ReadFile(path) // A missing or damaged file is an empty memory.
	b.memory = memory{}
	if json.Unmarshal(saved, &b.memory) != nil {
		b.memory = memory{}
	}
	b.memory.path, b.memory.saved = path, saved
	defer b.save()
	return work()
}

// memoryPath names the file by a digest of all that tells one inbox from another.
func (b *inbox) memoryPath() (string, error) {
	s := b.session
	folder, err := s.DataFolder()
	if err != nil {
		return "", err
	}
	folder = filepath.Join(folder, "hooks")
	parts := []string{s.URL(), s.Table(), strings.ToLower(b.board), strings.ToLower(cmp.Or(b.agent, b.harness))}
	if s.Remote() {
		parts = append(parts, s.Key())
	}
	name := fmt.Sprintf("%.16x.json", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
	return filepath.Join(folder, name), os.MkdirAll(folder, 0o700)
}

func (b *inbox) save() {
	encoded, err := json.Marshal(b.memory, jsontext.AllowInvalidUTF8(true))
	if b.memory.path == "" || bytes.Equal(encoded, b.memory.saved) {
		return
	}
	if err == nil {
		err = os.WriteFile(b.memory.path, encoded, 0o600)
	}
	if err != nil {
		b.session.Warn("the hook cannot keep its state: %v", err)
	}
	b.memory.saved = encoded
}
