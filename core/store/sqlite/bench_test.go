package sqlite

import (
	"math"
	"runtime"
	"testing"
	"time"

	"handoffwatch/core/store"
)

// BenchmarkQuietCall is the store's share of a served watch that changes nothing: a durable Add and a Get.
func BenchmarkQuietCall(b *testing.B) {
	s, ctx := openIn(b, b.TempDir()), b.Context()
	must(b, create(ctx, s, now, store.Item{Key: key("board"), Value: make([]byte, 1000)}))
	get := func() {
		if _, found, err := s.Get(ctx, now, key("board")); !found {
			b.Error(err)
		}
	}
	call := func() {
		if _, err := s.Add(ctx, now, key("quota"), store.Addition{Count: 1, CountBelow: math.MaxInt, Expires: now.Add(time.Hour)}); err != nil {
			b.Error(err)
		}
		get()
	}
	for name, step := range map[string]func(){"only the read": get, "1 caller": call} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
	}
	b.Run("16 callers", func(b *testing.B) {
		b.SetParallelism(max(16/runtime.GOMAXPROCS(0), 1))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				call()
			}
		})
	})
}

func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	must(b, openIn(b, dir).Close())
	for b.Loop() {
		s, err := Open(b.Context(), dir)
		must(b, err)
		must(b, s.Close())
	}
}
