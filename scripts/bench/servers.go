package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/test/env"

	"github.com/go-json-experiment/json"
)

// connections is how many callers the test of throughput has.
const connections = 16

// server is ours or the peer, on loopback. Both are called by the same code.
type server struct {
	url, key string
	process  *env.Process
	client   *http.Client
}

// withServers starts ours and Alertmanager, with this configuration, and calls use.
func withServers(ctx context.Context, r *rig, configuration object, use func(ours, peer *server) error) error {
	peer, err := r.startAlertmanager(ctx, configuration)
	if err != nil {
		return err
	}
	ours, err := r.startServe(ctx)
	if err != nil {
		return err
	}
	return use(ours, peer)
}

func (r *rig) startServe(ctx context.Context) (*server, error) {
	binary, buildErr := r.build(ctx, "./scripts/handoffwatch")
	dir, dirErr := r.newDir()
	if err := errors.Join(buildErr, dirErr); err != nil {
		return nil, err
	}
	create := exec.CommandContext(ctx, binary, "keys", "create", "--plan", "pro", "--json", "--data", dir)
	create.Env, create.Stderr = []string{}, os.Stderr
	output, err := create.Output()
	var created accounts.NewKey
	if err := errors.Join(err, json.Unmarshal(output, &created)); err != nil {
		return nil, fmt.Errorf("creating a key: %w", err)
	}
	s := &server{key: created.Key}
	return s, s.start(ctx, r, dir, "/v1/watch", binary, "serve", "--data", dir,
		"--pro-limit", "100000000", "--pro-budget", "1000000000", "--allow-local-urls", "--addr")
}

func (r *rig) startAlertmanager(ctx context.Context, configuration object) (*server, error) {
	binary, err := exec.LookPath("prometheus-alertmanager")
	if err != nil {
		return nil, errors.New("the peer, prometheus-alertmanager, is not on the PATH: install Debian's package of that name")
	}
	dir, err := r.newDir()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "alertmanager.yml") // JSON is YAML.
	if err := os.WriteFile(file, encode(configuration), 0o600); err != nil {
		return nil, err
	}
	s := new(server)
	return s, s.start(ctx, r, dir, "/api/v2/alerts",
		binary, "--cluster.listen-address=", "--config.file="+file, "--storage.path="+dir, "--web.listen-address")
}

// start runs a command whose last word is the flag that takes its address. path is where it takes a list.
func (s *server) start(ctx context.Context, r *rig, dir, path string, command ...string) error {
	addresses, err := env.FreeAddresses(ctx, 1)
	if err != nil {
		return err
	}
	if s.process, err = env.Launch(ctx, dir, nil, addresses, append(command, addresses[0])...); err != nil {
		return err
	}
	s.url = "http://" + addresses[0] + path
	// The buffers take a whole request or reply, so that the client makes few system calls.
	s.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		MaxIdleConnsPerHost: connections, DisableCompression: true, WriteBufferSize: 64 << 10, ReadBufferSize: 64 << 10,
	}}
	r.atEnd(s.process.Stop)
	r.atEnd(s.client.CloseIdleConnections)
	return nil
}

// post replaces reply's content with the server's answer to a list.
func (s *server) post(ctx context.Context, body []byte, reply *bytes.Buffer) error {
	reply.Reset()
	return s.send(ctx, http.MethodPost, s.url, body, reply)
}

func (s *server) send(ctx context.Context, method, url string, body []byte, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		said, err := io.ReadAll(response.Body)
		return errors.Join(fmt.Errorf("%s answered %s: %.400s", url, response.Status, said), err)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}
