package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"handoffwatch/core/store"
)

// The contract that both stores share is tested in package store.

var now = time.Date(2047, time.March, 4, 9, 0, 0, 0, time.UTC)

func key(sort string) store.Key { return store.Key{Partition: "p", Sort: sort} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func create(ctx context.Context, s *Store, at time.Time, item store.Item) error {
	item.Version = "v"
	return s.Commit(ctx, at, []store.Write{{Item: item}})
}

// rows lists what is in the file, expired or not.
func rows(t *testing.T, s *Store) (sorts string) {
	t.Helper()
	must(t, s.db.QueryRowContext(t.Context(), `SELECT coalesce(group_concat(sort, ' ' ORDER BY sort), '') FROM items`).Scan(&sorts))
	return sorts
}

func TestDataOutlivesTheProcessInAFolderOfAnyName(t *testing.T) {
	for _, name := range []string{"a b", "a?mode=ro", "a#b", "100%41", "доска", "a&b=c;'"} {
		dir := filepath.Join(t.TempDir(), "new", name)
		s := openIn(t, dir)
		must(t, create(t.Context(), s, now, store.Item{Key: key("kept")}))
		must(t, s.Close())
		if err := create(t.Context(), s, now, store.Item{Key: key("late")}); err == nil {
			t.Error("a closed store took a write")
		}
		if info, err := os.Stat(filepath.Join(dir, FileName)); err != nil || info.Size() == 0 || rows(t, openIn(t, dir)) != "kept" {
			t.Errorf("%q: the data is not there: %v", name, err)
		}
	}
}

func TestTheWriterIsDurable(t *testing.T) {
	s := openIn(t, t.TempDir())
	must(t, create(t.Context(), s, now, store.Item{Key: key("a")}))
	for setting, want := range map[string]string{"journal_mode": "wal", "synchronous": "2"} {
		var got string
		err := s.writer.conn.QueryRowContext(t.Context(), "PRAGMA "+setting).Scan(&got)
		if got != want {
			t.Errorf("%s is %q, %v", setting, got, err)
		}
	}
}

func TestAFileThatIsNotOursToWriteIsLeftAlone(t *testing.T) {
	newer, foreign := t.TempDir(), t.TempDir()
	s := openIn(t, newer)
	_, err := s.db.ExecContext(t.Context(), fmt.Sprint("PRAGMA user_version = ", schemaVersion+1))
	must(t, errors.Join(err, s.Close(), os.WriteFile(filepath.Join(foreign, FileName), bytes.Repeat([]byte("notes\n"), 200), 0o600)))
	for dir, want := range map[string]string{newer: "upgrade Handoff Watch", foreign: "not a database"} {
		before, _ := os.ReadFile(filepath.Join(dir, FileName))
		if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want %q and the folder", err, want)
		}
		if after, _ := os.ReadFile(filepath.Join(dir, FileName)); !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", want)
		}
	}
}

