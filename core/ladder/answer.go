package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// MaxNote is the most characters that an answer's note may have.
const MaxNote = 1000

// Choice is how the person settles a question.
type Choice string

// The choices.
const (
	ChoiceMine   Choice = "mine"
	ChoiceGive   Choice = "give"
	ChoiceNudge  Choice = "nudge"
	ChoiceSnooze Choice = "snooze"
	ChoiceIgnore Choice = "ignore"
	// ChoiceResume is only for a task whose session is dead, so Choices does not list it.
	ChoiceResume Choice = "resume"
)

// Choices lists every Choice.
func Choices() []Choice {
	return []Choice{ChoiceMine, ChoiceGive, ChoiceNudge, ChoiceSnooze, ChoiceIgnore}
}

// Answer is what the person says about a task.
type Answer struct {
	Choice Choice
	// To is the agent that ChoiceGive offers the task to.
	To string
	// Span is the length of ChoiceSnooze. Zero means a day.
	Span     time.Duration
	Note, By string
	// Criteria are the task's done criteria, for the notes of ChoiceGive.
	Criteria string
	// Tracker is as Policy.Tracker.
	Tracker string
	// Title is used where the memory has none for the task.
	Title string
	// Shadow says that the board is in shadow mode: no call is returned, and messages say "would".
	Shadow bool
	// Question is the open one about the task, or nil. With it, a prompt can be answered before its task has a ladder.
	Question *OpenQuestion
}

// Reply is an Answer as it is remembered.
type Reply struct {
	At      time.Time `json:"at"`
	Choice  Choice    `json:"choice"`
	To      string    `json:"to,omitzero"`
	Minutes float64   `json:"minutes,omitzero"`
	Note    string    `json:"note,omitzero"`
	By      string    `json:"by,omitzero"`
	// Holder is the assignee's NameKey at the time.
	Holder string `json:"holder,omitzero"`
	// Ended says that its effect is over. It is kept for a week, so that a used link can say who answered.
	Ended bool `json:"ended,omitzero"`
	// Away says that an allow or a deny came from a link or the phone.
	Away bool `json:"away,omitzero"`
	// Undo is the climb that it ended, until the task moves.
	Undo Climb `json:"undo,omitzero"`
}

// Answered is what an Answer did.
type Answered struct {
	// Repeated says that the same answer was already in force, and nothing changed.
	Repeated        bool
	Title, Assignee string
	// Holder is the Assignee, or else the default holder.
	Holder string
	// Until is when ChoiceMine or ChoiceSnooze ends.
	Until time.Time
	// Message tells the person what happens next.
	Message string
	// Offer, Handover and Call are the message, what the new agent reads in its place, and the tracker call of ChoiceGive.
	Offer, Handover string
	Call            *Call
}

// answered reports whether an answer with this choice is in force.
func (r *Record) answered(choice Choice) bool {
	return r.Reply != nil && r.Reply.Choice == choice && !r.Reply.Ended
}

func (r *Record) endReply(choice Choice) {
	if r.answered(choice) {
		r.Reply.Ended = true
	}
}

// normalized checks an answer, and drops what its choice does not use.
func (a Answer) normalized() (Answer, error) {
	a.To, a.Note, a.By = strings.TrimSpace(a.To), strings.TrimSpace(a.Note), strings.TrimSpace(a.By)
	if a.Choice != ChoiceGive {
		a.To = ""
	}
	a.Span = cmp.Or(a.Span, day)
	if a.Choice != ChoiceSnooze {
		a.Span = 0
	}
	var wrong []fault.Field
	check := func(ok bool, path, message string) {
		if !ok {
			wrong = append(wrong, fault.Field{Path: path, Message: message})
		}
	}
	fits := func(path, value string, limit int) {
		check(utf8.RuneCountInString(value) <= limit, path, "is longer than "+Count(limit, "character"))
	}
	check(slices.Contains(Choices(), a.Choice) || a.Choice == ChoiceResume, "choice", "must be mine, give, nudge, resume, snooze or ignore")
	check(a.Choice != ChoiceGive || task.NameKey(a.To) != "", "to", "is required for give: name the agent that should take the task")
	check(a.Span >= 0 && a.Span <= task.MaxDuration, "minutes", "must be between zero and ten years")
	fits("to", a.To, task.MaxName)
	fits("by", a.By, task.MaxName)
	fits("note", a.Note, MaxNote)
	if len(wrong) > 0 {
		return a, fault.OfFields(fault.Invalid, wrong)
	}
	return a, nil
}

