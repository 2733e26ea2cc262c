package board

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/store"
)

// LogKind is the kind of log entries. An entry's deliveries lie right after it, so one query reads both.
const LogKind = "log"

// pointerKind lists the entries with steps by board.
const pointerKind = "boardlog"

// Entry is the events of one Change. The log keeps its steps, changes and verdict, and the totals are made from all of it.
type Entry struct {
	// ID orders entries by time.
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Board string    `json:"board"`
	// Sweep says that there was no caller.
	Sweep bool `json:"sweep,omitzero"`
	// OfferToBackup says that a reassign's call goes to the backup although there was a caller.
	OfferToBackup bool            `json:"offer_to_backup,omitzero"`
	Steps         []Step          `json:"steps,omitempty"`
	Changes       []ladder.Change `json:"changes,omitempty"`
	Verdict       *Verdict        `json:"verdict,omitzero"`
	// Counted says that it is in the totals by day. Format 1 kept none.
	Counted bool `json:"counted,omitzero"`

	// Seen is what a fresh list showed, if that is news.
	Seen *Sighting `json:"-"`
	// undelivered counts steps that were taken at At, and will never arrive.
	undelivered int
}

// logged reports whether the log keeps the entry.
func (e *Entry) logged() bool { return len(e.Steps)+len(e.Changes) > 0 || e.Verdict != nil }

// Step is a logged step. A notice has no TaskID.
type Step struct {
	TaskID   string        `json:"task_id,omitzero"`
	Title    string        `json:"title,omitzero"`
	Assignee string        `json:"assignee,omitzero"`
	State    ladder.State  `json:"state,omitzero"`
	Reason   ladder.Reason `json:"reason,omitzero"`
	Action   ladder.Action `json:"action"`
	To       string        `json:"to,omitzero"`
	How      ladder.How    `json:"how,omitzero"`
	Nudge    int           `json:"nudge,omitzero"`
	Why      ladder.Why    `json:"why,omitzero"`
	Message  string        `json:"message"`
	Call     *ladder.Call  `json:"call,omitzero"`
	// Handover is what a backup reads in place of Message. OneRoute says that its route is the holder's too, so that Message must stay.
	Handover string `json:"handover,omitzero"`
	OneRoute bool   `json:"one_route,omitzero"`
	// Via is the number of the delivery that carries it to its recipient. Zero means none.
	Via int `json:"via,omitzero"`
	// Inbox says that it waits for a check-in. Its delivery is stored only once it is acknowledged: until then see Board.MailStatus.
	Inbox bool `json:"inbox,omitzero"`
	// Holder is the default holder of a task that has no Assignee.
	Holder string `json:"holder,omitzero"`
	// Session is the one that holds the task. It only addresses the inbox's message, so it is not stored.
	Session string `json:"-"`
	// Resumable marks the notice of an outage that can be answered. See Subject.
	Resumable bool `json:"resumable,omitzero"`
	// Choice, By and Note belong to the action Answered.
	Choice ladder.Choice `json:"choice,omitzero"`
	By     string        `json:"by,omitzero"`
	Note   string        `json:"note,omitzero"`
	// Late marks a Give that waited for a pass. If it has a Call, that is for the backup.
	Late bool `json:"late,omitzero"`
	// Skip are the parties of a give who hear of it through another entry.
	Skip Parties `json:"skip,omitzero"`
}

// IsCopy reports whether a step only tells others of a give that another entry takes to its backup. It is not counted or shown.
func (s *Step) IsCopy() bool { return s.Skip.Backup }

// Answered is the action of a step that logs the person's answer. It goes to nobody.
const Answered ladder.Action = "answer"

// CarriesCall reports whether a step's call travels with it to the backup. The call goes to one party, or the task would be added twice.
func (e *Entry) CarriesCall(step *Step) bool {
	return step.Call != nil && step.Via != 0 && (e.Sweep || e.OfferToBackup || step.Late)
}

// Status is what became of a step.
type Status string

// The statuses. ByCaller means that there is no route or inbox, and the caller passes the message on.
// NextWatch is only an answer's: its give is logged by the pass that delivers it.
const (
	ByCaller  Status = "caller"
	NextWatch Status = "next_watch"
	InInbox   Status = "inbox"
	Retrying  Status = "retrying"
	Delivered Status = "delivered"
	Failed    Status = "failed"
	Dropped   Status = "dropped"
)

