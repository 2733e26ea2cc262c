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
	"handoffwatch/core/store"
)

// commandWait is how long a call waits for the command, as it would for a route. Slower steps go on behind it.
const commandWait = 3 * time.Second

// errStopped ends an attempt that is not counted. Its delivery is due again when the lease ends.
var errStopped = errors.New("delivery: the command takes no more steps")

// Command is a local program that is given each step of some boards. Steps take turns, since a command that types
// into a terminal cannot run beside itself.
type Command struct {
	Account string
	// Serves says which boards those are.
	Serves func(board string) bool
	// Run takes a step's JSON, in well under a minute. An error is a failed attempt, and its text the cause.
	Run func(ctx context.Context, step []byte) error
	// Finished reports whether a task has been finished since the board last saw its list. It may be nil.
	Finished func(ctx context.Context, board, taskID string) bool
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
	return c != nil && c.Account == account && c.Serves(board)
}

func (c *Command) has(key store.Key) bool {
	if c == nil {
		return false
	}
	_, queued := c.queued.Load(key)
	return queued
}

// commands is the channel of the local Command. That sees every step, and carries those that nothing else does.
type commands struct{}

func (commands) reaches(ways Ways, to board.Recipient) bool {
	return ways.command && to.Role == board.RoleCommand
}

func (commands) accept(out *outbox, index int, _ board.Recipient) int {
	return out.push(index, board.ByCommand, webhook.Route{}).number()
}

func (commands) ready(s *Service, p *parcel) bool {
	return s.Command.serves(p.caller.Account, p.entry.Board)
}

// send makes an attempt that may outlast its caller. If it does, p is left as it was.
func (commands) send(ctx context.Context, s *Service, p *parcel) error {
	c, own, ended := s.Command, *p, make(chan error, 1)
	c.queued.Store(own.meta.Key, true)
	c.running.Go(func() {
		err := s.runCommand(context.WithoutCancel(ctx), &own)
		c.queued.Delete(own.meta.Key)
		ended <- err
	})
	limit := time.After(commandWait)
	if p.first && c.Awaited {
		limit = nil
	}
	select {
	case err := <-ended:
		*p = own
		return err
	case <-limit:
		return nil
	}
}

// runCommand runs the command for each step that it has not yet taken, and stores its progress, so that a retry repeats none.
func (s *Service) runCommand(ctx context.Context, p *parcel) error {
	message, err := s.compose(ctx, p)
	if err != nil {
		return err
	}
	outcome, began := webhook.Outcome{Delivered: true}, time.Now()
	renewLease := func() error {
		p.meta.Due = p.now.Add(time.Since(began) + lease)
		return persist(ctx, func(ctx context.Context) error { return s.save(ctx, p) })
	}
	take := func(index int, step *webhook.Step) error {
		s.Command.turn.Lock()
		defer s.Command.turn.Unlock()
		select {
		case <-s.Command.Stop:
			return errStopped
		default:
		}
		wanted, err := s.wantedAtItsTurn(ctx, p, &p.entry.Steps[index])
		if err != nil {
			return err
		}
		if !wanted {
			p.Dropped = append(p.Dropped, index)
			return renewLease()
		}
		// This fails if another process took the delivery while it waited.
		if err := renewLease(); err != nil {
			return err
		}
		if ran := s.Command.run(ctx, &message, step); !ran.Delivered {
			outcome = ran
			return nil
		}
		p.Done = append(p.Done, index)
		return renewLease()
	}
	for i, index := range p.Steps {
		if !p.Owes(index) {
			continue
		}
		if err := take(index, &message.Steps[i]); errors.Is(err, errStopped) {
			return nil
		} else if err != nil {
			return store.IgnoreConflict(err)
		}
	}
	return s.record(ctx, p, outcome)
}

// wantedAtItsTurn reports whether a step still matters, minutes after it was taken. If not, and its task may yet come
// back, the ladder learns that it never arrived: a question that was dropped must not count as asked.
func (s *Service) wantedAtItsTurn(ctx context.Context, p *parcel, step *board.Step) (wanted bool, err error) {
	taken := p.entry.At
	finished := step.TaskID != "" && s.Command.Finished != nil && s.Command.Finished(ctx, p.entry.Board, step.TaskID)
	err = s.Boards.UpdateByName(ctx, p.now, p.caller, p.entry.Board, func(b *board.Board, _ *store.Batch) (*board.Entry, error) {
		record := b.Memory.Tasks[step.TaskID]
		answered := record.Reply != nil && record.Reply.At.After(taken)
		// Work that was closed without passing its gate is finished only on the list.
		owed := record.Gate != nil && record.Gate.Owed
		moot := (finished || record.Trouble.Left) && !owed || record.SnoozedAt.After(taken)
		wanted = b.Stands(step, taken) && !answered
		if wanted && moot && p.carries(step) {
			b.Memory = b.Memory.Undelivered(map[string]ladder.Step{step.TaskID: {At: taken, Action: step.Action, Why: step.Why}})
		}
		wanted = wanted && !moot
		return nil, nil
	})
	return wanted, err
}

func (c *Command) run(ctx context.Context, message *webhook.Message, step *webhook.Step) webhook.Outcome {
	id := message.ID + "_" + store.Digest(step.TaskID)[:8]
	input, err := json.Marshal(struct {
		ID    string    `json:"id"`
		At    time.Time `json:"at"`
		Board string    `json:"board"`
		*webhook.Step
	}{id, message.At.Truncate(time.Second), message.Board, step}, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = c.Run(ctx, append(input, '\n'))
	}
	if err != nil {
		return webhook.Outcome{Cause: err.Error()}
	}
	return webhook.Outcome{Delivered: true}
}