func TestStoresThatRaceToCreateOneFileShareIt(t *testing.T) {
	const racers = 12
	for range 5 {
		dir := filepath.Join(t.TempDir(), "new")
		var group sync.WaitGroup
		for range racers {
			group.Go(func() {
				s, err := Open(t.Context(), dir)
				if err == nil {
					_, err = s.Add(t.Context(), now, key("n"), store.Addition{Count: 1, CountBelow: racers})
					err = errors.Join(err, s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if item, _, err := openIn(t, dir).Get(t.Context(), now, key("n")); item.Count != racers {
			t.Fatalf("counted %d, %v", item.Count, err)
		}
	}
}

func TestPurging(t *testing.T) {
	s, wall := openIn(t, t.TempDir()), now
	s.writer.wall = func() time.Time { return wall }
	past := now.AddDate(-1, 0, 0)
	must(t, create(t.Context(), s, now, store.Item{Key: key("live"), Expires: now.Add(time.Hour)}))
	must(t, create(t.Context(), s, past, store.Item{Key: key("replay"), Expires: past.Add(2 * time.Hour)}))
	for _, step := range []struct {
		why        string
		wall, call time.Time
		want       string
	}{
		{"a clock set ahead", now.Add(10 * time.Minute), now.AddDate(1, 0, 0), "live n replay"},
		{"a live process beside a replay", now.Add(time.Hour), now.Add(time.Hour), "n replay"},
		{"a replay that is slower than life", now.Add(3 * time.Hour), past.Add(time.Hour), "n replay"},
		{"the replay is over", now.Add(4 * time.Hour), now.Add(4 * time.Hour), "n"},
	} {
		wall = step.wall
		_, err := s.Add(t.Context(), step.call, key("n"), store.Addition{Count: 1, CountBelow: 10})
		got := rows(t, s)
		if err != nil || got != step.want {
			t.Errorf("%s: left %q, %v; want %q", step.why, got, err, step.want)
		}
	}
}

func TestABacklogIsPurgedABatchAtATime(t *testing.T) {
	s, wall := openIn(t, t.TempDir()), now
	s.writer.wall = func() time.Time { return wall }
	for i := range purgeRows + 1 {
		must(t, create(t.Context(), s, now, store.Item{Key: key(fmt.Sprint(i)), Expires: now.Add(time.Minute)}))
	}
	wall = now.Add(time.Hour)
	for _, want := range []int{2, 1} {
		_, err := s.Add(t.Context(), wall, key("n"), store.Addition{Count: 1, CountBelow: 10})
		got := len(strings.Fields(rows(t, s)))
		if err != nil || got != want {
			t.Errorf("%d rows are left, %v; want %d", got, err, want)
		}
	}
}

// enqueue starts a call while the test holds the turn, and returns once it waits in the queue.
func enqueue(s *Store, call func() error) <-chan error {
	waiting := func() int {
		s.queue.mu.Lock()
		defer s.queue.mu.Unlock()
		return len(s.queue.waiting)
	}
	before, outcome := waiting(), make(chan error, 1)
	go func() { outcome <- call() }()
	for waiting() == before {
		runtime.Gosched()
	}
	return outcome
}

func TestEachCallInAGroupHasItsOwnOutcome(t *testing.T) {
	s, ctx := openIn(t, t.TempDir()), t.Context()
	impatient, giveUp := context.WithCancel(ctx)
	add := func() error { _, err := s.Add(ctx, now, key("n"), store.Addition{Count: 1, CountBelow: 1}); return err }
	s.queue.turn <- struct{}{}
	first := enqueue(s, func() error { return create(ctx, s, now, store.Item{Key: key("a")}) })
	second := enqueue(s, func() error {
		return s.Commit(ctx, now, []store.Write{{Item: store.Item{Key: key("half")}}, {Item: store.Item{Key: key("a")}}})
	})
	gone := enqueue(s, func() error { return create(impatient, s, now, store.Item{Key: key("gone")}) })
	counted, refused := enqueue(s, add), enqueue(s, add)
	giveUp()
	if err := <-gone; !errors.Is(err, context.Canceled) {
		t.Errorf("the call that gave up: %v", err)
	}
	<-s.queue.turn
	for outcome, want := range map[<-chan error]error{first: nil, second: store.ErrConflict, counted: nil, refused: store.ErrLimit} {
		if err := <-outcome; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if got := rows(t, s); got != "a n" {
		t.Errorf("stored %q", got)
	}
}

func TestOnlyAGroupOfCountsIsLeftUnflushed(t *testing.T) {
	s, ctx := openIn(t, t.TempDir()), t.Context()
	count := func() error {
		_, err := s.Add(ctx, now, key("n"), store.Addition{Count: 1, CountBelow: 99})
		return err
	}
	record := func() error {
		return s.Commit(ctx, now, []store.Write{{Item: store.Item{Key: key("a")}, If: store.Always}})
	}
	// SQLite refuses to change the setting inside a transaction, so what it says afterwards held for the commit.
	const normal, full = 1, 2
	for i, group := range []struct {
		calls []func() error
		want  int
	}{
		{[]func() error{count}, normal},
		{[]func() error{record}, full},
		{[]func() error{count, count}, normal},
		{[]func() error{count, record, count}, full},
		{[]func() error{record}, full},
		{[]func() error{count}, normal},
	} {
		s.queue.turn <- struct{}{}
		var outcomes []<-chan error
		for _, call := range group.calls {
			outcomes = append(outcomes, enqueue(s, call))
		}
		<-s.queue.turn
		for _, outcome := range outcomes {
			must(t, <-outcome)
		}
		var got int
		must(t, s.writer.conn.QueryRowContext(ctx, `PRAGMA synchronous`).Scan(&got))
		if got != group.want {
			t.Errorf("group %d was committed with synchronous = %d", i, got)
		}
	}
}

func TestAGroupThatFailsTellsNobodyThatItWasStoredOrRefused(t *testing.T) {
	s, ctx, broken := openIn(t, t.TempDir()), t.Context(), errors.New("broken")
	write := func() error { return create(ctx, s, now, store.Item{Key: key("a")}) }
	s.queue.turn <- struct{}{}
	outcomes := []<-chan error{enqueue(s, write), enqueue(s, write), enqueue(s, func() error {
		return s.run(ctx, now, flushed, func(context.Context) error { return broken })
	})}
	<-s.queue.turn
	for _, outcome := range outcomes {
		if err := <-outcome; !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
	must(t, write())
}