// promptBegan is the start of the prompt that an answer is about, or zero.
func (a Answer) promptBegan() time.Time {
	if a.Question == nil || a.Question.Prompt == nil {
		return time.Time{}
	}
	return a.Question.Prompt.Since.UTC()
}

// Answer applies the person's answer to a task that has a ladder. After an error, or when
// Answered.Repeated is set, the Memory is the one that it was called on.
func (m Memory) Answer(id string, answer Answer, now time.Time) (Memory, Answered, error) {
	if answer.Choice == ChoiceUndo {
		m, result := m.undo(id, now)
		return m, result, nil
	}
	answer, err := answer.normalized()
	if err != nil {
		return m, Answered{}, err
	}
	if id == FleetID {
		return m.answerFleet(answer, now)
	}
	given, prompted := m, answer.Question != nil && answer.Question.Prompt != nil
	if prompted && len(answer.Question.Choices) == 0 {
		return m, Answered{}, fault.New(fault.Invalid, "This prompt holds up no task that is watched. Please answer it in its session.")
	}
	if prompted {
		m = m.withLadderFor(answer.Question, now)
	}
	record := m.Tasks[id]
	if !record.answerable(now) {
		return m, Answered{}, record.unanswerable(id)
	}
	result := Answered{Title: cmp.Or(record.Ladder.Title, answer.Title), Assignee: m.assigneeOf(id)}
	result.Repeated = !prompted && record.repeats(answer, now)
	result.Holder = cmp.Or(result.Assignee, record.Ladder.DefaultHolder)
	switch {
	case result.Repeated:
	case answer.Choice == ChoiceResume && !record.Ladder.Resumable:
		return given, Answered{}, fault.At(fault.Invalid, "choice", "this task has no session that is known to be dead and can be resumed")
	case answer.Choice == ChoiceNudge && record.Ladder.Resting:
		return given, Answered{}, fault.At(fault.Invalid, "choice", "its plan is too old to be watched: edit that first, or answer give")
	case answer.Choice == ChoiceNudge && result.Holder == "":
		return given, Answered{}, fault.At(fault.Invalid, "choice", "nobody holds this task, so nobody can be nudged: answer give or mine")
	case answer.Choice == ChoiceGive && task.NameKey(answer.To) == cmp.Or(record.Ladder.Holder, task.NameKey(record.Ladder.DefaultHolder)):
		return given, Answered{}, fault.At(fault.Invalid, "to", "already holds this task: name another agent, or answer nudge")
	default:
		m = m.apply(id, answer, &result, now.UTC())
	}
	result.describe(id, m.Tasks[id], &answer)
	return m, result, nil
}

// withLadderFor makes a task answerable that a prompt holds up, even if no call has seen that yet.
func (m Memory) withLadderFor(question *OpenQuestion, now time.Time) Memory {
	return m.amend(question.TaskID, now, func(record *Record) {
		if record.Ladder == nil {
			record.Ladder = &Ladder{Holder: task.NameKey(question.Assignee)}
		}
		if question.Assignee == "" {
			record.Ladder.DefaultHolder = question.Holder
		}
		record.Ladder.Excused = record.Ladder.Excused || !record.answerable(now)
	})
}

// unanswerable is the refusal of an answer about a task that waits for none. A person may read it, so it is a whole sentence.
func (r *Record) unanswerable(id string) error {
	label, why := quote(id, task.MaxID), "is not stuck on this board"
	if r.Gone != "" {
		why = r.Gone.Words()
	}
	refusal := fault.At(fault.NotFound, "task_id", "%s %s", label, why)
	refusal.Message = "The task " + label + " " + why + ", so there is nothing to answer."
	return refusal
}

