// Package agents hears from agents and hands them their inboxes. It declares the check_in tool.
package agents

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/task"
)

const (
	// quotaPercent is the share of the day's quota past which check-ins are refused, so that they never starve watch.
	quotaPercent = 80
	// usualPace is the time between check-ins where the quota allows it.
	usualPace = time.Minute
	day       = 24 * time.Hour
	// maxNote and maxCause keep a session small. A longer text is cut, since a hook cannot ask its agent for a shorter one.
	maxNote  = 300
	maxCause = 100
)

// Service is safe for concurrent use.
type Service struct {
	Records store.Records
	Boards  *board.Boards
}

// Result is what check_in returns.
type Result struct {
	// Agent is the name that was checked in, which the holder of a bound key may not know.
	Agent              string    `json:"agent"`
	Messages           []Message `json:"messages"`
	NextCheckInSeconds int       `json:"next_check_in_seconds"`
	// StallMinutes is the stall time of the board's last call.
	StallMinutes float64 `json:"stall_minutes"`
	tool.Warned
}

// Message is a step that waits for an agent.
type Message struct {
	ID      string        `json:"id"`
	At      time.Time     `json:"at"`
	Board   string        `json:"board"`
	TaskID  string        `json:"task_id"`
	Action  ladder.Action `json:"action"`
	Message string        `json:"message"`
	Call    *ladder.Call  `json:"call,omitzero"`
	// From is set on a handover: the agent that held the task, with its session if that is known.
	From        string `json:"from,omitzero"`
	FromSession string `json:"from_session,omitzero"`
}

// CheckInArgs are the arguments of check_in.
type CheckInArgs struct {
	Agent string `json:"agent" arg:"name" doc:"Your name as the task list has it. A key bound to an agent may omit it."`
	board.Named
	Session string            `json:"session" arg:"id" doc:"Its id, if you run several."`
	TaskID  string            `json:"task_id" arg:"id" doc:"A task that this session now holds. With no session: the one task meant."`
	TaskIDs []string          `json:"task_ids" arg:"id" doc:"All that it holds. Others are let go."`
	State   ladder.AgentState `json:"state" default:"working" doc:"What you are doing."`
	Cause   string            `json:"cause" doc:"Which error or limit."`
	Until   time.Time         `json:"until" doc:"For limited: when the rate limit ends."`
	Note    string            `json:"note" doc:"For needs_person: what you need."`
	Prompt  string            `json:"prompt" arg:"id" doc:"For needs_person: an id that each new prompt changes."`
	Ack     []string          `json:"ack" arg:"entries=1000,max=100" doc:"Ids of messages that you have read."`
}

// CheckCall holds a key that is bound to an agent to that agent.
func (a *CheckInArgs) CheckCall(call tool.Call, c *args.Checker) error {
	bound := call.Caller.Agent
	a.Agent = cmp.Or(a.Agent, bound)
	if task.NameKey(a.Agent) == "" {
		c.Field(&a.Agent).Fail("is required, unless the key is bound to an agent")
	}
	if bound != "" && task.NameKey(a.Agent) != task.NameKey(bound) {
		return fault.New(fault.Forbidden, "This key is bound to the agent %q, and may check in as no other.", bound)
	}
	return nil
}

func (a *CheckInArgs) report(now time.Time) *board.Report {
	checkIn := ladder.CheckIn{
		Agent: a.Agent, Session: a.Session, State: a.State, At: now, TaskID: a.TaskID,
		Cause: task.Cut(a.Cause, maxCause), Note: task.Cut(a.Note, maxNote),
	}
	if a.State == ladder.AgentLimited {
		checkIn.Until = a.Until
	}
	return &board.Report{CheckIn: checkIn, TaskIDs: a.TaskIDs, Prompt: a.Prompt}
}

// Tools declares check_in.
func (s *Service) Tools() []tool.Tool {
	return []tool.Tool{tool.Prepared(tool.Spec{
		Name: "check_in", Title: "Check in as an agent", Set: tool.Watch, Function: "checkin",
		NeedsKey: true, BoundWorker: true, QuotaPercent: quotaPercent, Idempotent: true,
		Description: "Say that you are alive, and fetch your messages. Each comes until you pass its id in ack. " +
			"Call again after next_check_in_seconds, or when your state changes.",
	}, s.prepare)}
}

func (s *Service) prepare(ctx context.Context, call tool.Call, a *CheckInArgs) (tool.Work[Result], error) {
	first, err := s.Boards.Load(ctx, call.Now, call.Caller, a.Board)
	if err != nil {
		return nil, fmt.Errorf("read the board: %w", err)
	}
	if err := s.Boards.CheckRoom(ctx, call.Now, first); err != nil {
		return nil, err
	}
	call.Quota.Joins = joins(call.Now, first, a)
	return func(ctx context.Context) (*Result, error) {
		result := &Result{}
		return result, s.Boards.Update(ctx, call.Now, first, func(b *board.Board, batch *store.Batch) (*board.Entry, error) {
			settings := b.LastSettings.OnBoard(&b.Record)
			*result = Result{Agent: a.Agent, StallMinutes: settings.Policy().Stall.Minutes()}
			for _, m := range b.CheckIn(batch, a.report(call.Now), a.Ack) {
				result.Messages = append(result.Messages, Message{
					ID: m.ID(), At: m.At.Truncate(time.Second), Board: b.Name, TaskID: m.TaskID, Action: m.Action, Message: m.Message, Call: m.Call,
					From: m.From, FromSession: m.FromSession,
				})
			}
			result.NextCheckInSeconds = int(pace(call, b).Seconds())
			result.Warn(b.Agents.Warnings()...)
			return nil, nil
		})
	}, nil
}

// joins says how a check-in changes the number of the account's sessions that have checked in today and have not ended.
func joins(now time.Time, b *board.Board, a *CheckInArgs) (change int) {
	if a.State != ladder.AgentEnded {
		change++
	}
	agent := task.NameKey(a.Agent)
	for _, s := range b.Agents.Sessions {
		if s.Session == a.Session && task.NameKey(s.Agent) == agent && s.State != ladder.AgentEnded && !s.At.Before(now.Truncate(day)) {
			change--
		}
	}
	return change
}

// pace spreads what is left of the day's check-ins over the rest of the day, and over the account's sessions.
// They get half of what is left of the budget, so they alone never spend it.
func pace(call tool.Call, b *board.Board) time.Duration {
	quota := call.Quota
	if quota.Limit == 0 {
		return usualPace
	}
	dayLeft := call.Now.Truncate(day).Add(day).Sub(call.Now)
	callsLeft := min(quota.Limit*quotaPercent/100-quota.Used, quota.Affordable/2)
	// Just after midnight, the board knows of sessions that have yet to check in.
	sessions := max(quota.Sessions, b.Agents.Active(call.Now.Add(-2*time.Hour)), 1)
	return max(dayLeft/time.Duration(max(callsLeft/sessions, 1)), usualPace)
}
