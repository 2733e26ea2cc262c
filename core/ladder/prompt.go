package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// turnPrefix begins the id of a task that stands for a session.
const turnPrefix = "session:"

// promptQuestions returns, by task id, a question for each task that a prompt holds up, and one for each prompt that holds up none.
func (m Memory) promptQuestions(policy *Policy, now time.Time) map[string]OpenQuestion {
	var prompts []*CheckIn
	for i := range policy.CheckIns {
		if checkIn := &policy.CheckIns[i]; checkIn.State == AgentNeedsPerson {
			prompts = append(prompts, checkIn)
		}
	}
	slices.SortFunc(prompts, func(a, b *CheckIn) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Session, b.Session), cmp.Compare(a.Agent, b.Agent))
	})
	open := map[string]OpenQuestion{}
	if len(prompts) == 0 {
		return open
	}
	ties := m.newPromptTies(policy)
	for _, prompt := range prompts {
		ids := ties.judged(prompt)
		if len(ids) == 0 && (now.Sub(prompt.At).Abs() >= day || slices.ContainsFunc(m.Overtaken, prompt.Since.Equal)) {
			continue
		}
		if len(ids) == 0 {
			ids = ties.likely(prompt)
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return open[id].Prompt != nil })
		if len(ids) == 0 {
			ids = []string{ties.turn(prompt, open)}
		}
		for _, id := range ids {
			if record := m.Tasks[id]; !record.settledSince(prompt.Since, now) {
				open[id] = m.promptQuestion(id, prompt, ties.isRunning(id))
			}
		}
	}
	return open
}

func (m Memory) promptQuestion(id string, prompt *CheckIn, isTask bool) OpenQuestion {
	record, question := m.Tasks[id], m.questionAbout(id, prompt.Since)
	question.Prompt, question.Holder = prompt, cmp.Or(question.Holder, prompt.Agent)
	question.Since = latest(question.Since, prompt.Since)
	question.Why = Why(ReasonNeedsPerson)
	waits := prompt.speaker() + " waits for a person" + inBrackets(prompt.Cause) + agentsNote(prompt) + "."
	question.Message, question.Choices = text.Line(waits), nil
	if isTask || !record.Prompted.IsZero() {
		question.Message, question.Choices = text.Line(Label(id, question.Title)+" is held up: "+waits), record.choices(question.Holder)
	}
	if record.Prompted.Equal(prompt.Since) && record.Ladder.askedAbout(prompt) {
		question.AskedAt = record.Ladder.lastAsked()
	}
	return question
}

// settledSince reports whether a snooze or an answer from a time on is still in force.
func (r *Record) settledSince(since, now time.Time) bool {
	snoozed := r.Snoozed.After(now) && !r.SnoozedAt.Before(since)
	return snoozed || r.Reply != nil && !r.Reply.At.Before(since) && !r.Reply.Ended && !r.lapsed(now)
}

// promptTies tells which tasks a prompt holds up, with no list at hand.
type promptTies struct {
	defaultHolder string
	// running has the assignee's NameKey of each task that was in progress in the last list.
	running map[string]string
	// prompted has the tasks that the last call found held up, by the start of their prompt in Unix milliseconds.
	prompted map[int64][]string
	holders  map[string]Hold
	sessions map[string]bool
}

func (m Memory) newPromptTies(policy *Policy) *promptTies {
	ties := &promptTies{
		defaultHolder: task.NameKey(policy.DefaultHolder),
		running:       map[string]string{}, prompted: map[int64][]string{}, holders: map[string]Hold{}, sessions: map[string]bool{},
	}
	for _, holding := range m.Roster {
		for _, id := range holding.IDs {
			if holding.Status == task.InProgress {
				ties.running[id] = task.NameKey(holding.Assignee)
			}
		}
	}
	for id, record := range m.Tasks {
		if at := record.Prompted.UnixMilli(); !record.Prompted.IsZero() && record.Trouble.Active() {
			ties.prompted[at] = append(ties.prompted[at], id)
		}
	}
	for _, hold := range policy.Holds {
		if hold.At.After(ties.holders[hold.TaskID].At) {
			ties.holders[hold.TaskID] = hold
		}
	}
	for i := range policy.CheckIns {
		checkIn := &policy.CheckIns[i]
		if _, held := ties.holders[checkIn.TaskID]; !held {
			ties.holders[checkIn.TaskID] = Hold{Agent: checkIn.Agent, Session: checkIn.Session}
		}
		for _, short := range shortIDs(checkIn.Session) {
			ties.sessions[short] = short != ""
		}
	}
	return ties
}

