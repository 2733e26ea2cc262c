package env

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const ntfyVersion = "2.21.0"

// Ntfy is a real ntfy server on loopback. It forwards nothing, and ends with the test.
type Ntfy struct {
	URL string

	t       testing.TB
	dir     string
	command []string
	process *Process
}

// Notification is a message as a phone gets it.
type Notification struct {
	Message    string         `json:"message"`
	Buttons    []Button       `json:"actions"`
	Attachment jsontext.Value `json:"attachment"`
}

// Button is one of a Notification's.
type Button struct {
	Label  string `json:"label"`
	Method string `json:"method"`
	URL    string `json:"url"`
	Body   string `json:"body"`
}

// StartNtfy starts a server with the default limits on a message, and none that a test could meet on requests.
func StartNtfy(t testing.TB) *Ntfy {
	t.Helper()
	program := ntfyProgram(t)
	addresses, err := FreeAddresses(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	n := &Ntfy{URL: "http://" + addresses[0], t: t, dir: t.TempDir()}
	// An empty file of settings stands in for the machine's own.
	if err := os.WriteFile(filepath.Join(n.dir, "server.yml"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	n.command = []string{
		program, "serve", "--config", "server.yml", "--listen-http", addresses[0], "--cache-file", "cache.db",
		"--visitor-request-limit-burst", "1000000",
	}
	n.Start()
	t.Cleanup(n.Stop)
	return n
}

// ntfyProgram finds the server on PATH, or else installs it from conda-forge.
func ntfyProgram(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("ntfy"); err == nil {
		return path
	}
	return filepath.Join(fromConda(t, "ntfy", "ntfy", ntfyVersion), "ntfy")
}

// Start starts it again after Stop, with the messages that it had.
func (n *Ntfy) Start() {
	n.t.Helper()
	var err error
	if n.process, err = Launch(n.t.Context(), n.dir, nil, []string{strings.TrimPrefix(n.URL, "http://")}, n.command...); err != nil {
		n.t.Fatal(err)
	}
}

// Stop ends the server.
func (n *Ntfy) Stop() {
	if n.process != nil {
		n.process.Stop()
	}
}

func (n *Ntfy) do(method, url, body string) string {
	n.t.Helper()
	request, err := http.NewRequestWithContext(n.t.Context(), method, url, strings.NewReader(body))
	if err != nil || !strings.HasPrefix(url, n.URL+"/") {
		n.t.Fatalf("%q is no topic of the test's server: %v", url, err)
	}
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		n.t.Fatal(err)
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		n.t.Fatalf("ntfy answered %d, %v: %s", reply.StatusCode, err, content)
	}
	return string(content)
}

// Read returns all that was posted to a topic's URL.
func (n *Ntfy) Read(topic string) (all []Notification) {
	n.t.Helper()
	for line := range strings.Lines(n.do(http.MethodGet, topic+"/json?poll=1", "")) {
		var one Notification
		if err := json.Unmarshal([]byte(line), &one); err != nil {
			n.t.Fatalf("%v in %s", err, line)
		}
		all = append(all, one)
	}
	return all
}

// Await waits until a topic has had so many messages, and returns the last of those.
func (n *Ntfy) Await(topic string, count int) Notification {
	n.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if all := n.Read(topic); len(all) >= count {
			return all[count-1]
		}
	}
	n.t.Fatalf("the topic never had %d messages: %+v", count, n.Read(topic))
	return Notification{}
}

// Press does what a phone does at a tap, and waits until the server has kept that.
func (n *Ntfy) Press(button Button) {
	n.t.Helper()
	before := len(n.Read(button.URL))
	n.do(button.Method, button.URL, button.Body)
	n.Await(button.URL, before+1)
}

// Labels lists a notification's buttons, as "Allow, Deny".
func (n Notification) Labels() string {
	var labels []string
	for _, button := range n.Buttons {
		labels = append(labels, button.Label)
	}
	return strings.Join(labels, ", ")
}
