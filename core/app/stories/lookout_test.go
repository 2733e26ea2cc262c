package stories

import (
	"errors"
	"net/http"
	"testing"

	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// serving is a server that checks its store and sweeps each minute, on a disk that a story can fill.
type serving struct {
	*rig
	full bool
}

func newServing(t *testing.T, items store.Items) *serving {
	s := &serving{}
	s.rig = newRig(t, meddled{items, func(_ []store.Write, commit func() error) error {
		if s.full {
			return errors.New("the disk is full")
		}
		return commit()
	}}, tool.Pro)
	return s
}

func (s *serving) run(from, to float64, full bool) {
	s.t.Helper()
	s.full = full
	for minute := from; minute <= to; minute++ {
		same(s.t, s.app.Lookout.Check(s.t.Context(), at(minute)) != nil, full)
		if !full {
			s.sweep(minute)
		}
	}
}

func TestAServerTellsThePersonOnceOfEachOutageOfItsStore(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		s, w := newServing(t, items), newWorld(t)
		w.tasks = list()
		s.schedule(0, w.hooks(), w.source(), object{"every_minutes": 1})
		s.schedule(0, w.source(), object{"board": "daily", "every_minutes": day, "person_webhook": w.url("daily")})
		s.schedule(0, w.source(), object{"board": "gone", "every_minutes": 1, "person_webhook": w.url("gone")})
		s.run(0, 0, false)
		s.schedule(0, object{"board": "gone", "every_minutes": 0})
		s.run(1, 5, false)
		s.run(6, 7, true)
		same(t, w.heard("person"), nil)
		s.run(8, 8, true)
		same(t, w.heard("person"), []string{"watch_down"})
		s.run(9, 20, true)
		s.run(21, 22, false)
		s.run(23, 30, true)
		same(t, w.heard("person"), []string{"watch_down", "watch_down"})
		same(t, len(w.to("daily"))+len(w.to("gone")), 0)
	})
}

func TestTheAlarmKeepsThePersonsHoursAndIsRetriedUnderOneID(t *testing.T) {
	s, w := newServing(t, env.SQLite(t)), newWorld(t)
	w.tasks = list()
	s.schedule(290, w.hooks(), w.source(), fromMinute300, object{"every_minutes": 1})
	s.run(290, 290, false)
	s.run(291, 299, true)
	same(t, len(w.to("person")), 0)
	w.answer("person", http.StatusBadGateway)
	s.run(300, 302, true)
	w.answer("person", http.StatusOK)
	s.run(303, 320, true)
	posts := w.to("person")
	same(t, []any{len(posts), posts[0].id}, []any{3, posts[2].id})
}
