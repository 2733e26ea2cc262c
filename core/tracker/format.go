package tracker

import (
	"slices"
	"strings"
)

// part is one of the things that a row says about its task.
type part int

const (
	partID part = iota
	partTitle
	partStatus
	partHolder
	partUpdated
	partIdle
	partFailures
	partBackup
	partBlockedBy
	partParent
	partDeferUntil
	partStall
	partCount
)

// paths says where rows keep each part: paths of folded names, the best first.
type paths [partCount][]string

// plainPaths are our own fields. They are read in every tracker's rows, after the tracker's.
var plainPaths = paths{
	partID: {"id"}, partTitle: {"title"}, partStatus: {"status"}, partHolder: {"assignedto", "assignee"},
	partUpdated: {"updatedat"}, partIdle: {"idleminutes"}, partFailures: {"failures"}, partBackup: {"backup"},
	partBlockedBy: {"blockedby"}, partParent: {"parent"}, partDeferUntil: {"deferuntil"}, partStall: {"stallminutes"},
}

// otherIDs are the names that an id has in a list where no row has "id".
var otherIDs = []string{"taskid", "identifier", "key", "number", "_id"}

// format says how one tracker's rows differ from the plain list. Each function may be nil, but for a tracker's provenBy and refutedBy.
type format struct {
	name string
	// marks are field names that hint at this tracker; provenBy counts only for rows that have one.
	marks []string
	// provenBy reports whether a row is clearly this tracker's, and refutedBy whether it clearly is not.
	// Many rows do neither, since trackers leave out empty fields.
	provenBy, refutedBy func(object) bool
	// hints reports whether a row with none of the marks is this tracker's by what a common field holds.
	hints func(object) bool
	paths paths
	// uses lists the names that the functions below look up, beside those in marks and paths. Fit drops all others.
	uses []string
	// survey sees the whole list before any row is read.
	survey func(*reading, []entry)
	// id, unless it returns "", replaces the word at paths[partID].
	id func(*row) string
	// linkID names the task that a link points to, where its id alone may not say.
	linkID func(*row, value) string
	// skips reports whether a row is not work.
	skips func(*row) bool
	// status replaces the reading of the word at paths[partStatus].
	status func(*row)
	// finish adds what paths cannot express.
	finish func(*row)
	// nested names the list in which a row holds rows of its own.
	nested string
	// innerID is the path of another name by which links may know a row, such as its UUID.
	innerID string
	// omitsHolder says that a row which nobody holds has no such field.
	omitsHolder bool
	// nameBlockers says how to get a list that names its tasks' dependencies.
	nameBlockers string
	// silentCaps are the lengths at which the tracker cuts a list off without saying so.
	silentCaps []int
	// derived says that we write its rows, from a file that has no columns to rename and no place for a time.
	derived bool
	// readsWords says that a row's title or id may come from its description or the like.
	readsWords bool
	// listsHolders says that the holder may come as a list, whose first name is the holder.
	listsHolders bool
	// commaDecimals says that "1.234" may well be over a thousand.
	commaDecimals bool
}

// trackers are asked in this order, the most distinctive first.
var trackers = []*format{&jira, &a2a, &linear, &paperclip, &gitHub, &beads, &taskMaster, &mcpTasks, &backlogMD, &claudeCode, &prd}

func (f *format) lookups() (byPart [partCount][]lookup) {
	all := make([]lookup, 0, 2*partCount)
	for p := range partCount {
		first := len(all)
		for _, paths := range [...][]string{f.paths[p], plainPaths[p]} {
			for _, path := range paths {
				all = append(all, lookupOf(path))
			}
		}
		byPart[p] = all[first:]
	}
	return byPart
}

// keysOf has the keyBit of each path's first name.
func keysOf(paths []string) (keys uint64) {
	for _, path := range paths {
		keys |= keyBit(lookupOf(path).key)
	}
	return keys
}

// mention returns the member by which a row mentions a part, even as null.
func (f *format) mention(fields object, p part) value {
	for _, path := range slices.Concat(f.paths[p], plainPaths[p]) {
		place := fields
		if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
			place, path = fields.find(path[:dot]).object(), path[dot+1:]
		}
		if member := place.mention(path); member.exists() {
			return member
		}
	}
	return value{}
}

// recognise takes a vote: it returns the first tracker that more rows match than contradict.
// Every row has a vote, because the first may lack the telling fields.
func recognise(list *listing) *format {
	if list.format != nil {
		return list.format
	}
	var keys uint64
	for i := range list.entries {
		keys |= list.entries[i].fields.keys
	}
	for _, tracker := range trackers {
		if tracker.wins(list.entries, keys) {
			return withTextIDs(tracker, list)
		}
	}
	return withTextIDs(plainFormat(list, keys), list)
}

// wins reports whether more rows match a tracker than contradict it. Keys are those of all the rows.
func (f *format) wins(entries []entry, keys uint64) bool {
	marked := keys&keysOf(f.marks) != 0
	if !marked && f.hints == nil {
		return false
	}
	lead := 0
	for i := range entries {
		if fields := entries[i].fields; f.matches(fields, marked) && !f.contradicts(fields) {
			lead++
		}
		if lead > len(entries)/2 {
			return true
		}
	}
	for i := 0; i < len(entries) && lead > 0; i++ {
		if f.contradicts(entries[i].fields) {
			lead--
		}
	}
	return lead > 0
}

func (f *format) matches(fields object, marked bool) bool {
	return marked && f.provenBy(fields) && fields.mentions(f.marks...) || f.hints != nil && f.hints(fields)
}

// contradicts reports whether a row is clearly not the tracker's. None of them has our name for the holder.
func (f *format) contradicts(fields object) bool {
	return fields.has("assignedto") || f.refutedBy(fields)
}
