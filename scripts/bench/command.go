package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// benchHook times whole runs of the hook, from the start of its process to its end.
func benchHook(ctx context.Context, r *rig, out *report) error {
	ours, err := r.startServe(ctx)
	if err != nil {
		return err
	}
	home, err := r.newDir()
	if err != nil {
		return err
	}
	binary := ours.process.Path
	event := `{"hook_event_name": "PostToolUse", "cwd": "/shop", "tool_response": "` + strings.Repeat("x", 4000) + `"}`
	run := func(words ...string) measurement {
		return func() (float64, error) {
			cmd := exec.CommandContext(ctx, binary, words...)
			cmd.Env = []string{"HOME=" + home, "HANDOFFWATCH_KEY=" + ours.key}
			cmd.Stdin = strings.NewReader(event)
			began := time.Now()
			output, err := cmd.CombinedOutput()
			took := time.Since(began)
			// A hook exits 0 whatever happens, so its silence is what shows that it worked.
			if err == nil && len(output) > 0 {
				err = fmt.Errorf("the hook printed %q", output)
			}
			return milliseconds(took), err
		}
	}
	skipping := run("hook", "--agent", "ada", "--url", strings.TrimSuffix(ours.url, "/v1/watch"))
	local := run("hook", "--agent", "ada")
	data := filepath.Join(home, "started")
	users := run("hook", "--user", data, "--data", data)
	if _, err := skipping(); err != nil {
		return err
	}
	samples, err := inTurn(10, 200, skipping, local, users)
	if err != nil {
		return err
	}
	for i, c := range []struct {
		what  string
		bound float64
	}{{"A hook that skips its call", 15}, {"A hook that checks in on SQLite", 30}, {"The same, as `start` installs it", 30}} {
		median := samples[i].median()
		slowest := "95th percentile " + showTime(samples[i].quantile(0.95))
		out.add(row{c.what, showTime(median), slowest, median, target{atMost, c.bound, "%.1f ms"}})
	}
	return nil
}

const uploads, uploadBytes = 200, 4 << 20

// benchUploads sends the largest body from many callers at once. One that is told to come back does so, until all are served.
func benchUploads(ctx context.Context, r *rig, out *report) error {
	s, err := r.startServe(ctx)
	if err != nil {
		return err
	}
	body := largestBody()
	var deferred atomic.Int64
	started := time.Now()
	callers, ctx := errgroup.WithContext(ctx)
	for range uploads {
		callers.Go(func() error {
			for {
				served, err := upload(ctx, s, body)
				if served || err != nil {
					return err
				}
				deferred.Add(1)
				time.Sleep(time.Second)
			}
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	peak, err := peakMegabytes(s.process.Process.Pid)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("all served in %.1f s, after %d refusals with 503", time.Since(started).Seconds(), deferred.Load())
	out.add(row{"Peak memory under 200 uploads of 4 MiB", what, "", peak, target{atMost, 256, "%.0f MiB"}})
	return nil
}

const uploadRows = 10_000

// largestBody has the most rows that a list may have, and fills the limit of size to within a byte a row.
func largestBody() []byte {
	build := func(padding int) []byte {
		tasks := make([]object, uploadRows)
		for i := range tasks {
			tasks[i] = object{"id": fmt.Sprintf("T-%05d", i), "status": "done", "notes": strings.Repeat("x", padding)}
		}
		return encode(object{"board": "uploads", "tasks": tasks})
	}
	return build((uploadBytes - len(build(0))) / uploadRows)
}

// upload reports whether the body was served. The only refusal that it accepts is 503 with Retry-After.
func upload(ctx context.Context, s *server, body []byte) (served bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := s.client.Do(request)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return false, nil // A refusal can close the connection before the body is sent.
	}
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "" {
		return false, nil
	}
	return true, errors.Join(err, contains(reply, fmt.Sprintf(`"done":%d`, uploadRows)))
}
