package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
)

// What can be wrong with a board, beside a sweep's notice.
const (
	WhyNotWatched ladder.Why = "not_watched"
	WhyNotSwept   ladder.Why = "not_swept"
	WhyProEnded   ladder.Why = "pro_ended"
)

// Problem is why a whole board needs the person.
type Problem struct {
	Why ladder.Why `json:"why"`
	// Since is zero where it is not known.
	Since   time.Time `json:"since,omitzero"`
	Message string    `json:"message,omitzero"`
	// Unreached says that the message about it never arrived.
	Unreached bool `json:"unreached,omitzero"`
}

// Open is a question that waits for the person. If it has been sent, Why and Message are as it was last sent.
type Open struct {
	// Question is its id, which answer takes.
	Question string     `json:"question"`
	Board    string     `json:"board"`
	TaskID   string     `json:"task_id"`
	Title    string     `json:"title,omitzero"`
	Assignee string     `json:"assignee,omitzero"`
	Why      ladder.Why `json:"why,omitzero"`
	Message  string     `json:"message,omitzero"`
	// Choices are the answers that fit it.
	Choices []ladder.Choice `json:"choices"`
	// Prompt is set if it is about an agent that waits at one. One that holds up no task has the TaskID "session:…".
	Prompt *Prompt `json:"prompt,omitzero"`
	// Since is when its trouble was first seen.
	Since time.Time `json:"since"`
	// Unreached says that the question never arrived, and DeliveryError why its last attempt failed.
	Unreached     bool   `json:"unreached,omitzero"`
	DeliveryError string `json:"delivery_error,omitzero"`

	askedAt time.Time
}

// Prompt names a session that waits for the person.
type Prompt struct {
	Agent   string    `json:"agent"`
	Session string    `json:"session,omitzero"`
	Since   time.Time `json:"since"`
}

// silent reports whether a board has had no list for a day. A quiet board is written only by its first call of
// each UTC day, so yesterday's is not silent until its caller has had some hours of today to come round.
func silent(asOf, now time.Time) bool {
	const grace = 3 * time.Hour
	endOfDay := asOf.Truncate(day).Add(day)
	return !asOf.IsZero() && now.Sub(asOf) >= day && now.Sub(endOfDay) >= grace
}

// proEnded reports whether the loss of Pro has left a board without the watch that the person expects.
func proEnded(record *board.Record, plan tool.Plan) bool {
	return plan != tool.Pro && record.ReliesOnPro()
}

// fleetDown reports whether a board has an outage that has lasted long enough to tell the person.
func fleetDown(record *board.Record) bool {
	return record.Memory.Outage.Down() && record.Memory.Outage.Message != ""
}

// problemOf returns nil for a board that is being watched, or has nothing under way.
func problemOf(record *board.Record, plan tool.Plan, now time.Time) *Problem {
	notice, counts, outage := &record.Notice, &record.Snapshot.Counts, record.Memory.Outage
	underWay := counts.OK + counts.Stalled + counts.Failing + counts.Waiting
	switch {
	case proEnded(record, plan):
		return &Problem{Why: WhyProEnded, Message: "Nothing is being watched for you: without Pro no board is swept, no agent is nudged " +
			"and no question is sent. Open questions can still be answered. The usage tool shows how to get Pro again."}
	case notice.Why != "":
		since := cmp.Or(notice.Since, notice.At).Truncate(time.Second)
		return &Problem{Why: notice.Why, Since: since, Message: notice.Message, Unreached: notice.Lost}
	case fleetDown(record) && !silent(record.Snapshot.AsOf, now):
		return &Problem{Why: ladder.WhyFleetDown, Since: outage.Since.Truncate(time.Second), Message: outage.Message, Unreached: outage.Lost}
	case silent(record.Snapshot.AsOf, now) && underWay > 0:
		return &Problem{Why: WhyNotWatched, Since: record.Snapshot.AsOf, Message: "Its last list had " + ladder.Count(underWay, "task") +
			" under way. Restart whatever calls watch, or forget the board if its work is over."}
	}
	return nil
}

// overdueSweep returns nil unless a sweep is so late that nothing can be sweeping.
func overdueSweep(schedule *board.ShownSchedule, now time.Time) *Problem {
	const late = 15 * time.Minute
	due := schedule.NextSweepAt
	if due.IsZero() || now.Sub(due) < late {
		return nil
	}
	return &Problem{Why: WhyNotSwept, Since: due, Message: "Its sweep is overdue. Check that `serve` or `sweep` is running."}
}

// openQuestions lists a board's tasks that wait for the person, with what the board's own record knows of them.
func openQuestions(listed *board.Listed, now time.Time) (questions []Open) {
	for _, q := range listed.Questions(&listed.Agents, now) {
		open := Open{
			Question: q.ID, Board: listed.Name, TaskID: q.TaskID, Title: cmp.Or(q.Title, listed.Snapshot.TitleOf(q.TaskID)), Assignee: q.Assignee,
			Why: q.Why, Message: ladder.AsItStands(q.Message, q.Choices), Choices: q.Choices, Since: q.Since.Truncate(time.Second),
			Unreached: listed.Memory.Place(q.TaskID).Unreached, askedAt: q.AskedAt,
		}
		if q.Prompt != nil {
			open.Prompt = &Prompt{Agent: q.Prompt.Agent, Session: q.Prompt.Session, Since: q.Prompt.Since.Truncate(time.Second)}
		}
		questions = append(questions, open)
	}
	return questions
}

// addQuestions appends as many as a result has room for.
func addQuestions(all, more []Open) []Open {
	return append(all, more[:min(len(more), maxOpen-len(all))]...)
}

// quoteQuestions sorts the open questions, oldest first, and takes their words from the log: of 100 entries at most.
func (s *Service) quoteQuestions(ctx context.Context, now time.Time, view *board.View, open []Open) error {
	const maxEntries, atOnce = 100, 8
	slices.SortFunc(open, func(a, b Open) int {
		return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.Board, b.Board), strings.Compare(a.TaskID, b.TaskID))
	})
	asked := map[board.Span]map[string]*Open{}
	for i := range open {
		span := board.Span{Board: open[i].Board, At: open[i].askedAt.UTC()}
		if asked[span] == nil && len(asked) < maxEntries && !span.At.IsZero() {
			asked[span] = map[string]*Open{}
		}
		if asked[span] != nil {
			asked[span][open[i].TaskID] = &open[i]
		}
	}
	var readers errgroup.Group
	readers.SetLimit(atOnce)
	for span, questions := range asked {
		readers.Go(func() error {
			return s.boards.ViewLog(ctx, now, view, span, func(logged *board.Logged) bool {
				quote(logged, questions)
				return len(questions) > 0
			})
		})
	}
	return readers.Wait()
}

// quote fills in the questions that an entry asked, and takes them out of the map.
func quote(logged *board.Logged, questions map[string]*Open) {
	for i := range logged.Steps {
		step := &logged.Steps[i]
		open := questions[step.TaskID]
		if open == nil || !step.IsQuestion() {
			continue
		}
		open.Title, open.Assignee = step.Title, step.Assignee
		open.Why, open.Message = step.Why, ladder.AsItStands(step.Message, open.Choices)
		open.DeliveryError = logged.Deliveries[step.Via].Cause
		delete(questions, step.TaskID)
	}
}
