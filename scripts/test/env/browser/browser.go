// Package browser drives a real Chromium for tests of the pages.
package browser

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"handoffwatch/scripts/test/env"
)

var screenshots = flag.String("screenshots", "", "write a PNG of each view into this folder")

// Chromium is one running browser. Its tabs share local storage.
type Chromium struct{ ctx context.Context }

// Start starts a browser for a test. Without Chromium it skips the test.
func Start(t *testing.T) Chromium {
	ctx, stop, err := Launch(context.Background())
	if errors.Is(err, exec.ErrNotFound) {
		env.Missing(t, "Chromium on PATH")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return Chromium{ctx}
}

// Launch starts a browser that can resolve no host but 127.0.0.1, and returns its first tab.
func Launch(ctx context.Context) (tab context.Context, stop func(), err error) {
	program, err := find()
	if err != nil {
		return nil, nil, err
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.NoDefaultBrowserCheck,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, feature := range []string{"quic", "background-networking", "component-update", "sync", "dev-shm-usage"} {
		options = append(options, chromedp.Flag("disable-"+feature, true))
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(allocator)
	stop = func() {
		closeTab()
		stopAllocator()
	}
	if err := chromedp.Do(tab); err != nil {
		stop()
		return nil, nil, fmt.Errorf("start Chromium: %w", err)
	}
	return tab, stop, nil
}

func find() (path string, err error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err = exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("find Chromium: %w", err)
}

// Tab is one open page.
type Tab struct {
	t   *testing.T
	ctx context.Context
	// faulty is set once the page has had a problem, after which nothing is worth waiting for.
	faulty *atomic.Bool
}

// Open opens an address in a new tab. The test fails on any script error or policy violation,
// and on any request that has a key in its URL or goes to another origin than the address's own and others.
func (c Chromium) Open(t *testing.T, address string, others ...string) Tab {
	origins := append([]string{originOf(address)}, others...)
	ctx, closeTab := chromedp.NewContext(c.ctx)
	var (
		mutex    sync.Mutex
		problems []string
		faulty   atomic.Bool
	)
	err := chromedp.Listen(ctx, func(event any) {
		if problem := problemOf(event, origins); problem != "" {
			mutex.Lock()
			defer mutex.Unlock()
			problems = append(problems, problem)
			faulty.Store(true)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(func() {
		cancel()
		closeTab()
		mutex.Lock()
		defer mutex.Unlock()
		for _, problem := range problems {
			t.Error(problem)
		}
	})
	tab := Tab{t, ctx, &faulty}
	tab.Do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(address))
	return tab
}

func originOf(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

func problemOf(event any, origins []string) string {
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		return "script error: " + event.ExceptionDetails.Exception.Description
	case *log.EventEntryAdded:
		// The browser also logs each refused request, and tests make some on purpose. No test wants an asset refused.
		refused := event.Entry.Source == "network" && !strings.Contains(event.Entry.URL, "/assets/")
		if event.Entry.Level == "error" && !refused {
			return "browser error: " + event.Entry.Text + " " + event.Entry.URL
		}
	case *network.EventRequestWillBeSent:
		if url := event.Request.URL; !slices.Contains(origins, originOf(url)) || strings.Contains(url, "hw_") {
			return "request to " + url
		}
	}
	return ""
}

// Do runs chromedp's actions.
func (p Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Evaluate returns the value of a JavaScript expression.
func Evaluate[T any](p Tab, expression string) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return result
}

// Text is what a person sees in the first match, or "" if there is none or it is hidden.
func (p Tab) Text(selector string) string {
	p.t.Helper()
	return Evaluate[string](p, visibleText(selector))
}

func visibleText(selector string) string {
	return fmt.Sprintf(`((node) => node?.checkVisibility() ? node.innerText : "")(document.querySelector(%q))`, selector)
}

// See waits until the first match shows each text, across a navigation too. A page that is still arriving shows nothing yet.
func (p Tab) See(selector string, texts ...string) {
	p.t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, text := range texts {
		for {
			shown, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](`document.readyState === "loading" ? "" : `+visibleText(selector)))
			if strings.Contains(shown, text) {
				break
			}
			if time.Now().After(deadline) || p.faulty.Load() {
				p.t.Fatalf("%s does not show %q (%v). The page shows:\n%s", selector, text, err, p.Text("body"))
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// Click presses the first match.
func (p Tab) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Fill sets the value of a field.
func (p Tab) Fill(selector, value string) {
	p.t.Helper()
	p.Do(chromedp.SetValue(chromedp.CSS(selector), value))
}

// Prefer sets the colour scheme: "light" or "dark".
func (p Tab) Prefer(scheme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.t.Fatal(err)
	}
}

// InZone sets the time zone, such as "Asia/Tokyo".
func (p Tab) InZone(zone string) {
	p.t.Helper()
	if _, err := chromedp.Call(p.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone}); err != nil {
		p.t.Fatal(err)
	}
}

// Shoot keeps a picture of the whole page, if -screenshots names a folder.
func (p Tab) Shoot(name string) {
	p.t.Helper()
	if *screenshots == "" {
		return
	}
	png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// FitsAPhone narrows the tab to the narrowest common phone, unfolds everything, and fails if anything scrolls sideways.
func (p Tab) FitsAPhone(name string) {
	p.t.Helper()
	const width = 320
	p.Do(chromedp.EmulateViewport(width, 700))
	got := Evaluate[int](p, `document.querySelectorAll("details").forEach((d) => d.open = true), document.documentElement.scrollWidth`)
	if got > width {
		p.t.Errorf("%s scrolls sideways on a phone: it is %d pixels wide", name, got)
	}
	p.Shoot(name + "-phone")
}
