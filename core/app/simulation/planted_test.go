package simulation

import (
	"context"
	"errors"
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/app"
	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/source/spec"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// rewriting is a store that changes each write of one kind of record, or drops it.
type rewriting struct {
	store.Items
	kind    string
	rewrite func(*store.Write) (keep bool)
}

func (r rewriting) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	var kept []store.Write
	for _, write := range writes {
		if write.Item.Kind() != r.kind || r.rewrite(&write) {
			kept = append(kept, write)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return r.Items.Commit(ctx, now, kept)
}

func rewrite(kind string, change func(*store.Write) bool) func(*app.Config) {
	return func(config *app.Config) { config.Items = rewriting{config.Items, kind, change} }
}

func unconditional(write *store.Write) bool { write.If = store.Always; return true }
func neverDue(write *store.Write) bool      { write.Item.Due = time.Time{}; return true }

// hopeful takes every commit for a success.
type hopeful struct{ store.Items }

func (h hopeful) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	_ = h.Items.Commit(ctx, now, writes) // This is the planted fault.
	return nil
}

// readThenAdd tests a counter's limit in one request, and adds in another.
type readThenAdd struct{ store.Items }

func (r readThenAdd) Add(ctx context.Context, now time.Time, key store.Key, addition store.Addition) (store.Item, error) {
	item, _, err := r.Get(ctx, now, key)
	if err == nil && item.Count < addition.CountBelow {
		addition.CountBelow = math.MaxInt
	}
	return r.Items.Add(ctx, now, key, addition)
}

type sendFunc func(context.Context, time.Time, webhook.Message) webhook.Outcome

func (send sendFunc) Send(ctx context.Context, now time.Time, m webhook.Message) webhook.Outcome {
	return send(ctx, now, m)
}

func resend(change func(sender delivery.Sender) sendFunc) func(*app.Config) {
	return func(config *app.Config) { config.Sender = change(config.Sender) }
}

// stale makes every row of a source a day old.
type stale struct{ sweep.Source }

func (s stale) Read(ctx context.Context, source spec.Source, options tracker.Options) (tracker.Board, error) {
	list, err := s.Source.Read(ctx, source, options)
	for i := range list.Tasks {
		list.Tasks[i].UpdatedAt = options.Now.Add(-day)
	}
	return list, err
}

// lively shows each check-in as an update of the agent's task.
type lively struct{ sweep.Source }

func (l lively) Read(ctx context.Context, source spec.Source, options tracker.Options) (tracker.Board, error) {
	list, err := l.Source.Read(ctx, source, options)
	for i := range list.Tasks {
		if strings.HasPrefix(list.Tasks[i].Assignee, speakerPrefix) {
			list.Tasks[i].UpdatedAt = options.Now
		}
	}
	return list, err
}

// mailless drops the inboxes from a transaction that writes their board.
type mailless struct{ store.Items }

func (m mailless) Commit(ctx context.Context, now time.Time, writes []store.Write) error {
	isInbox := func(w store.Write) bool { return board.IsInboxKey(w.Item.Key) }
	isBoard := func(w store.Write) bool {
		return w.Item.Kind() == "board" && w.If != store.IfAbsent && !isInbox(w) && !board.IsSessionKey(w.Item.Key)
	}
	if slices.ContainsFunc(writes, isBoard) {
		writes = slices.DeleteFunc(slices.Clone(writes), isInbox)
	}
	return m.Items.Commit(ctx, now, writes)
}

func wrongZone(config *app.Config) {
	clock := config.Clock
	config.Clock = func() time.Time { return clock().Add(-3 * time.Hour) }
}

// forgets takes something out of a board's memory each time that it is written.
func forgets(t *testing.T, erase func(*ladder.Memory)) func(*app.Config) {
	return rewrite("board", func(w *store.Write) bool {
		if w.Op != store.Put || board.IsSessionKey(w.Item.Key) || board.IsInboxKey(w.Item.Key) {
			return true
		}
		var record board.Record
		_, openErr := store.Records{}.Open(t.Context(), time.Time{}, w.Item, &record)
		erase(&record.Memory)
		body, err := json.Marshal(&record, json.Deterministic(true))
		if err = errors.Join(openErr, err); err != nil {
			t.Error(err)
		}
		w.Item.Value = append([]byte{store.Format, 0, 'j'}, body...)
		return true
	})
}

func eraseTries(memory *ladder.Memory) {
	for id, record := range memory.Tasks {
		record.Revival = nil
		memory.Tasks[id] = record
	}
}

func eraseOffers(memory *ladder.Memory) {
	for _, record := range memory.Tasks {
		if record.Ladder != nil {
			record.Ladder.Offered = ladder.NewTask{}
		}
	}
}

func eraseNotice(memory *ladder.Memory) {
	if memory.Outage != nil {
		memory.Outage.Told = time.Time{}
	}
}

// deaf takes each message for delivered, and sends none.
var deaf = resend(func(delivery.Sender) sendFunc {
	return func(context.Context, time.Time, webhook.Message) webhook.Outcome {
		return webhook.Outcome{Delivered: true}
	}
})

func misreport(change func(*ladder.Process)) func(*watch.Machine) {
	return func(machine *watch.Machine) {
		for i := range machine.Processes {
			change(&machine.Processes[i])
		}
	}
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	seeds := readSeeds(t)
	for _, planted := range []struct {
		name   string
		plant  func(*app.Config)
		breaks rule
	}{
		{"the store ignores a board's version", rewrite("board", unconditional), oneStepPerCooldown},
		{"the store ignores a delivery's version", rewrite(board.LogKind, unconditional), noNeedlessCopy},
		{"the store drops the board from a transaction",
			rewrite("board", func(w *store.Write) bool { return w.If == store.IfAbsent }), offeredOnce},
		{"the store drops the log from a transaction", rewrite(board.LogKind, func(*store.Write) bool { return false }), onlyCommitted},
		{"the store forgets when a delivery is due", rewrite(board.LogKind, neverDue), accountedFor},
		{"the store forgets when a sweep is due", rewrite(board.TimerKind, neverDue), reachesAPerson},
		{"the store calls a failed commit a success", func(c *app.Config) { c.Items = hopeful{c.Items} }, freeSaysTheSame},
		{"the counter is not atomic", func(c *app.Config) { c.Items = readThenAdd{c.Items} }, withinQuota},
		{"the source's times are stale", func(c *app.Config) { c.Source = stale{c.Source} }, noFalseAlarm},
		{"the store drops the inbox from a transaction", func(c *app.Config) { c.Items = mailless{c.Items} }, neverLost},
		{"the store lets two answers pass each other", rewrite("board", unconditional), answeredOnce},
		{"the store lets two sessions take one message", rewrite("board", func(w *store.Write) bool {
			return !board.IsInboxKey(w.Item.Key) || unconditional(w)
		}), oneSession},
		{"the clock is in another time zone", wrongZone, withinHours},
		{"a check-in counts as an update", func(c *app.Config) { c.Source = lively{c.Source} }, checkInsEnd},
		{"each attempt has a new id", resend(func(sender delivery.Sender) sendFunc {
			return func(ctx context.Context, now time.Time, m webhook.Message) webhook.Outcome {
				m.ID = store.Digest(m.ID, now.String())
				return sender.Send(ctx, now, m)
			}
		}), noNeedlessCopy},
		{"any answer counts as delivered", resend(func(sender delivery.Sender) sendFunc {
			return func(ctx context.Context, now time.Time, m webhook.Message) webhook.Outcome {
				sender.Send(ctx, now, m)
				return webhook.Outcome{Delivered: true}
			}
		}), accountedFor},
	} {
		wantCaught(t, seeds, planted.name, run{plant: planted.plant, until: planted.breaks})
	}
	for name, how := range map[string]run{
		"the store forgets the tries":               {plant: forgets(t, eraseTries), until: withinBudget},
		"the store forgets the notice of an outage": {plant: forgets(t, eraseNotice), until: oneNotice},
		"the store forgets the offers":              {plant: forgets(t, eraseOffers), until: fewOffers},
		"the sender sends nothing":                  {plant: deaf, until: revivesEnd},
		"the machine calls every process gone":      {mislead: misreport(func(p *ladder.Process) { p.Gone = true }), until: neverTwoOnAJob},
		"the machine overlooks the person":          {mislead: misreport(func(p *ladder.Process) { p.ByPerson = false }), until: personsWill},
		"the machine says that nothing wakes":       {mislead: misreport(func(p *ladder.Process) { p.Wakes = false }), until: triedFirst},
	} {
		how.onlyNights = true
		wantCaught(t, seeds, name, how)
	}
	if *findSeeds {
		writeSeeds(t, seeds)
	}
}

// wantCaught wants a planted fault to break the rule how.until in the history of its seed. With -find-seeds it looks for one that does.
func wantCaught(t *testing.T, seeds map[string]uint64, name string, how run) {
	const searched = 2000
	t.Run(name, func(t *testing.T) {
		shows := func(seed uint64) bool { return breaks(simulate(t, seed, how).broken, how.until) }
		if seed, known := seeds[name]; known && shows(seed) {
			return
		}
		for seed := uint64(1); *findSeeds && seed <= searched; seed++ {
			if shows(seed) {
				seeds[name] = seed
				return
			}
		}
		t.Errorf("seed %d does not break %q. If the service's requests have changed, so has its history: run this test with -find-seeds",
			seeds[name], how.until)
	})
}

// seedsFile holds, for each planted fault, the seed of a history that shows it.
const seedsFile = "testdata/seeds.json"

var findSeeds = flag.Bool("find-seeds", false, "replace each seed in "+seedsFile+" that no longer shows its planted fault")

func readSeeds(t *testing.T) (seeds map[string]uint64) {
	text, err := os.ReadFile(seedsFile)
	if err := errors.Join(err, json.Unmarshal(text, &seeds)); err != nil {
		t.Fatal(err)
	}
	return seeds
}

func writeSeeds(t *testing.T, seeds map[string]uint64) {
	text, err := json.Marshal(seeds, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(seedsFile, append(text, '\n'), 0o644); err != nil {
		t.Fatal(err)
	}
}
