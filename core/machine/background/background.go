// Package background keeps one watcher running for the whole machine, with no service manager.
//
// What start saves in the data folder is the whole order: while it is there, a hook starts the watcher again, and once it is
// gone or replaced, the watcher ends. So nothing but that file says what the watcher runs, and no signal is needed to end it.
package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/machine/script"
)

// Command is the hidden subcommand that the background process runs.
const Command = "background"

// Order is what start was told. It holds secrets.
type Order struct {
	// ID tells it from an earlier order.
	ID      string `json:"id"`
	Program string `json:"program"`
	// Words are start's own. They are not passed as arguments, which other users can read.
	Words     []string `json:"words"`
	Variables []string `json:"variables"`
	// Folder is where start was typed, and so where its --on-step runs.
	Folder string `json:"folder"`
	Table  string `json:"table,omitzero"`
	// Asked is the value of --addr, and Address the one that it came to.
	Asked   string `json:"asked,omitzero"`
	Address string `json:"address"`
	Key     string `json:"key"`
}

// Home is the data folder of a background watcher, as an absolute path.
type Home string

func (h Home) path(name string) string { return filepath.Join(string(h), "watchers", name) }

// Post is held for as long as the watcher runs.
func (h Home) Post() project.Post { return project.BackgroundPost(string(h)) }

const (
	orderFile = "start.json"
	// failedFile is there after the watcher has ended with an error.
	failedFile = "failed"
)

// Lock keeps two runs of start or stop apart.
func (h Home) Lock(ctx context.Context) (unlock func(), err error) {
	return project.Lock(ctx, h.path(orderFile))
}

// Started reports whether there is an order.
func (h Home) Started() bool {
	_, err := os.Stat(h.path(orderFile))
	return err == nil
}

// Order returns nil if there is none.
func (h Home) Order() (order *Order, err error) {
	err = h.load(orderFile, &order)
	return order, err
}

// Give replaces the order, or with nil withdraws it, and returns once the watcher of the former one has ended.
func (h Home) Give(ctx context.Context, order *Order) error {
	former := h.Post().Holder().Process
	if !h.Post().Held() {
		former.ID = 0
	}
	err := errors.Join(h.remove(orderFile), h.remove(failedFile))
	if err != nil {
		return err
	}
	// A pass that has begun is finished, and so are the calls under way.
	const patience = 40 * time.Second
	if !await(ctx, patience, func() bool { return !h.Post().Held() }) {
		if err := h.Post().Holder().Process.Kill(); err != nil || !await(ctx, time.Second, func() bool { return !h.Post().Held() }) {
			return errors.Join(errors.New("the watcher does not end"), err)
		}
	}
	await(ctx, time.Second, func() bool { return former.ID == 0 || former.Gone() })
	if order == nil {
		return nil
	}
	return h.save(orderFile, order)
}

// await reports whether something came true in time.
func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	for end := time.Now().Add(limit); !done(); time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(end) {
			return false
		}
	}
	return true
}

// Launch starts the watcher, with nothing of this process: not its variables, its folder, its terminal or its pipes.
// ended is closed if the watcher ends before this process does.
func (h Home) Launch(order *Order) (ended <-chan struct{}, err error) {
	log, err := os.OpenFile(h.Log(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("starting the watcher: %w", err)
	}
	defer func() { _ = log.Close() }() // The watcher has its own copy.
	//nolint:gosec,noctx // The program is the one that start was, and it outlives every context.
	command := exec.Command(order.Program, Command, order.ID, "--data", string(h))
	command.Dir, command.Env = string(h), append([]string{}, order.Variables...) // Given nil, it would get ours.
	command.Stdout, command.Stderr = log, log
	script.Detach(command)
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting the watcher: %w", err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = command.Wait() // Its log has the cause.
	}()
	return done, nil
}

// Start is Launch, and returns once the watcher serves its page.
func (h Home) Start(ctx context.Context, order *Order) (holder project.Holder, err error) {
	ended, err := h.Launch(order)
	if err != nil {
		return holder, err
	}
	ready := func() bool {
		holder = h.Post().Holder()
		return holder.Link != "" && h.Post().Held() && !holder.Process.Gone()
	}
	await(ctx, time.Minute, func() bool {
		select {
		case <-ended:
			return ready() || !h.Post().Held() // A hook's watcher may have come first.
		default:
			return ready()
		}
	})
	if !ready() {
		return holder, fmt.Errorf("the watcher did not start. The end of %s: %s", h.Log(), h.LastWords())
	}
	return holder, nil
}

// Revive starts the watcher again if it has gone, and does not wait for it.
func (h Home) Revive() error {
	// One that cannot run must not cost a process at each of an agent's tool calls.
	const pause = 30 * time.Second
	if h.Post().Held() || time.Since(h.Failed()).Abs() < pause {
		return nil
	}
	order, err := h.Order()
	if order == nil || err != nil {
		return err
	}
	_, err = h.Launch(order)
	return err
}

// SetFailed notes whether the watcher's run has ended with an error.
func (h Home) SetFailed(failed bool) error {
	if !failed {
		return h.remove(failedFile)
	}
	return h.save(failedFile, "")
}

// Failed is when the watcher ended with an error, unless it has run since.
func (h Home) Failed() time.Time {
	info, err := os.Stat(h.path(failedFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Log is the file that has what the watcher prints.
func (h Home) Log() string { return filepath.Join(string(h), "watcher.log") }

// LastWords is the last line of the log.
func (h Home) LastWords() string {
	content, _ := os.ReadFile(h.Log()) // With no log, it has said nothing.
	all := strings.TrimSpace(string(content))
	return all[strings.LastIndexByte(all, '\n')+1:]
}

// TrimLog keeps the log and its one older part under a MiB each. The file stays in its place, since a crash is written to it too.
func (h Home) TrimLog() error {
	if info, err := os.Stat(h.Log()); err != nil || info.Size() < 1<<20 {
		return nil //nolint:nilerr // What is not there needs no trimming.
	}
	content, err := os.ReadFile(h.Log())
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(h.Log()+".old", content, 0o600), os.Truncate(h.Log(), 0))
}

// load leaves the value as it is if there is no such file.
func (h Home) load(name string, value any) error {
	content, err := os.ReadFile(h.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if json.Unmarshal(content, value, jsontext.AllowInvalidUTF8(true)) != nil {
		return fmt.Errorf("%s is damaged", h.path(name)) // The decoder's own words could quote a secret.
	}
	return nil
}

func (h Home) save(name string, value any) error {
	content, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err == nil {
		err = project.ReplacePrivateFile(h.path(name), content)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", h.path(name), err)
	}
	return nil
}

func (h Home) remove(name string) error {
	if err := os.Remove(h.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