// answerable reports whether a task has had a step, and has not really recovered since.
func (r *Record) answerable(now time.Time) bool {
	if r.Ladder == nil || r.expired(now) || r.Gone != "" {
		return false
	}
	return r.Ladder.begun() || r.Ladder.Excused || r.Trouble.State != ""
}

// assigneeOf returns the holder of a task that has a ladder: as written, where that is known.
func (m Memory) assigneeOf(id string) string {
	record := m.Tasks[id]
	if name, listed := m.assignee(id); listed {
		return name
	}
	if record.Gate != nil && record.Gate.Assignee != "" {
		return record.Gate.Assignee
	}
	return record.Ladder.Holder
}

// repeats reports whether the same answer is still in force.
func (r *Record) repeats(answer Answer, now time.Time) bool {
	if !r.answered(answer.Choice) || r.lapsed(now) {
		return false
	}
	return task.NameKey(r.Reply.To) == task.NameKey(answer.To) && r.Reply.Minutes == answer.Span.Minutes() && r.Reply.Note == answer.Note
}

// until is when the answer ends by the clock. Zero means that it does not.
func (r *Record) until() time.Time {
	switch r.Reply.Choice {
	case ChoiceMine:
		return r.Reply.At.Add(week)
	case ChoiceSnooze:
		return r.Snoozed
	default:
		return time.Time{}
	}
}

func (r *Record) lapsed(now time.Time) bool {
	return (r.Reply.Choice == ChoiceMine || r.Reply.Choice == ChoiceSnooze) && !r.until().After(now)
}

func (m Memory) apply(id string, answer Answer, result *Answered, now time.Time) Memory {
	tried := jobs{tried: m.Tried}
	m = m.amend(id, now, func(record *Record) {
		ladder, undo := record.Ladder, record.keptForUndo(now)
		record.Reply = &Reply{
			At: now, Choice: answer.Choice, To: answer.To, Minutes: answer.Span.Minutes(), Note: answer.Note, By: answer.By, Holder: ladder.Holder,
		}
		if answer.Choice == ChoiceMine || answer.Choice == ChoiceIgnore || answer.Choice == ChoiceSnooze {
			record.Reply.Undo = undo
		}
		// An answer comes after its question, even where two clocks disagree.
		for _, asked := range []time.Time{ladder.Last.At, answer.promptBegan()} {
			if asked.Sub(now) <= ClockSkew {
				record.Reply.At = latest(record.Reply.At, asked)
			}
		}
		record.snooze(answer.Span, now)
		if answer.Choice == ChoiceSnooze {
			return
		}
		nudges := ladder.Nudges
		ladder.Climb, ladder.Restarts = Climb{}, 0
		if answer.Choice == ChoiceNudge || answer.Choice == ChoiceResume {
			record.sendBack()
		}
		if answer.Choice == ChoiceResume {
			ladder.AskedAt = time.Time{} // They must hear at once if it fails.
		}
		if answer.Choice == ChoiceNudge && record.Gate != nil {
			record.Gate.NeedsReview = false // The person has looked, and sends it back.
		}
		if answer.Choice != ChoiceGive {
			return
		}
		record.giveBack(answer.To)
		marker := newMarker(id, answer.To, now, m.usesMarker)
		offered := NewTask{Title: markedTitle(id, result.Title, marker), AssignedTo: answer.To, Notes: givenNotes(id, result.Holder, answer)}
		ladder.Climb = Climb{Began: now, Nudges: nudges, Offered: offered}
		ladder.Last = Step{At: now, Action: Reassign, To: answer.To}
		offer := Offer{Marker: marker, From: ladder.Holder, DefaultHolder: task.NameKey(ladder.DefaultHolder), At: now}
		record.Offers = append(record.Offers, offer)
		record.Job = cmp.Or(record.Job, fingerprint(id))
		tried.own()
		tried.add(record.Job, task.NameKey(answer.To))
	})
	m.Tried = tried.tried
	return m
}