// shortIDs are the forms that a session's id may have in a task's: its start or, where the start is a time, its end.
func shortIDs(session string) []string {
	const length = 8
	id := []rune(session)
	return []string{string(id[:min(len(id), length)]), string(id[max(len(id)-length, 0):])}
}

func (t *promptTies) isRunning(id string) bool {
	_, running := t.running[id]
	return running
}

// judged lists the tasks that the last call found held up by a prompt. Two prompts may have begun at one instant.
func (t *promptTies) judged(prompt *CheckIn) []string {
	ids := slices.Clone(t.prompted[prompt.Since.UnixMilli()])
	return slices.DeleteFunc(ids, func(id string) bool { return t.claim(id, prompt) == othersTask })
}

// likely lists the tasks that a call would find held up by a prompt: its session's own, else its agent's.
func (t *promptTies) likely(prompt *CheckIn) []string {
	byClaim := map[claim][]string{}
	for id := range t.running {
		if !strings.HasPrefix(id, turnPrefix) {
			byClaim[t.claim(id, prompt)] = append(byClaim[t.claim(id, prompt)], id)
		}
	}
	if len(byClaim[sessionsTask]) > 0 || prompt.forOneTask() {
		return byClaim[sessionsTask]
	}
	return byClaim[agentsTask]
}

// claim is how much a task is that of a session.
type claim int

const (
	othersTask claim = iota
	anybodysTask
	agentsTask
	sessionsTask
)

func (t *promptTies) claim(id string, session *CheckIn) claim {
	agent, assignee := task.NameKey(session.Agent), t.running[id]
	hold, held := t.holders[id]
	list, _, inList := strings.Cut(strings.TrimPrefix(id, turnPrefix)+":", ":")
	inList = inList && strings.Contains(id, ":") && t.sessions[list]
	switch {
	case held && hold.Session == session.Session && task.NameKey(hold.Agent) == agent:
		return sessionsTask
	case held, inList && !slices.Contains(shortIDs(session.Session), list):
		return othersTask
	case inList && cmp.Or(assignee, agent) == agent:
		return sessionsTask
	case cmp.Or(assignee, t.defaultHolder) == agent:
		return agentsTask
	default:
		return anybodysTask
	}
}

// turn names the task that stands for a prompt's session. Teammates in one process share a session, so the name may be taken.
func (t *promptTies) turn(prompt *CheckIn, taken map[string]OpenQuestion) string {
	forms := shortIDs(prompt.Session)
	id := turnPrefix + cmp.Or(forms[0], prompt.Agent)
	if t.isRunning(turnPrefix + forms[1]) {
		id = turnPrefix + forms[1]
	}
	if taken[id].Prompt != nil {
		id = turnPrefix + prompt.Session + ":" + prompt.Agent
	}
	return id
}

// overtakenPrompts lists the starts of the prompts that their agents have left without saying so: one of their tasks has moved since.
// An agent that names its sessions reports each change, and is taken at its word.
func overtakenPrompts(r *rules, l *list, roster *rosterDiff, before []time.Time) (overtaken []time.Time) {
	for i := range r.policy.CheckIns {
		prompt := &r.policy.CheckIns[i]
		if prompt.State != AgentNeedsPerson || prompt.Session != "" {
			continue
		}
		itsOwn := func(id, assignee string) bool {
			return task.NameKey(cmp.Or(assignee, r.policy.DefaultHolder)) == task.NameKey(prompt.Agent) && cmp.Or(prompt.TaskID, id) == id
		}
		moved := slices.ContainsFunc(before, prompt.Since.Equal)
		for n := range l.all {
			moved = moved || (n.own.After(prompt.At) || n.was != nil && n.finished()) && itsOwn(n.ID, n.Assignee)
		}
		left := func(gone missing) bool { return !roster.partial && itsOwn(gone.id, gone.was.Assignee) }
		if moved || slices.ContainsFunc(roster.missing, left) {
			overtaken = append(overtaken, prompt.Since.UTC())
		}
	}
	slices.SortFunc(overtaken, time.Time.Compare)
	return overtaken
}
