package hook

import (
	"slices"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/task"
)

// Session is what this machine knows of one session of a harness. Its process, paths and words never leave the machine.
type Session struct {
	// ID is the harness's own, and is "" if the harness gave none.
	ID      string `json:"id"`
	Harness string `json:"harness"`
	// Agent is the name under which it checks in. It is "" until a deployment has said to whom its key is bound.
	Agent string `json:"agent"`
	// Given is the name that its hooks were given, if any.
	Given string `json:"given,omitzero"`
	Board string `json:"board"`
	// Project is the main checkout, and Folder where the session works.
	Project string `json:"project"`
	Folder  string `json:"folder"`
	harness.Whereabouts
	// Lists are those in which the harness would keep the session's tasks.
	Lists []harness.TaskList `json:"lists,omitzero"`

	// Member is the session itself, with its plain subagents.
	Member
	// Teammates run in this session's process. Each checks in under its own name, with this session's id.
	Teammates []Teammate `json:"teammates,omitzero"`

	// Seen is the time of the last event.
	Seen time.Time `json:"seen"`
	// Turn is when the open turn began, or zero. An error, a limit or a crash leaves a turn open, and so does any open prompt.
	Turn time.Time `json:"turn,omitzero"`
	// First is the time of its first event, and Stopped that of its last failure, if no event told of that.
	First   time.Time `json:"first,omitzero"`
	Stopped time.Time `json:"stopped,omitzero"`
	// Interrupted says that a person stopped the last turn, or closed a headless session.
	Interrupted bool `json:"interrupted,omitzero"`
	// Died says that it ended with no event, when its process went.
	Died bool `json:"died,omitzero"`
	// DiedAtWork says that it was working then, if only by waiting for a background job or its team.
	DiedAtWork bool `json:"died_at_work,omitzero"`
	// Resumed counts the processes that it has had after its first. Attended says that an earlier one had a terminal.
	Resumed  int  `json:"resumed,omitzero"`
	Attended bool `json:"attended,omitzero"`
	// Beside is a process that still ran the session when the present one was first heard from.
	Beside *harness.Whereabouts `json:"beside,omitzero"`
	// Job is what it was started to do, if it was headless. Rerun says that a later session has been started to do the same.
	Job   harness.Job `json:"job,omitzero"`
	Rerun bool        `json:"rerun,omitzero"`
	// Worked is the time of its last tool call or finished turn.
	Worked time.Time `json:"worked,omitzero"`

	// Prompts are the open ones, oldest first. Asked counts all that there have been.
	Prompts []openPrompt `json:"prompts,omitzero"`
	Asked   int          `json:"asked,omitzero"`
	// Name is what the session is called as a teammate of another, and Alias what it calls itself in the tasks that it holds.
	Name  string `json:"name,omitzero"`
	Alias string `json:"alias,omitzero"`
	// Bound says that a deployment's key may check in as one agent only, which is KeyAgent if the hook was given no name.
	Bound    bool   `json:"bound,omitzero"`
	KeyAgent string `json:"key_agent,omitzero"`
	// Unbound says that the deployment has asked for the agent's name, since the key is bound to none.
	Unbound bool `json:"unbound,omitzero"`
	// StallMinutes is the board's stall time, once the service has said it.
	StallMinutes float64 `json:"stall_minutes,omitzero"`
	// Waiter identifies the one background hook that may wake the session.
	Waiter string `json:"waiter,omitzero"`

	// path is that of its files, less their endings.
	path string
}