// sendBack gives a task back to its holder, with a new count of tries.
func (r *Record) sendBack() {
	r.Revival, r.Streak = nil, Streak{}
	for i := range r.Offers {
		r.Offers[i].SentBack = true
	}
}

// RenewOffer counts a task's cooldown from now, for an offer that is sent later than it was made.
func (m Memory) RenewOffer(id string, now time.Time) Memory {
	if ladder := m.Tasks[id].Ladder; ladder == nil || !ladder.reassigned() {
		return m
	}
	return m.amend(id, now, func(record *Record) { record.Ladder.Last.At = latest(record.Ladder.Last.At, now.UTC()) })
}

func (m Memory) usesMarker(marker string) bool {
	for _, record := range m.Tasks {
		if slices.ContainsFunc(record.Offers, func(offer Offer) bool { return offer.Marker == marker }) {
			return true
		}
	}
	return false
}

// describe says what the answer that a record holds will bring about.
func (a *Answered) describe(id string, record Record, answer *Answer) {
	label, reply, shadow := Label(id, a.Title), record.Reply, answer.Shadow
	is, hear := "is", "You hear again"
	if shadow {
		is, hear = "would be", "You would hear again"
	}
	a.Until = wholeSecond(record.until())
	switch reply.Choice {
	case ChoiceMine:
		a.Message = label + " is yours. It is left alone until it finishes or changes holder, or until " + timestamp(a.Until) + "."
	case ChoiceIgnore:
		a.Message = label + " is ignored until it is next updated."
	case ChoiceSnooze:
		a.Message = label + " is snoozed until " + timestamp(a.Until) + "."
	case ChoiceNudge:
		when := " at the next pass"
		if record.Ladder.Excused {
			when = " unless it moves before it is next stalled"
		}
		a.Message = a.Holder + " " + is + " nudged about " + label + when + ", and its ladder starts afresh."
	case ChoiceResume:
		a.Message = "The session of " + label + " " + is + " resumed at the next pass. " + hear + " if that fails."
	case ChoiceGive:
		a.Message = label + " " + is + " offered to " + reply.To + ". " + hear + " if nobody picks it up."
		a.Offer = text.Line(label + " is not moving, and a person stepped in." + personsNote(reply.Note) + handOver(a.Holder, reply.To, !shadow))
		if record.Ladder.reassigned() && !shadow {
			a.Call = &Call{Tool: addTask, Arguments: record.Ladder.Offered}
			a.Handover = briefing{
				id: id, title: a.Title, holder: a.Holder, offered: record.Ladder.Offered, tracker: answer.Tracker, criteria: answer.Criteria,
				standing: "It is not moving, and a person gave it to you." + personsNote(reply.Note),
			}.String()
		}
	}
	a.Message = text.Line(a.Message)
}

// followReply ends an answer whose time or occasion is over.
func (r *rules) followReply(n *node) {
	reply := n.record.Reply
	if reply == nil || n.unreadable() && !n.finished() || r.precedes(reply.At) {
		return
	}
	// People often assign a task to themselves and then answer, with no call in between.
	if reply.Choice == ChoiceMine && n.own.After(n.record.lastStep()) && n.own.Before(reply.At) {
		reply.Holder = n.holder
	}
	// Work that is done but unverified is still the person's, if that is how they took it.
	finished := n.finished() && (!r.unverified(n) || n.record.Trouble.State != Failing || n.own.After(reply.At))
	if reply.Choice == ChoiceIgnore {
		reply.Ended = reply.Ended || finished || n.own.After(reply.At)
	} else {
		changedHands := n.holder != reply.Holder && reply.Choice != ChoiceSnooze && reply.Choice != ChoiceNudge
		reply.Ended = reply.Ended || finished || changedHands || n.record.lapsed(r.now)
	}
	if reply.Ended && !r.within(reply.At, week) {
		n.record.Reply = nil
	}
}
