package history

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

// Actions is what actions returns.
type Actions struct {
	Actions []Action `json:"actions"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitzero"`
	Note       string `json:"note,omitzero"`
	tool.Warned
}

// Action is one logged step. A notice about a whole board has no TaskID.
type Action struct {
	At      time.Time     `json:"at"`
	Board   string        `json:"board"`
	TaskID  string        `json:"task_id,omitzero"`
	Title   string        `json:"title,omitzero"`
	Action  ladder.Action `json:"action"`
	How     ladder.How    `json:"how,omitzero"`
	To      string        `json:"to,omitzero"`
	Nudge   int           `json:"nudge,omitzero"`
	Why     ladder.Why    `json:"why,omitzero"`
	Message string        `json:"message"`
	Call    *ladder.Call  `json:"call,omitzero"`
	// Choice, By and Note belong to the action "answer".
	Choice ladder.Choice `json:"choice,omitzero"`
	By     string        `json:"by,omitzero"`
	Note   string        `json:"note,omitzero"`
	// Delivery is empty for an answer, and for a step in shadow mode. DeliveryError is why its last attempt failed.
	Delivery      board.Status `json:"delivery,omitzero"`
	DeliveryError string       `json:"delivery_error,omitzero"`

	// cursor is where a page that begins with this step starts.
	cursor cursor
}

// cursor is a place in an account's own log. It names no account, so it can reach no other.
type cursor struct {
	entry string
	step  int
}

func (c cursor) String() string { return c.entry + "_" + strconv.Itoa(c.step) }

// ActionsArgs are the arguments of actions.
type ActionsArgs struct {
	board.Only
	Limit  int    `json:"limit" arg:"min=1,max=200" default:"50" doc:"At most 200."`
	Cursor string `json:"cursor" arg:"max=100" doc:"The next_cursor of the page before."`

	from cursor
}

// Check reads the cursor.
func (a *ActionsArgs) Check(c *args.Checker) {
	if !c.Given(&a.Cursor) {
		return
	}
	entry, number, _ := strings.Cut(a.Cursor, "_")
	step, err := strconv.Atoi(number)
	if err != nil || step < 0 || !board.IsEntryID(entry) {
		c.Field(&a.Cursor).Fail("must be the next_cursor of an earlier page")
	}
	a.from = cursor{entry, step}
}

// Shrink ends the page sooner. The cursor leads on to the rest.
func (r *Actions) Shrink(excess int) bool {
	whole := r.Actions
	if tool.DropLast(&r.Actions, 1, &excess) == 0 {
		return false
	}
	r.NextCursor = whole[len(r.Actions)].cursor.String()
	return true
}

func init() { tools.Add((*Service).actionsTool) }

func (s *Service) actionsTool() tool.Tool {
	return tool.New(tool.Spec{
		Name: "actions", Title: "List the steps taken", Set: tool.Watch, Function: "actions", ReadOnly: true, Idempotent: true,
		Description: "Steps and answers of the last 35 days, newest first, with their delivery.",
	}, s.actions)
}

func (s *Service) actions(ctx context.Context, call tool.Call, a *ActionsArgs) (*Actions, error) {
	page := &Actions{Note: noteFor(call.Caller)}
	if call.Caller.Keyless() {
		return page, nil
	}
	view := board.NewView(call.Caller)
	var statusErr error
	err := s.boards.ViewLog(ctx, call.Now, view, board.Span{Board: a.Board, From: a.from.entry}, func(logged *board.Logged) bool {
		for i := range logged.Steps {
			if logged.ID == a.from.entry && i < a.from.step || logged.Steps[i].IsCopy() {
				continue
			}
			if len(page.Actions) == a.Limit {
				page.NextCursor = cursor{logged.ID, i}.String()
				return false
			}
			action := showAction(logged, i)
			action.Delivery, statusErr = s.boards.StatusOf(ctx, call.Now, view, logged, i)
			if statusErr != nil {
				return false
			}
			page.Actions = append(page.Actions, action)
		}
		return true
	})
	page.Warn(s.boards.Damage(ctx, call.Now, view)...)
	return page, cmp.Or(err, statusErr)
}

func showAction(logged *board.Logged, index int) Action {
	step := &logged.Steps[index]
	return Action{
		At: logged.At.Truncate(time.Second), Board: logged.Board, TaskID: step.TaskID, Title: step.Title, Action: step.Action,
		How: step.How, To: step.To, Nudge: step.Nudge, Why: step.Why, Message: step.Message, Call: step.Call,
		Choice: step.Choice, By: step.By, Note: step.Note,
		DeliveryError: logged.Deliveries[step.Via].Cause, cursor: cursor{logged.ID, index},
	}
}
