package board

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"handoffwatch/core/ladder"
)

// Kind describes a kind of step: who gets it, how it is counted, and what it is called. Delivery, the totals, the report,
// replay, the terminal and the page all go by Kinds, so a new kind is an entry there and the ladder's rule that takes it.
type Kind struct {
	Action ladder.Action

	// AsksPerson says that it is a question. It goes to the person, within their hours, and says how to answer.
	// Any other step goes to the agent in its To.
	AsksPerson bool
	// TellsHolder says that the task's holder gets a copy, so that two agents are not on one job. See also Step.HandsOver.
	TellsHolder bool

	// Fact is how a day's totals store it, and In finds its field of StepCounts, whose JSON key is Key.
	Fact Fact
	In   func(*StepCounts) *int
	Key  string

	// Noun names one, as in "2 nudges".
	Noun string
	// Deed says that some were taken, as in "sent 2 nudges".
	Deed func(count int) string
	// Short says one in a few words, for a table that has a column for the holder.
	Short func(step *Step) string
	// Taken and Thing are followed by the agent's name, if it has one: "Nudged ada", "A nudge for ada".
	Taken, Thing string
}

// StepCounts counts steps by kind, in the order of Kinds.
type StepCounts struct {
	// Revives is absent when zero, so a team that has none gets the totals that it always got.
	Revives   int `json:"revives,omitzero"`
	Nudges    int `json:"nudges"`
	Reassigns int `json:"reassigns"`
	Asked     int `json:"asked"`
}

// Kinds lists the kinds of step, in the ladder's order.
var Kinds = []Kind{
	{
		Action: ladder.Revive,
		Fact:   FactRevive, Key: "revives", In: func(c *StepCounts) *int { return &c.Revives },
		Noun: "revive", Taken: "Revived", Thing: "A revive for",
		Deed: func(count int) string { return "made " + ladder.Count(count, "revive") },
		Short: func(step *Step) string {
			if step.How == ladder.HowLaunch {
				return "launch " + step.To
			}
			return cmp.Or(string(step.How), "revive")
		},
	},
	{
		Action: ladder.Nudge,
		Fact:   FactNudge, Key: "nudges", In: func(c *StepCounts) *int { return &c.Nudges },
		Noun: "nudge", Taken: "Nudged", Thing: "A nudge for",
		Deed: func(count int) string { return "sent " + ladder.Count(count, "nudge") },
		Short: func(step *Step) string {
			if step.Nudge == 0 {
				return "nudge"
			}
			return fmt.Sprintf("nudge %d", step.Nudge)
		},
	},
	{
		Action: ladder.Reassign, TellsHolder: true,
		Fact: FactReassign, Key: "reassigns", In: func(c *StepCounts) *int { return &c.Reassigns },
		Noun: "reassign", Taken: "Offered it to", Thing: "An offer to",
		Deed:  func(count int) string { return "offered " + ladder.Count(count, "task") + " to a backup" },
		Short: func(step *Step) string { return "offer to " + step.To },
	},
	{
		Action: ladder.AskPerson, AsksPerson: true,
		Fact: FactQuestion, Key: "asked", In: func(c *StepCounts) *int { return &c.Asked },
		Noun: "question", Taken: "Asked you", Thing: "A question for you",
		Deed: func(count int) string {
			if count == 1 {
				return "asked a person once"
			}
			return "asked a person " + ladder.Count(count, "time")
		},
		Short: func(step *Step) string { return "ask you: " + strings.ReplaceAll(string(step.Why), "_", " ") },
	},
}

// KindOf returns the kind of an action, with or without "would_". It is nil for one that is no step, such as an answer.
func KindOf(action ladder.Action) *Kind {
	for i := range Kinds {
		if Kinds[i].Action == action.Rung() {
			return &Kinds[i]
		}
	}
	return nil
}

// Kind returns the kind of step that a Fact counts, or nil.
func (f Fact) Kind() *Kind {
	for i := range Kinds {
		if Kinds[i].Fact == f {
			return &Kinds[i]
		}
	}
	return nil
}

// Add adds other's counts.
func (c *StepCounts) Add(other StepCounts) {
	for i := range Kinds {
		*Kinds[i].In(c) += *Kinds[i].In(&other)
	}
}

// Role is the part that a Recipient plays.
type Role int

// The roles. RoleCommand is the local command, which sees every step.
const (
	RoleAgent Role = iota
	RolePerson
	RoleCommand
)

// Recipient is someone who is to hear of a step.
type Recipient struct {
	Role Role
	// Agent is an agent's name as written.
	Agent string
	// Copy says that it is only kept informed, so the step's status does not depend on it.
	Copy bool
}

// IsQuestion reports whether a step goes to the person.
func (s *Step) IsQuestion() bool {
	kind := KindOf(s.Action)
	return kind != nil && kind.AsksPerson
}

// Subject is the id by which a question is answered. It is "" for a notice that takes no answer.
func (s *Step) Subject() string {
	if s.Resumable {
		return ladder.FleetID
	}
	return s.TaskID
}

// HandsOver reports whether a step takes a task from its holder, who is then told.
func (s *Step) HandsOver() bool {
	kind := KindOf(s.Action)
	return kind != nil && kind.TellsHolder || s.How == ladder.HowLaunch
}

// StartsProcess reports whether a step is carried out by the caller, on the agents' machine. A message as well would put two on one job.
func (s *Step) StartsProcess() bool { return s.How == ladder.HowResume || s.How == ladder.HowLaunch }

// Stands reports whether a step that was taken at a time is still worth delivering.
func (b *Board) Stands(step *Step, at time.Time) bool {
	switch {
	case step.TaskID == "":
		return b.NoticeStands(step.Why, at)
	case step.Action == ladder.Revive && !step.HandsOver():
		return b.Memory.TryStands(step.TaskID, at)
	default:
		return b.Memory.Stands(step.TaskID, at)
	}
}

// Recipients lists who is to hear of a step, the one that matters most first. An answer, or a step in shadow mode, has none.
func (s *Step) Recipients() (recipients []Recipient) {
	kind := KindOf(s.Action)
	switch {
	case kind == nil || s.Action != kind.Action:
		return nil
	case kind.AsksPerson:
		recipients = append(recipients, Recipient{Role: RolePerson})
	case !s.Skip.Backup && !s.StartsProcess():
		recipients = append(recipients, Recipient{Agent: s.To})
	}
	if holder := cmp.Or(s.Assignee, s.Holder); s.HandsOver() && holder != "" && !s.Skip.Holder {
		recipients = append(recipients, Recipient{Agent: holder, Copy: true})
	}
	if !s.Skip.Command {
		recipients = append(recipients, Recipient{Role: RoleCommand, Copy: s.IsCopy() || s.StartsProcess()})
	}
	return recipients
}
