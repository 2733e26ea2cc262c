package hook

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

	"handoffwatch/core/machine/project"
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
func (b *Inbox) locked(ctx context.Context, work func() error) error {
	path, err := b.memoryPath(), errors.New("there is no home folder")
	if b.Data != "" {
		var unlock func()
		if unlock, err = project.Lock(ctx, path); err == nil {
			defer unlock()
		}
	}
	if ctx.Err() != nil {
		return errors.New("another hook of this agent is still waiting for the service")
	}
	if err != nil {
		// A sandbox with a read-only home can still check in, though at every event.
		b.Warn("the hook cannot keep its state: %v", err)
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
func (b *Inbox) memoryPath() string {
	parts := []string{b.URL, b.Table, strings.ToLower(b.Board), strings.ToLower(cmp.Or(b.Agent, b.Harness.Name))}
	if b.remote() {
		parts = append(parts, b.Key)
	}
	return filepath.Join(b.Data, "hooks", fmt.Sprintf("%.16x.json", sha256.Sum256(fmt.Appendf(nil, "%q", parts))))
}

func (b *Inbox) save() {
	encoded, err := json.Marshal(b.memory, jsontext.AllowInvalidUTF8(true))
	if b.memory.path == "" || bytes.Equal(encoded, b.memory.saved) {
		return
	}
	if err == nil {
		err = os.WriteFile(b.memory.path, encoded, 0o600)
	}
	if err != nil {
		b.Warn("the hook cannot keep its state: %v", err)
	}
	b.memory.saved = encoded
}
