package rest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
)

const (
	// smallBody is read with no wait. It holds an ordinary board.
	smallBody = 64 << 10
	// uploadBytes bounds the larger bodies that a process works on at once. Each takes many times its size to judge.
	uploadBytes = 3 * args.MaxBytes
	// callerBytes is one caller's part of that, so that a flood or a stalled upload leaves room for the others.
	callerBytes = args.MaxBytes
	// uploadWait ends before the usual client's timeout of 30 seconds.
	uploadWait  = 20 * time.Second
	uploadRetry = 5 * time.Second
)

// uploads is admission control for large bodies.
type uploads struct {
	all *semaphore.Weighted

	mutex  sync.Mutex
	shares map[string]*share
}

// share is one caller's room. It is kept while any request holds it or waits for it.
type share struct {
	*semaphore.Weighted
	requests int
}

func newUploads() *uploads {
	return &uploads{all: semaphore.NewWeighted(uploadBytes), shares: map[string]*share{}}
}

// count adds to the number of a caller's requests, and returns its share.
func (u *uploads) count(caller string, change int) *share {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	own := u.shares[caller]
	if own == nil {
		own = &share{Weighted: semaphore.NewWeighted(callerBytes)}
		u.shares[caller] = own
	}
	own.requests += change
	if own.requests == 0 {
		delete(u.shares, caller)
	}
	return own
}

// reserve waits for room for size bytes, and returns the function that gives it back.
func (u *uploads) reserve(ctx context.Context, caller string, size int64) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, uploadWait)
	defer cancel()
	own := u.count(caller, 1)
	if err := own.Acquire(ctx, size); err != nil {
		u.count(caller, -1)
		return nil, err
	}
	leave := func() {
		own.Release(size)
		u.count(caller, -1)
	}
	if err := u.all.Acquire(ctx, size); err != nil {
		leave()
		return nil, err
	}
	return func() {
		u.all.Release(size)
		leave()
	}, nil
}

// ReadBody returns a request's body. One that is past the limit is refused without being read to its end.
// A large one waits its turn, and keeps its room until the request has been answered.
func ReadBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > args.MaxBytes {
		return nil, args.TooLarge()
	}
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, fault.New(fault.Invalid, "A compressed body cannot be read. Send it with no Content-Encoding.")
	}
	// Not pooled: arguments refer to the body, and a service may keep them.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), smallBody)+bytes.MinRead))
	if err := readUpTo(body, r, smallBody); err != nil || body.Len() <= smallBody {
		return body.Bytes(), err
	}
	if err := waitForRoom(r); err != nil {
		return nil, err
	}
	body.Grow(max(int(r.ContentLength)-body.Len(), 0) + bytes.MinRead)
	if err := readUpTo(body, r, args.MaxBytes); err != nil {
		return nil, err
	}
	if r.ContentLength < 0 {
		budget.Of(r.Context()).Received(int64(body.Len()))
	}
	if body.Len() > args.MaxBytes {
		return nil, args.TooLarge()
	}
	return body.Bytes(), nil
}

// readUpTo reads until the body ends or is one byte past limit.
func readUpTo(body *bytes.Buffer, r *http.Request, limit int) error {
	if _, err := body.ReadFrom(io.LimitReader(r.Body, int64(limit+1-body.Len()))); err != nil {
		return &fault.Error{Code: fault.Invalid, Message: "The body was cut off before its end. Send it again.", Cause: err}
	}
	return nil
}

func waitForRoom(r *http.Request) (err error) {
	e := exchangeOf(r)
	if e.uploads == nil {
		return nil
	}
	size := r.ContentLength
	if size <= 0 {
		size = args.MaxBytes
	}
	e.release, err = e.uploads.reserve(r.Context(), cmp.Or(e.account, Address(r)), size)
	if err == nil {
		return nil
	}
	// Most clients read no reply until they have sent the whole body.
	_, _ = io.CopyN(io.Discard, r.Body, args.MaxBytes)
	return &fault.Error{
		Code: fault.Unavailable, RetryAfter: uploadRetry,
		Message: "Too many large requests are under way. Nothing was stored; send this one again shortly.",
	}
}
