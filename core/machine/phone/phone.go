// Package phone keeps this machine's two topics on an ntfy server. The person's phone subscribes to one,
// and its buttons post to the other, so that the machine opens no port.
package phone

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/outbound"
)

// DefaultServer is ntfy's public one.
const DefaultServer = "https://ntfy.sh"

// Topics are the URLs of the two. Nothing but their names keeps strangers out, so they are secrets.
type Topics struct {
	Questions string `json:"questions"`
	Answers   string `json:"answers"`

	// New says that they were made just now.
	New bool `json:"-"`
	// path is that of their files, less the ending.
	path string
}

// CheckServer says what is wrong with a server's URL, in words that follow a flag's name.
func CheckServer(server string, allowHTTP bool) error {
	if err := outbound.CheckURL(server, allowHTTP || outbound.OnThisMachine(server)); err != nil {
		return err
	}
	if address, err := url.Parse(server); err != nil || address.User != nil || strings.ContainsAny(server, "?#") {
		return errors.New("must be only the server's address, since every button carries it")
	}
	return nil
}

// Open returns the topics that a store has on a server, and makes them the first time.
func Open(ctx context.Context, boards *project.Boards, server string) (*Topics, error) {
	return open(ctx, boards, server, true)
}

// Find is Open for a process that has nobody to show new topics to. It returns nil if there are none.
func Find(ctx context.Context, boards *project.Boards, server string) (*Topics, error) {
	return open(ctx, boards, server, false)
}

func open(ctx context.Context, boards *project.Boards, server string, create bool) (*Topics, error) {
	if boards.Data == "" {
		return nil, errors.New("there is no home folder to keep the phone's topics in: give --data DIR")
	}
	server = strings.TrimRight(server, "/")
	// Each server has its own, since it knows their names.
	t := &Topics{path: filepath.Join(boards.Data, "phone", fmt.Sprintf("%.8x", sha256.Sum256([]byte(server+" "+boards.Store))))}
	file := t.path + ".json"
	unlock, err := project.Lock(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("opening the phone's topics: %w", err)
	}
	defer unlock()
	content, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !create:
		return nil, nil
	case errors.Is(err, fs.ErrNotExist):
		return t, t.create(file, server)
	case err != nil:
		return nil, fmt.Errorf("reading the phone's topics: %w", err)
	// With new ones made unasked, the phone would fall silent.
	case json.Unmarshal(content, t) != nil || !strings.HasPrefix(t.Questions, server+"/") || !strings.HasPrefix(t.Answers, server+"/"):
		return nil, fmt.Errorf("%s is damaged. Remove it to make a new topic, and subscribe to that", file)
	}
	return t, nil
}

func (t *Topics) create(file, server string) error {
	topic := func() string { return server + "/hw-" + strings.ToLower(rand.Text()) }
	t.Questions, t.Answers, t.New = topic(), topic(), true
	content, err := json.Marshal(t)
	if err == nil {
		err = os.WriteFile(file, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("saving the phone's topics: %w", err)
	}
	return nil
}
