package ladder

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

// shownCriteria is how many characters of done criteria a handover quotes. The call's notes have them whole.
const shownCriteria = 4000

// takenFrom reports whether a task was offered away from an agent, and the person has not sent it back.
func (r *Record) takenFrom(agent string) bool {
	return slices.ContainsFunc(r.Offers, func(offer Offer) bool { return !offer.SentBack && offer.oldHolder() == task.NameKey(agent) })
}

// oldHolder is the NameKey of the agent that an offer took its task from.
func (o *Offer) oldHolder() string { return cmp.Or(o.From, o.DefaultHolder) }

// giveBack lets an agent be revived for a task again, because the person has given it back to them.
func (r *Record) giveBack(agent string) {
	for i := range r.Offers {
		if r.Offers[i].oldHolder() == task.NameKey(agent) {
			r.Offers[i].SentBack = true
		}
	}
}

// launched returns a task's latest offer, if a backup was started for it that has not made the task its own. Else it is nil.
func (r *Record) launched() *Offer {
	if last := len(r.Offers) - 1; last >= 0 && !r.Offers[last].Launched.IsZero() && !r.Offers[last].Closed && !r.Offers[last].SentBack {
		return &r.Offers[last]
	}
	return nil
}

// HandoverStands reports whether the offer that was made at a time has left a task in other hands.
// Its old holder must hear of that however late it is back, even if the task is done by then.
func (m Memory) HandoverStands(id string, at time.Time) bool {
	record := m.Tasks[id]
	last := len(record.Offers) - 1
	if last < 0 || !record.Offers[last].At.Equal(at) || record.Offers[last].SentBack {
		return false
	}
	offer := &record.Offers[last]
	passedOn := record.Ladder != nil && record.Ladder.Holder != "" && record.Ladder.Holder != offer.oldHolder()
	return passedOn || len(offer.Successors) > 0 || record.launched() != nil
}

// takeBack leaves a task with a holder whose limit is about to end, if its offer is known never to have reached the backup.
// An offer that has only not been taken up may be so at any moment, so that one is for the person to send back.
func (r *rules) takeBack(n *node, checkIns checkIns) {
	ladder, reply := n.record.Ladder, n.record.Reply
	if ladder == nil || !ladder.reassigned() || len(n.record.Offers) == 0 || reply != nil && reply.Choice == ChoiceGive {
		return
	}
	offer := &n.record.Offers[len(n.record.Offers)-1]
	// One that fails later, or has checked in, may have begun the work.
	if start, quit := r.launchEnded(n); quit && r.within(offer.Launched, answerTime) {
		spoke := slices.ContainsFunc(checkIns.of(offer.To), func(c *CheckIn) bool { return !c.At.Before(offer.Launched) })
		ladder.LostOffer = start.Failure != "" && !start.ByPerson && !spoke
	}
	// It comes a little early, since a session may go on by itself at the reset, and must not then read that it is to stop.
	if reset := n.reset(); ladder.LostOffer && reset.After(offer.At) && !reset.After(r.now.Add(restPause)) {
		offer.SentBack = true
		ladder.restart()
	}
}

// cameBack reports whether a task's last offer was sent back, and it has not moved since.
func (n *node) cameBack() bool {
	last := len(n.record.Offers) - 1
	return last >= 0 && n.record.Offers[last].SentBack && !n.own.After(n.record.Offers[last].At)
}

// findLongLimits makes trouble of each rate limit that ends more than a stall time away, where a backup can carry on at once.
func (c *climber) findLongLimits() {
	if !c.agentsAwake || c.fleet.outage.Down() {
		return
	}
	for n := range c.list.all {
		limited := c.asLimited(n.checkIn)
		if n.reason != ReasonBudget || limited == nil || c.policy.AgentHours.Between(c.now, latest(limited.Until, c.now)) <= c.stall(n) {
			continue
		}
		attended := n.HeldByPerson || c.people[n.holder] || c.processOf(limited) != nil && c.processOf(limited).ByPerson
		// A step that was only just taken would hold the offer back, and the ladder would have restarted for nothing.
		cooling := n.record.Ladder != nil && c.within(n.record.Ladder.Last.At, min(c.cooldown(n), time.Minute))
		if attended || cooling || c.paused(task.NameKey(limited.Agent)) || n.record.takenFrom(limited.Agent) {
			continue
		}
		n.state, n.reason = Stalled, ReasonLimited
		if offer := c.offer(n); offer.action == Reassign && c.carried(offer) == offer {
			n.stop = &stop{reason: ReasonLimited, since: limited.Since, due: limited.Since}
			c.noteOffer(offer)
			n.record.Ladder.restart() // As it would have for the wait.
		} else {
			n.state, n.reason = Waiting, ReasonBudget
		}
	}
	// The offers were only counted to see which fit. The ladders have yet to restart.
	c.backups = nil
}