// Member is one who checks in: a session, or a teammate in its process.
type Member struct {
	// State is what it reports. That is Doing, unless a prompt, a failure or a loop comes first.
	State   ladder.AgentState `json:"state"`
	Doing   ladder.AgentState `json:"doing"`
	Failure harness.Failure   `json:"failure,omitzero"`
	// Began is when its own turn began, or zero between turns.
	Began time.Time `json:"began,omitzero"`
	Loops loops     `json:"loops,omitzero"`
	// Tasks are those that it has claimed and not let go of, by their ids on the board.
	Tasks []string `json:"tasks,omitzero"`
	// Claimed says that it has ever claimed one. Until then, what the agent names in check_in itself is left alone.
	Claimed bool `json:"claimed,omitzero"`

	// Answering says that this turn has taken up a message.
	Answering bool `json:"answering,omitzero"`
	// Words are the end of the last turn that did so, which was at WordsAt.
	Words   string    `json:"words,omitzero"`
	WordsAt time.Time `json:"words_at,omitzero"`
	// Command is what the open prompt asks about, if there is one.
	Command string `json:"command,omitzero"`
}

// Teammate is a named member of a session's agent team.
type Teammate struct {
	Name string `json:"name"`
	Member
}

// rests reports whether a teammate has no turn under way, and so no event that could bring it a message.
func (t *Teammate) rests() bool { return t.Doing == ladder.AgentIdle }

// openPrompt lasts until the one who asked goes on.
type openPrompt struct {
	harness.Prompt
	Number   int       `json:"number"`
	Since    time.Time `json:"since"`
	Subagent string    `json:"subagent,omitzero"`
	Teammate string    `json:"teammate,omitzero"`
	// Announced says that the harness has sent its notice of this prompt.
	Announced bool `json:"announced,omitzero"`
	// Noted says that the ordinary hook has heard of it. Request is set by the one that waits for a decision.
	Noted   bool     `json:"noted,omitzero"`
	Request *Request `json:"request,omitzero"`
}

// OwnTaskID is the id of the task that a session is while it speaks for no other.
func (s *Session) OwnTaskID() string { return "session:" + harness.ShortID(s.ID) }

// teammate returns the one of a name, or nil.
func (s *Session) teammate(name string) *Teammate {
	i := slices.IndexFunc(s.Teammates, func(t Teammate) bool { return task.NameKey(t.Name) == task.NameKey(name) })
	if i < 0 {
		return nil
	}
	return &s.Teammates[i]
}

// member returns the teammate of a name, or else the session itself.
func (s *Session) member(name string) *Member {
	if t := s.teammate(name); t != nil {
		return &t.Member
	}
	return &s.Member
}

// members lists the session itself, and then its teammates.
func (s *Session) members() []*Member {
	members := []*Member{&s.Member}
	for i := range s.Teammates {
		members = append(members, &s.Teammates[i].Member)
	}
	return members
}

// bind makes plain subagents of the teammates, for a key that may not check in as them.
func (s *Session) bind() {
	s.Bound = true
	s.Teammates = nil
}

// promptOf returns a member's oldest open prompt, or nil. That of a teammate with no task is the lead's, so that somebody is told.
func (s *Session) promptOf(m *Member) *openPrompt {
	for i, prompt := range s.Prompts {
		asker := s.member(prompt.Teammate)
		if asker == m || m == &s.Member && len(asker.Tasks) == 0 && !prompt.OnTask {
			return &s.Prompts[i]
		}
	}
	return nil
}

// settle works out the states and the turn from all else.
func (s *Session) settle() {
	for _, m := range s.members() {
		prompt := s.promptOf(m)
		m.Command = ""
		switch {
		case s.Doing == ladder.AgentEnded || m.Doing == ladder.AgentEnded:
			m.State = ladder.AgentEnded
		case prompt != nil:
			m.State = ladder.AgentNeedsPerson
			m.Command = prompt.Command
		case m.Failure.State != "":
			m.State = m.Failure.State
		case m.Loops.Overdue:
			m.State = ladder.AgentLooping
		default:
			m.State = m.Doing
		}
	}
	s.Turn = s.Began
	if prompt := s.promptOf(&s.Member); s.Turn.IsZero() && prompt != nil {
		s.Turn = prompt.Since
	}
}
