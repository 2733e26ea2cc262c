package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/browser"
)

const (
	quietProjects = 20
	// quietSpell holds two passes of each project.
	quietSpell  = 2 * time.Minute
	pageChanges = 10
	// shownProjects get the changes. The page folds away all but its first few boards.
	shownProjects = 4
)

// laptop is a home folder whose background watcher has some projects.
type laptop struct {
	projects []*checkout
	data     string
	PID      int    `json:"pid"`
	URL      string `json:"url"`
}

// benchBackground measures the watcher of start while nothing happens, and then how soon a change is in a browser.
func benchBackground(ctx context.Context, r *rig, out *report) error {
	l, err := r.newLaptop(ctx)
	if err != nil {
		return err
	}
	before, err := cpuSeconds(l.PID)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := sleep(ctx, quietSpell); err != nil {
		return err
	}
	after, cpuErr := cpuSeconds(l.PID)
	peak, peakErr := peakMegabytes(l.PID)
	if err := errors.Join(cpuErr, peakErr); err != nil {
		return err
	}
	spent := fmt.Sprintf("%.2f s in %.0f s", after-before, time.Since(began).Seconds())
	share := 100 * (after - before) / time.Since(began).Seconds()
	out.add(
		row{"The background watcher of 20 quiet projects: share of a core", spent, "", share, target{atMost, 1, "%.2f%%"}},
		row{"Its peak memory", fmt.Sprintf("%.0f MiB", peak), "", peak, target{atMost, 60, "%.0f MiB"}},
	)
	return l.timePage(ctx, out)
}

// newLaptop returns once each project has had a pass.
func (r *rig) newLaptop(ctx context.Context) (*laptop, error) {
	binary, err := r.build(ctx, "./scripts/handoffwatch")
	if err != nil {
		return nil, err
	}
	home, err := r.newDir()
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(home, ".claude"), 0o700); err != nil {
		return nil, err
	}
	// They are outside our own checkout, whose project they would otherwise belong to.
	top, err := os.MkdirTemp("", "bench-projects-")
	if err != nil {
		return nil, err
	}
	own := &checkout{binary: binary, folder: top, home: home}
	r.atEnd(func() {
		_, _ = own.run(context.WithoutCancel(ctx), nil, "stop") // If it fails, the watcher ends with its data folder.
		_ = os.RemoveAll(top)
	})
	l := &laptop{data: filepath.Join(home, ".local", "state", "handoffwatch")}
	started, err := own.run(ctx, nil, "start", "--addr", "127.0.0.1:0", "--json")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(started, l); err != nil {
		return nil, err
	}
	for number := range quietProjects {
		c := &checkout{binary: binary, folder: filepath.Join(top, fmt.Sprintf("shop-%02d", number)), home: home}
		l.projects = append(l.projects, c)
		if err := errors.Join(c.fill(ctx, number), l.send(ctx, c, object{"hook_event_name": "SessionStart"})); err != nil {
			return nil, err
		}
	}
	for {
		status, err := own.run(ctx, nil, "status", "--json")
		if err != nil || bytes.Count(status, []byte(`"last_pass"`)) == quietProjects {
			return l, errors.Join(err, contains(status, `"problems":[]`))
		}
		time.Sleep(time.Second)
	}
}

// fill makes a repository with the usual board, and gives its session a list of ten finished tasks.
func (c *checkout) fill(ctx context.Context, number int) error {
	list := filepath.Join(c.home, ".claude", "tasks", filepath.Base(c.folder))
	err := errors.Join(os.MkdirAll(list, 0o700), env.Run(ctx, "", "git", "init", "-q", c.folder))
	for id := range 10 {
		task := object{"id": strconv.Itoa(id), "subject": fmt.Sprintf("Step %d of %d", id, number), "status": "completed"}
		err = errors.Join(err, os.WriteFile(filepath.Join(list, strconv.Itoa(id)+".json"), encode(task), 0o600))
	}
	return errors.Join(err, c.list())
}

// list writes the usual board, and more.
func (c *checkout) list(more ...listed) error {
	tasks := append(team(200, stalledEvery, time.Now(), time.Now()), more...)
	return os.WriteFile(filepath.Join(c.folder, "tasks.json"), encode(tasks), 0o600)
}

// send gives an event of a project's session to the hook that start has installed.
func (l *laptop) send(ctx context.Context, c *checkout, event object) error {
	event["session_id"], event["cwd"] = filepath.Base(c.folder), c.folder
	_, err := c.run(ctx, encode(event), "hook", "--user", l.data, "--data", l.data)
	return err
}

// timePage makes changes at random moments, and times each until its text is on the open page.
func (l *laptop) timePage(ctx context.Context, out *report) error {
	tab, closeBrowser, err := browser.Launch(ctx)
	if err != nil {
		return err
	}
	defer closeBrowser()
	see := func(text string) error {
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			shown, err := chromedp.Run(tab, chromedp.Evaluate[bool](`document.body.textContent.includes(`+strconv.Quote(text)+`)`))
			if shown || err != nil {
				return err
			}
		}
		return fmt.Errorf("the page never showed %q", text)
	}
	if err := errors.Join(chromedp.Do(tab, chromedp.Navigate(l.URL)), see("shop-00")); err != nil {
		return err
	}
	count := 0
	timed := func(change func(c *checkout, text string) error) measurement {
		return func() (float64, error) {
			time.Sleep(rand.N(2 * time.Second)) //nolint:gosec // It only spreads the changes over the watcher's and the page's ticks.
			c, text := l.projects[count%shownProjects], fmt.Sprintf("change-%02d", count)
			count++
			began := time.Now()
			err := errors.Join(change(c, text), see(text))
			return time.Since(began).Seconds(), err
		}
	}
	samples, err := inTurn(0, pageChanges,
		timed(func(c *checkout, text string) error {
			return c.list(listed{ID: text, Title: text, Status: "in_progress", UpdatedAt: time.Now().Add(-3 * time.Hour)})
		}),
		timed(func(c *checkout, text string) error {
			// A new turn ends the session's former prompt.
			return errors.Join(l.send(ctx, c, object{"hook_event_name": "UserPromptSubmit"}),
				l.send(ctx, c, object{"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": object{"command": text}}))
		}))
	if err != nil {
		return err
	}
	for i, what := range []string{"From a tracker's change to the page: slowest", "From a permission prompt to the page: slowest"} {
		slowest := samples[i].quantile(1)
		out.add(row{what, fmt.Sprintf("median %.1f s", samples[i].median()), "", slowest, target{atMost, 5, "%.1f s"}})
	}
	return nil
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// cpuSeconds is what a process has used, with the children that it has waited for.
func cpuSeconds(pid int) (seconds float64, err error) {
	const firstTime, ticksASecond = 11, 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, field := range fields[firstTime : firstTime+4] {
		ticks, failure := strconv.ParseFloat(field, 64)
		seconds, err = seconds+ticks/ticksASecond, errors.Join(err, failure)
	}
	return seconds, err
}
