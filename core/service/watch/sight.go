package watch

import (
	"context"
	"fmt"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/tracker"
)

// retellAfter spaces the attempts to tell a person whose route keeps failing.
const retellAfter = time.Hour

// Sight is what the source of a pass came back with: a list, trouble with the board as a whole, or both.
//
//	a caller's list         List
//	a schedule's source     List and FromSource
//	a read that fails       Trouble, once board.Failures says so
//	a board's last list     List, ListAge and Trouble
type Sight struct {
	// List is nil if there is none to judge. No step is then taken on any task.
	List *tracker.Board
	// ListAge is zero for a list that shows the board as it is now.
	ListAge time.Duration
	// FromSource says that List was read from the source of the board's schedule.
	FromSource bool
	// Trouble says why the board is not being watched as it should be, and since when. The person is told once.
	Trouble board.Notice
	// Notices are further steps that are about no task.
	Notices []board.Step
	// Confirm, if there is one, checks that the sight still holds for the board as it is read. It runs first, and again
	// after each version conflict. It may amend the sight, and add to the commit.
	Confirm func(*board.Board, *store.Batch) error
}

// Unreadable is the sight of a list that has failed to be read since a time. message is safe to show.
func Unreadable(since time.Time, message string) Sight {
	return Sight{Trouble: board.Notice{Why: board.WhySourceDown, Since: since, Message: message}}
}

// see puts on the board what the sight says of it as a whole.
func (s *Service) see(ctx context.Context, pass *Pass, batch *store.Batch) error {
	b := pass.Board
	if pass.Confirm != nil {
		if err := pass.Confirm(b, batch); err != nil {
			return err
		}
	}
	if pass.Trouble.Why != "" {
		b.RaiseNotice(pass.Trouble.Why, pass.Trouble.Since, pass.Trouble.Message)
	}
	if pass.List == nil || pass.ListAge > 0 {
		return nil
	}
	// A fresh list shows that its caller is alive and can read it, but a caller's own says nothing of a schedule's source.
	b.EndNotice(board.WhyBoardSilent)
	whole := pass.Machine == nil || !pass.Machine.Partial
	if whole && (b.Schedule == nil || b.KeepsList() || pass.FromSource) {
		b.EndNotice(board.WhySourceDown)
	}
	if !b.KeepsList() {
		return nil
	}
	return s.Boards.KeepLastList(ctx, pass.Now, b, *pass.List)
}

// announce returns the step that tells the person of the sight's Trouble, if one is owed, and notes that on the board.
// nextAsk is when they can next be told something, or zero if nothing reaches them.
func (p *Pass) announce(nextAsk time.Time) []board.Step {
	b, n := p.Board, &p.Board.Notice
	owed := n.At.IsZero() || n.Lost && p.Now.Sub(n.At).Abs() >= retellAfter
	if !owed || b.Caller.Plan != tool.Pro {
		return nil
	}
	if !nextAsk.Equal(p.Now) {
		p.WakeAt(nextAsk)
		return nil
	}
	n.At, n.Lost = p.Now, false
	message := fmt.Sprintf("Board %s is not being watched. %s", b.Name, n.Message)
	if n.Why == board.WhyBoardSilent {
		message = fmt.Sprintf("Board %s has sent no task list for %s. %s", b.Name, ladder.Span(p.Now.Sub(n.Since)), n.Message)
	}
	return []board.Step{{Action: ladder.AskPerson, Why: n.Why, Message: message}}
}