// Channel says how a Delivery is sent.
type Channel string

// The channels that send. An inbox is collected, so its deliveries only record an acknowledgement.
const (
	ByRoute   Channel = ""
	ByPhone   Channel = "phone"
	ByCommand Channel = "command"
	ByEvent   Channel = "event"
)

// Delivery takes some of an entry's steps to one route, subscription, inbox or command. It is in the due index while it is Retrying.
type Delivery struct {
	Board   string  `json:"board"`
	Status  Status  `json:"status"`
	Channel Channel `json:"channel,omitzero"`
	// Route is a secret, so it is kept only while it is needed.
	webhook.Route
	// Subscription is the id of the one that an event goes to.
	Subscription string `json:"subscription,omitzero"`
	// Shared says that an agent may read what is posted there, so its questions carry no answer link.
	Shared bool `json:"shared,omitzero"`
	// Steps are indexes into the entry's.
	Steps []int `json:"steps"`
	// Done are those of the Steps that a command has taken. It runs once for each.
	Done []int `json:"done,omitempty"`
	// Dropped are those that were no longer wanted when their turn at the command came.
	Dropped []int `json:"dropped,omitempty"`
	// Attempts counts those whose outcome is known, and Cause says why the last one failed.
	Attempts int    `json:"attempts,omitzero"`
	Cause    string `json:"cause,omitzero"`
}

// Upgrade brings a stored delivery up to date. Format 1 stored a route's URL alone, and format 2 a command as a kind of route.
func (d *Delivery) Upgrade() {
	switch d.Kind {
	case "":
		d.Route = webhook.RouteTo(d.URL)
	case webhook.Kind(ByCommand):
		d.Channel, d.Route = ByCommand, webhook.Route{}
	default:
	}
}

// Owes reports whether one of its steps is still to be sent.
func (d *Delivery) Owes(index int) bool {
	return !slices.Contains(d.Done, index) && !slices.Contains(d.Dropped, index)
}

// Status returns what became of the step at an index, given the entry's deliveries by number. A step in shadow mode has none.
func (e *Entry) Status(index int, deliveries map[int]Delivery) Status {
	step := &e.Steps[index]
	delivery, stored := deliveries[step.Via]
	switch {
	case slices.Contains(delivery.Done, index):
		return Delivered
	case slices.Contains(delivery.Dropped, index):
		return Dropped
	case step.Action != step.Action.Rung(), step.Action == Answered:
		return ""
	case step.Via == 0:
		return ByCaller
	case step.Inbox && !stored:
		return InInbox
	}
	return delivery.Status
}

const stampLayout = "20060102T150405.000"

// NewEntry starts an entry. The wall clock breaks ties, since a fixed clock gives every call one time.
func NewEntry(now time.Time, name string) *Entry {
	id := fmt.Sprintf("%s-%016x-%s", now.UTC().Format(stampLayout), time.Now().UnixNano(), rand.Text()[:6])
	return &Entry{ID: id, At: now, Board: name}
}

// IsEntryID reports whether a caller's text has the form of an entry's id.
func IsEntryID(id string) bool {
	stamp, rest, _ := strings.Cut(id, "-")
	_, err := time.Parse(stampLayout, stamp)
	return err == nil && len(rest) == 23 && strings.Trim(rest, "0123456789abcdefABCDEFGHIJKLMNOPQRSTUVWXYZ-") == ""
}

// EntryKey names an entry.
func EntryKey(account, id string) store.Key { return store.AccountKey(account, LogKind, id) }

// DeliveryKey names one of an entry's deliveries, which are numbered from 1.
func DeliveryKey(account, id string, number int) store.Key {
	return store.AccountKey(account, LogKind, id, strconv.Itoa(number))
}

// SplitLogKey returns the entry's id and, for a delivery, its number.
func SplitLogKey(key store.Key) (id string, number int) {
	id, text, _ := strings.Cut(strings.TrimPrefix(key.Sort, LogKind+"#"), "#")
	number, _ = strconv.Atoi(text) // An entry has no number, and gives zero.
	return id, number
}
