package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// commandKind marks a delivery to the local Command. No notifier has this kind, so no argument can name it.
const commandKind webhook.Kind = "command"

// commandWait is how long a call waits for the command, as it would for a route. Slower steps go on behind it.
const commandWait = 3 * time.Second

// errStopped ends an attempt that is not counted. Its delivery is due again when the lease ends.
var errStopped = errors.New("delivery: the command takes no more steps")

// Command is a local program that is given each step of one board. Steps take turns, since a command that types
// into a terminal cannot run beside itself.
type Command struct {
	Account, Board string
	// Run takes a step's JSON, in well under a minute. An error is a failed attempt, and its text the cause.
	Run func(ctx context.Context, step []byte) error
	// Finished reports whether a task has been finished since the board last saw its list. It may be nil.
	Finished func(ctx context.Context, taskID string) bool
	// Awaited makes a call wait until all of its own steps have run, for a program that makes only one call.
	Awaited bool
	// Stop is closed when no further step is to be started.
	Stop <-chan struct{}

	turn sync.Mutex
	// queued has the key of each delivery that is under way. Its lease may end while it waits for its turn.
	queued  sync.Map
	running sync.WaitGroup
}

// Drain waits for the deliveries that are under way. After Stop, that is for one step at most.
func (c *Command) Drain() { c.running.Wait() }

func (c *Command) serves(account, board string) bool {
	return c != nil && c.Account == account && c.Board == board
}

func (c *Command) has(key store.Key) bool {
	_, queued := c.queued.Load(key)
	return queued
}

// start makes an attempt that may outlast its caller. If it does, pending is left as it was.
func (c *Command) start(pending *leased, awaited bool, attempt func(*leased) error) error {
	own, ended := *pending, make(chan error, 1)
	c.queued.Store(own.meta.Key, true)
	c.running.Go(func() {
		err := attempt(&own)
		c.queued.Delete(own.meta.Key)
		ended <- err
	})
	limit := time.After(commandWait)
	if awaited {
		limit = nil
	}
	select {
	case err := <-ended:
		*pending = own
		return err
	case <-limit:
		return nil
	}
}

// runCommand runs the command for each step that it has not yet taken, and stores its progress, so that a retry repeats none.
func (s *Service) runCommand(
	ctx context.Context, now time.Time, caller tool.Caller, entry *board.Entry, message *webhook.Message, pending *leased,
) (webhook.Outcome, error) {
	outcome, began := webhook.Outcome{Delivered: true}, time.Now()
	renew := func() error {
		pending.meta.Due = now.Add(time.Since(began) + lease)
		return persist(ctx, func(ctx context.Context) error { return s.save(ctx, now, pending) })
	}
	take := func(index int, step *webhook.Step) error {
		s.Command.turn.Lock()
		defer s.Command.turn.Unlock()
		select {
		case <-s.Command.Stop:
			return errStopped
		default:
		}
		wanted, err := s.wantedAtItsTurn(ctx, now, caller, entry, &entry.Steps[index], pending.carries(&entry.Steps[index]))
		if err != nil {
			return err
		}
		if !wanted {
			pending.Dropped = append(pending.Dropped, index)
			return renew()
		}
		// This fails if another process took the delivery while it waited.
		if err := renew(); err != nil {
			return err
		}
		if err := s.Command.run(ctx, message, step); err != nil {
			outcome = webhook.Outcome{Cause: err.Error()}
			return nil
		}
		pending.Done = append(pending.Done, index)
		return renew()
	}
	for i, index := range pending.Steps {
		if !pending.Owes(index) {
			continue
		}
		if err := take(index, &message.Steps[i]); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}

// wantedAtItsTurn reports whether a step still matters, minutes after it was taken. If not, and its task may yet come
// back, the ladder learns that it never arrived: a question that was dropped must not count as asked.
func (s *Service) wantedAtItsTurn(
	ctx context.Context, now time.Time, caller tool.Caller, entry *board.Entry, step *board.Step, onlyWay bool,
) (wanted bool, err error) {
	finished := step.TaskID != "" && s.Command.Finished != nil && s.Command.Finished(ctx, step.TaskID)
	err = s.Boards.Update(ctx, now, caller, entry.Board, func(b *board.Board, _ *store.Batch) error {
		b.Dirty = false
		record := b.Memory.Tasks[step.TaskID]
		answered := record.Reply != nil && record.Reply.At.After(entry.At)
		moot := finished || record.Trouble.Left || record.SnoozedAt.After(entry.At)
		wanted = stands(b, entry, step) && !answered
		if wanted && moot && onlyWay {
			b.Memory = b.Memory.Undelivered(map[string]ladder.Step{step.TaskID: {At: entry.At, Action: step.Action, Why: step.Why}})
			b.Dirty = true
		}
		wanted = wanted && !moot
		return nil
	})
	return wanted, err
}

func (c *Command) run(ctx context.Context, message *webhook.Message, step *webhook.Step) error {
	id := message.ID + "_" + store.Digest(step.TaskID)[:8]
	input, err := json.Marshal(struct {
		ID    string    `json:"id"`
		At    time.Time `json:"at"`
		Board string    `json:"board"`
		*webhook.Step
	}{id, message.At.Truncate(time.Second), message.Board, step}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return c.Run(ctx, append(input, '\n'))
}
