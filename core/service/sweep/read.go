package sweep

import (
	"context"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/tracker"
)

// read reads a schedule's source, and fills in visit.
func (s *Service) read(ctx context.Context, now time.Time, schedule *board.Schedule, visit *spec.Visit) (tracker.Board, error) {
	options, err := schedule.Settings.Reading(now, board.LimitsOf(tool.Pro))
	if err != nil {
		return tracker.Board{}, err
	}
	return s.config.Source.Read(spec.WithVisit(ctx, visit), *schedule.Source, options)
}

// readCached reads a board's source with the ETags of its last read. It also returns how long the source asked us to stay away.
func (s *Service) readCached(ctx context.Context, now time.Time, b *board.Board, keep bool) (tracker.Board, time.Duration, error) {
	cache := &board.PageCache{}
	if b.Schedule.Source.IsGET() {
		cache = s.config.Boards.CachedPages(ctx, now, b)
	}
	visit := spec.Visit{Cached: cache.Pages}
	list, err := s.read(ctx, now, b.Schedule, &visit)
	if err == nil && keep {
		s.config.Boards.CachePages(ctx, now, cache, visit.Pages)
	}
	return list, visit.Wait, err
}

// sourceRefusal is a failed read as the refusal of a call.
func sourceRefusal(err error, wait time.Duration) error {
	code := fault.Invalid
	if fault.Is(err, fault.TooLarge) {
		code = fault.TooLarge
	}
	refusal := fault.At(code, "source", "%v", err)
	if wait > 0 {
		refusal = fault.At(code, "source", "%v; it asks us to wait %s", err, ladder.Span(max(wait, time.Minute)))
		refusal.RetryAfter = wait
	}
	return refusal
}
