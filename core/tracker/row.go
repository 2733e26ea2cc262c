package tracker

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/task"
)

// maxFailures is the largest count of attempts. A larger number is something else, such as a timestamp.
const maxFailures = 1_000_000

// maxHolders is the most assignees of one task that are named. GitHub allows no more.
const maxHolders = 10

// parsedRow is a row's task, with what the board needs to link it to the others.
type parsedRow struct {
	task task.Task
	// skipped says that the row is not work.
	skipped bool
	// idPath is the path of its id, as the row spells it.
	idPath  string
	innerID string
	// typedBlockers says that BlockedBy holds one piece of text, which may name several tasks.
	typedBlockers bool
	// unnamedBlockers says that the row has dependencies, and does not name them.
	unnamedBlockers bool
	// qualify, if set, turns the ids in BlockedBy into those of the list.
	qualify func(id string) string
	// contextual says that the result may depend on the time or on other rows, so it must not be cached.
	contextual bool
}

// row is one row while it becomes a task.
type row struct {
	*reading
	entry
	parsedRow
	// parent is the row that this one is nested in, and place its path from there.
	parent *row
	place  string
	// idField holds the id, and timeAhead the last activity if that is ahead of now.
	idField, timeAhead field
}

func (r *row) parse() parsedRow {
	r.skipped = r.format.skips != nil && r.format.skips(r)
	if !r.skipped {
		r.read()
	}
	return r.parsedRow
}

func (r *row) read() {
	r.task.Status = task.Open
	if r.fields.isObject() {
		r.readFields()
	} else {
		r.fail(field{}, "is not an object with an id")
	}
	if r.problem != "" {
		r.fail(field{}, "%s", r.problem)
	}
	if r.task.ID == "" {
		r.task.Status = task.Unknown
	}
}

func (r *row) readFields() {
	r.readID()
	r.task.Title = r.textOf(r.find(partTitle))
	if r.format.status != nil {
		r.format.status(r)
	} else {
		r.readStatus(r.find(partStatus))
	}
	r.readHolders()
	r.task.Backup = r.nameOf(r.find(partBackup))
	r.readActivity()
	r.task.DeferUntil = r.timeOf(r.find(partDeferUntil)).at
	if stall, ok := r.minutesOf(r.find(partStall)); ok {
		r.task.Stall = new(stall)
	}
	r.readFailures()
	r.readLinks()
	if r.format.innerID != "" {
		r.innerID = r.fields.find(r.format.innerID).word()
	}
	if r.format.finish != nil {
		r.format.finish(r)
	}
	if r.timeAhead.exists() {
		r.task.TimeField = r.pathTo(r.timeAhead)
	}
}

// fail makes this a bad row, which cannot be judged unless it is finished.
func (r *row) fail(f field, format string, values ...any) {
	r.task.Unreadable = true
	r.warn(f, format, values...)
}

// find returns the first field that the row has for a part.
func (r *row) find(p part) field {
	for i := range r.lookups[p] {
		if l := &r.lookups[p][i]; r.fields.mayHave(l) {
			if found := r.fields.lookUp(l); found.exists() {
				return found
			}
		}
	}
	return field{}
}

// single reports whether the field is there with one value.
func (r *row) single(f field) bool {
	if f.twice {
		r.fail(f, "is given twice, with different values")
	}
	return f.exists() && !f.twice
}

// scalar reports whether the field is there as text or a number.
func (r *row) scalar(f field, wanted string) bool {
	if !f.exists() || !r.single(f) {
		return false
	}
	if !f.isString() && !f.isNumber() {
		r.fail(f, "must be %s", wanted)
		return false
	}
	return true
}

func (r *row) textOf(f field) string {
	if !r.scalar(f, "text") {
		return ""
	}
	return f.text()
}

func (r *row) readID() {
	id := r.find(partID)
	r.idField, r.idPath = id, joinPath(r.place, showName(id.name()))
	own := ""
	if r.format.id != nil && !id.twice {
		own = r.format.id(r)
	}
	switch {
	case own != "":
		r.setID(own)
	case !id.exists():
		r.task.Unreadable, r.contextual = true, true
		name := cmp.Or(r.format.mention(r.fields, partID).name(), "id")
		r.warnAt(r.task.Row, joinPath(r.place, showName(name)), "is missing")
	case r.scalar(id, "text or a number"):
		r.setID(id.word())
	}
}

func (r *row) setID(id string) {
	r.task.ID = id
	if longer(id, task.MaxID) {
		r.task.ID = ""
		r.fail(r.idField, "must be at most %d characters", task.MaxID)
	}
}

// readStatus reads a field that holds a status word.
func (r *row) readStatus(f field) {
	if !f.exists() {
		return
	}
	r.task.Status = task.Unknown
	if !r.scalar(f, "a status word") {
		return
	}
	word := f.word()
	status, known := r.statuses.parse(word)
	r.task.Status = status
	r.contextual = r.contextual || !known
	if !known && !r.unknownWords[fold(word)] {
		put(&r.unknownWords, fold(word), true)
		r.warn(f, `%s is not a status that we know, so its tasks are not judged; `+
			`say what it means with status_map, such as {%[1]s: "in_progress"}`, quote(word))
	}
}

// takeOwnStatus takes the status of the first word that the team has mapped, if any.
func (r *row) takeOwnStatus(words ...string) bool {
	for _, word := range words {
		if status, ok := r.statuses.own(word); ok {
			r.task.Status = status
			return true
		}
	}
	return false
}