// handover is what the backup reads.
func (c *climber) handover(n *node, ladder *Ladder) string {
	standing := "It " + c.symptom(n) + "." + c.rateLimit(n) + c.triesSoFar(n)
	if gate := n.record.Gate; gate != nil && gate.Findings != "" {
		standing += " The last check found " + gate.Findings + "."
	}
	if n.checkIn != nil && n.checkIn.Cause != "" && !strings.Contains(standing, inBrackets(n.checkIn.Cause)) {
		standing += " Its session's last error was " + quote(n.checkIn.Cause, MaxNote) + "."
	}
	if n.record.Reply != nil && n.record.Reply.Choice == ChoiceGive && n.record.Reply.To == ladder.Offered.AssignedTo {
		standing += personsNote(n.record.Reply.Note)
	}
	tracker := c.policy.Tracker
	if n.List != nil && n.List.Session != "" {
		tracker = sessionsList
	}
	return briefing{
		id: n.ID, title: n.Title, holder: c.holderOf(n), offered: ladder.Offered,
		standing: standing, tracker: tracker, criteria: c.policy.Criteria[n.ID],
	}.String()
}

// briefing is what a backup needs to take a task over.
type briefing struct {
	id, title, holder string
	offered           NewTask
	// standing says where the task stands, in whole sentences.
	standing, tracker, criteria string
}

func (b briefing) String() string {
	said := b.offered.AssignedTo + ": please take over " + word(b.id)
	if strings.TrimSpace(b.title) != "" {
		said += " " + quote(b.title, task.MaxTitle)
	}
	if b.holder != "" {
		said += " from " + word(b.holder)
	}
	said += ". " + b.standing + " " + b.claim()
	for _, marker := range markersIn(b.offered.Title) {
		said += " If you are also given a task marked " + marker + ", that is this same job."
	}
	said += " Look at what was already done before you start."
	if b.criteria != "" {
		said += " Done criteria: " + quote(b.criteria, shownCriteria) + "."
	}
	return text.Line(said)
}

// sessionsList stands for the tracker of a task in a session's own list.
const sessionsList = "session"

// claims says how a task is claimed in each tracker. ID and NAME stand for the task's id and the backup's name.
var claims = map[string]string{
	"beads":       "Claim it first, with: bd update ID --assignee NAME --status in_progress.",
	"backlog-md":  `Claim it first, with: backlog task edit ID -a NAME -s "In Progress".`,
	"github":      "Claim it first on GitHub: make yourself the only assignee of the issue ID.",
	"jira":        "Claim it first in Jira: assign ID to yourself, and move it to In Progress.",
	"linear":      "Claim it first in Linear: assign ID to yourself, and move it to In Progress.",
	"task-master": "Claim it first in Task Master: set the assignee of ID to NAME, and its status to in-progress.",
	"claude-code": "Claim it first in the task list: set the owner of ID to NAME, and its status to in_progress.",
	"prd":         "prd.json has no claims: do the story ID, and set its passes to true when it is done.",
	sessionsList:  "It is in another session's own task list, so there is nothing to claim. Say so when it is done.",
}

var plainWord = text.Pattern(`^[A-Za-z0-9_][A-Za-z0-9_./:#-]*$`)

// claim tells the backup how to make the task its own. An id or a name that a shell would read as more than a word goes into no command.
func (b briefing) claim() string {
	name, form := b.offered.AssignedTo, claims[b.tracker]
	if form == "" || strings.Contains(form, "with: ") && (!plainWord().MatchString(b.id) || !plainWord().MatchString(name)) {
		form = "Claim it first in the task list: make NAME its assignee, and set it in progress."
	}
	return strings.NewReplacer("ID", word(b.id), "NAME", name).Replace(form)
}
