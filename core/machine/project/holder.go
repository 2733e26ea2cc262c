package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"handoffwatch/core/machine/process"
)

// Holder is what a watcher says of itself, to status and to another that wants its place.
type Holder struct {
	Process    process.Process `json:"process"`
	Background bool            `json:"background,omitzero"`
	// URL is the page's address, and Link opens it signed in.
	URL  string `json:"url"`
	Link string `json:"link"`

	Board    string    `json:"board,omitzero"`
	Folder   string    `json:"folder,omitzero"`
	LastPass time.Time `json:"last_pass,omitzero"`
	// Problems are what keeps it from doing all of its work just now.
	Problems []string `json:"problems,omitzero"`
}

// Post is a place that one process has at a time: the path of its files in the data folder, less their endings.
// The system frees it when that process ends, however it ends.
type Post string

// ErrHeld says that another process has a post.
var ErrHeld = errors.New("another process has it")

// BackgroundPost is that of the background watcher.
func BackgroundPost(data string) Post { return Post(filepath.Join(data, "watchers", "background")) }

// Post is that of a board's watcher.
func (b *Boards) Post(board string) Post {
	return Post(filepath.Join(b.Data, "watchers", "board-"+digest(b.Store, strings.ToLower(board))))
}

// Watchers lists those who watch a board of this store now.
func (b *Boards) Watchers() (holders []Holder) {
	files, _ := os.ReadDir(filepath.Join(b.Data, "watchers")) // With no folder, there has never been one.
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), ".json")
		if !isRecord || !strings.HasPrefix(name, "board-") {
			continue
		}
		post := Post(filepath.Join(b.Data, "watchers", name))
		if holder := post.Holder(); post == b.Post(holder.Board) && post.Held() {
			holders = append(holders, holder)
		}
	}
	return holders
}

// Take returns ErrHeld if the post is another's.
func (p Post) Take(ctx context.Context) (leave func(), err error) {
	// Held has the lock for a moment, and must not be taken for a holder.
	const patience = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	unlock, err := Lock(ctx, string(p))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrHeld
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w", p, err)
	}
	forget := func() { _ = os.Remove(string(p) + ".json") } // Nobody heeds the record of a post that is free.
	forget()
	return sync.OnceFunc(func() {
		forget()
		unlock()
	}), nil
}

// TakeOver is Take, but asks the background watcher to leave the post, and waits for the end of its pass.
func (p Post) TakeOver(ctx context.Context) (leave func(), err error) {
	withdraw, err := p.Want(ctx)
	if err != nil {
		return nil, err
	}
	defer withdraw()
	const patience = time.Minute
	for end := time.Now().Add(patience); ; {
		leave, err = p.Take(ctx)
		holder := p.Holder()
		if byAnotherUp := holder.Link != "" && !holder.Background; !errors.Is(err, ErrHeld) || byAnotherUp || time.Now().After(end) {
			return leave, err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// Want keeps the background watcher from the post, until withdraw is called or this process ends. Several may want it at once.
func (p Post) Want(ctx context.Context) (withdraw func(), err error) {
	if err := os.MkdirAll(filepath.Dir(string(p)), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(string(p)+wantedEnding, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if _, err := lock.TryRLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", p, err), lock.Close())
	}
	return func() { _ = lock.Close() }, nil // Nothing was written to it.
}

const wantedEnding = "-wanted.lock"

// Wanted is for the background watcher alone. It never waits.
func (p Post) Wanted() bool {
	lock := flock.New(string(p)+wantedEnding, flock.SetFlag(os.O_RDWR))
	defer func() { _ = lock.Close() }() // As above.
	free, err := lock.TryLock()
	return err == nil && !free
}

// Held reports whether a process has the post. It never waits.
func (p Post) Held() bool {
	lock := flock.New(string(p)+".lock", flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }() // Nothing was written to it.
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Bell is a file whose time changes when the post's holder is asked for a pass.
func (p Post) Bell() string { return string(p) + ".bell" }

// Ring asks the post's holder, in whichever process, for a pass now.
func (p Post) Ring() {
	if p.Held() {
		_ = os.WriteFile(p.Bell(), []byte{'\n'}, 0o600) // Its next pass comes within a minute anyway.
	}
}

// Holder returns what the post's last holder has said. It is zero if that has not spoken yet.
func (p Post) Holder() (holder Holder) {
	content, _ := os.ReadFile(string(p) + ".json")
	_ = json.Unmarshal(content, &holder) // As above.
	return holder
}

// Say is for the process that has the post. It does not wait for the disk, since nobody holds a post after a power cut.
func (p Post) Say(holder Holder) error {
	if err := os.WriteFile(string(p)+".new", encode(holder), 0o600); err != nil {
		return err
	}
	return os.Rename(string(p)+".new", string(p)+".json")
}