// readHolders takes the first of a list of holders as the holder, and names the rest.
func (r *row) readHolders() {
	holders := r.find(partHolder)
	if !r.format.listsHolders || !holders.nodes().isList() {
		r.task.Assignee = r.nameOf(holders)
		return
	}
	index := 0
	for holder := range holders.nodes().items() {
		if !holder.absent() && index < maxHolders {
			r.addHolder(r.nameOf(field{value: holder, indexed: true}))
		}
		index++
	}
}

func (r *row) addHolder(name string) {
	switch {
	case r.task.Assignee == "":
		r.task.Assignee = name
	case name != "" && len(r.task.Others) < maxHolders-1:
		r.task.Others = append(r.task.Others, name)
	}
}

// judged reports whether the task is unfinished and its status is known.
func (r *row) judged() bool { return !r.task.Status.Finished() && r.task.Status != task.Unknown }

// readLabels lets the label "blocked" say what the status does not.
func (r *row) readLabels() {
	for label := range r.fields.find("labels").nodes().items() {
		if spells(labelName(label), "blocked") {
			r.task.Status = task.Blocked
		}
	}
}

func labelName(label value) string { return label.word() + label.get("name").word() }

// nameOf reads an agent's name, which may stand in an object.
func (r *row) nameOf(f field) string {
	if f.isList() && r.format.listsHolders {
		f = f.descend("0")
	}
	if f.isObject() && !f.twice {
		for _, key := range []string{"login", "name", "displayname"} {
			if name := f.descend(key); name.exists() {
				f = name
				break
			}
		}
	}
	if !r.scalar(f, "a name") {
		return ""
	}
	name := f.text()
	if longer(name, task.MaxName) {
		r.fail(f, "must be at most %d characters", task.MaxName)
		return ""
	}
	if task.NameKey(name) == "" {
		return ""
	}
	return name
}

// readActivity takes the most recent of all that the row says about its last activity.
func (r *row) readActivity() {
	for _, path := range r.format.paths[partUpdated] {
		r.takeActivity(r.fields.find(path))
	}
	for member := range r.fields.named(plainPaths[partUpdated][0]) {
		if !member.absent() {
			r.takeActivity(field{value: member})
		}
	}
	if idle, ok := r.minutesOf(r.find(partIdle)); ok {
		r.contextual = true
		r.activeAt(r.Now.Add(-idle), field{})
	}
}

// takeActivity reads a time of activity. A date alone is the end of that day, at most now.
func (r *row) takeActivity(f field) {
	read := r.timeOf(f)
	switch {
	case read.dayEnd.IsZero(), read.at.After(r.Now): // A day that has not begun stays ahead, or its task would be active until then.
		r.activeAt(read.at, f)
	case read.dayEnd.After(r.Now):
		put(&r.dayEnds, r.task.ID, read.dayEnd)
		r.activeAt(r.Now, f)
	default:
		r.activeAt(read.dayEnd, f)
	}
}

func (r *row) activeAt(at time.Time, f field) {
	if !at.After(r.task.UpdatedAt) {
		return
	}
	r.task.UpdatedAt = at.UTC()
	if at.After(r.Now) {
		r.contextual = true
		r.timeAhead = f
	}
}

// timeOf reads a time. It is zero if the field is absent or bad.
func (r *row) timeOf(f field) moment {
	if !r.scalar(f, "a time, such as 2026-03-02T12:00:00Z") {
		return moment{}
	}
	read, err := r.times.read(f.word())
	if err != nil {
		r.fail(f, "%s %v", quote(f.word()), err)
		return moment{}
	}
	if read.zoneless && r.Zone == nil && !r.zoneWarned {
		r.zoneWarned = true
		r.warn(f, "names no time zone, so it and others like it are read as UTC; set timezone if that is wrong")
	}
	// Unless the year comes first, the date may settle the order of day and month for other rows, or need it settled.
	r.contextual = r.contextual || !read.dayEnd.IsZero() || read.loose && !strings.HasPrefix(f.word(), strconv.Itoa(read.at.Year()))
	read.at = read.at.UTC()
	return read
}

// numberOf reads a number from 0 to limit.
func (r *row) numberOf(f field, limit float64, wanted string) (float64, bool) {
	if !r.scalar(f, wanted) {
		return 0, false
	}
	numbers := &r.numbers
	if f.isNumber() {
		numbers = new(numberReader) // JSON's own numbers say nothing about those in text.
	} else {
		r.contextual = true
	}
	number, err := numbers.read(f.word())
	switch {
	case err != nil:
		r.fail(f, "%s %v; it must be %s", quote(f.word()), err, wanted)
	case number < 0 || number > limit:
		r.fail(f, "%s is out of range; it must be %s", quote(f.word()), wanted)
	default:
		return number, true
	}
	return 0, false
}

func (r *row) minutesOf(f field) (time.Duration, bool) {
	minutes, ok := r.numberOf(f, task.MaxDuration.Minutes(), "a number of minutes, from 0 to ten years")
	return toDuration(minutes), ok
}

// toDuration rounds to the millisecond, so that binary fractions do not make 90 minutes 89.
func toDuration(minutes float64) time.Duration {
	return time.Duration(math.Round(minutes*60_000)) * time.Millisecond
}

func (r *row) readFailures() {
	const wanted = "a whole number from 0 to a million"
	f := r.find(partFailures)
	if count, _ := r.numberOf(f, maxFailures, wanted); count == math.Trunc(count) {
		r.task.Failures = int(count)
	} else {
		r.fail(f, "must be %s", wanted)
	}
}
