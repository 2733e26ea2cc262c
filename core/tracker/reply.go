package tracker

import (
	"cmp"
	"slices"
	"strings"
)

// listKeys are the names under which replies hold their rows, or something that does.
// The first three leave no doubt; a task may have a field named as one of the rest.
var listKeys = []string{"tasks", "todos", "issues", "structuredcontent", "items", "nodes", "edges", "data", "result", "results", "task",
	"userstories"}

// IsReplyMember reports whether a name beside "tasks" is one by which a tracker's reply speaks of
// itself: its pages, its version or its outcome. No caller means such a name as an argument.
func IsReplyMember(name string) bool {
	return isOneOf(name, pagingKeys...) || isOneOf(name, nextKeys...) || isOneOf(name, totalKeys...) ||
		isOneOf(name, "islast", "pagesize", "count", "schemaversion", "metadata", "_meta", "error", "errors", "success", "ok")
}

func errNoList() error {
	return invalid("holds no list of tasks; pass an array, or an object with the array under tasks, todos, issues, items, data or result")
}

// isRow reports whether an object that stands alone is a task, and not a reply around tasks.
func isRow(o object) bool {
	if !o.has("id") && !o.has(otherIDs...) || o.has("jsonrpc") {
		return false
	}
	for index, key := range listKeys {
		if list := o.find(key); list.isList() && (!o.has("status") || index < 3 && list.first().isObject()) {
			return false
		}
	}
	if o.has("assignedto", "assignee", "updatedat", "lastupdatedat", "idleminutes", "subject", "fields") {
		return true
	}
	// Error replies have an id, a status and a title too.
	isError := allDigits(o.find("status").word()) || !o.has("title") && o.has("message", "error", "errors")
	return o.has("title", "status", "state") && !isError
}

// isReply reports whether one of several values is a page of rows, and not a row.
func isReply(v value) bool {
	o := v.object()
	if o.has("jsonrpc") {
		return true
	}
	if o.has("id", "title") || o.has(otherIDs...) {
		return false
	}
	for _, key := range listKeys {
		if inner := o.find(key); inner.isList() || inner.isObject() {
			return true
		}
	}
	return isContent(o.find("content").value)
}

// addReply adds the rows of a list, of an object around one, or of text that holds either.
func (l *listing) addReply(v value, depth int) error {
	switch {
	case depth > maxWrapping:
		return errNoList()
	case v.isList():
		return l.addList(v, depth)
	case v.isString():
		return l.addText([]byte(v.text()), depth+1)
	}
	reply := v.object()
	if reply.find("cards").isList() && reply.find("lists").isList() {
		return errTrello()
	}
	if statuses := reply.find(bmadKey); statuses.isObject() {
		return l.addStatuses(statuses.value)
	}
	if isRow(reply) && !isPlan(reply) {
		return l.add(entry{fields: reply})
	}
	if failed(reply) {
		return errReply(reply)
	}
	before := len(l.entries)
	if err := l.addInner(reply, depth+1); err != nil {
		return err
	}
	l.leftOut = l.leftOut || leavesOut(reply)
	l.more = l.more || l.leftOut || saysMore(reply, len(l.entries)-before, len(l.entries))
	return nil
}

func (l *listing) addInner(reply object, depth int) error {
	if tags := taskMasterTags(reply); len(tags) > 0 {
		return l.addTags(tags)
	}
	for _, f := range derivedFormats {
		if reply.find(derivedKey).word() == f.name {
			l.format = f
		}
	}
	inner, content := findList(reply), reply.find("content").value
	others := slices.DeleteFunc(taskLists(reply), func(list value) bool { return list.name() == inner.name() })
	if givesWay(inner, others) {
		inner = field{}
	}
	if groups := groupsIn(reply, inner, others); groups.exists() {
		return l.addGroups(groups)
	}
	switch {
	case len(others) == 0:
	case inner.isList() || inner.isObject() && isReply(inner.value):
		l.doubt("has lists of tasks under %s and %s; only the first is watched", quote(inner.name()), quote(others[0].name()))
	case len(others) > 1:
		return invalid("has lists of tasks under both %s and %s; pass only one, or join them", quote(others[0].name()), quote(others[1].name()))
	case !isColumn(others[0]):
		inner = field{value: others[0]}
	}
	switch {
	case inner.twice:
		return invalid("has two different lists under one name")
	case inner.exists() && (inner.isList() || inner.isObject() || !reply.has("message")):
		l.key = inner.name()
		return l.addReply(inner.value, depth)
	case isContent(content):
		return l.addContent(content, depth)
	case reply.has("message", "detail"):
		return errReply(reply)
	case reply.mentions(listKeys...):
		for member := range reply.members() {
			if isOneOf(member.name(), listKeys...) && !member.isNull() {
				return errNoList()
			}
		}
		return nil // Go servers write an empty list as null.
	}
	return errNoList()
}

// findList picks the member that holds the rows: one with a known name, a full one
// before an empty one, or else the only one that could.
func findList(reply object) field {
	var empty, other field
	for _, key := range listKeys {
		switch inner := reply.find(key); {
		case inner.first().exists(), inner.isObject() && isReply(inner.value):
			return inner
		case inner.isList():
			empty = cmp.Or(empty, inner)
		case inner.isObject(), inner.isString():
			other = cmp.Or(other, inner)
		}
	}
	var only field
	containers := 0
	for member := range reply.members() {
		if (member.isList() || member.isObject()) && !isOneOf(member.name(), pagingKeys...) {
			only.value = member
			containers++
		}
	}
	switch {
	case empty.exists():
		return empty
	case containers != 1 || isColumn(only.value) || reply.mentions(listKeys...):
		return other
	case isRow(only.first().object()), isReply(only.value):
		return only
	}
	return field{}
}

// isColumn reports whether a list stands under a status word, as one column of a board. Its rows would lose their status.
func isColumn(list value) bool {
	_, isStatus := ParseStatus(list.name())
	return isStatus && (!spells(list.name(), "backlog") || !list.first().isObject())
}

// isContent reports whether a list is the content of an MCP tool result.
func isContent(list value) bool {
	block := list.first()
	return !block.has("id") && block.get("type").word() == "text" && block.has("text")
}

// addContent adds an MCP result's text. Servers put a sentence before the list, or each row in a block of its own.
func (l *listing) addContent(content value, depth int) error {
	var prose error
	found := false
	for block := range content.items() {
		text := strings.TrimSpace(block.get("text").text() + block.get("resource.text").text())
		if text == "" {
			continue
		}
		err := l.addText([]byte(text), depth+1)
		switch {
		case err == nil:
			found = true
		case !isProse(text):
			return err
		case prose == nil:
			prose = err
		}
	}
	switch {
	case found:
		return nil
	case prose != nil:
		return prose
	}
	return errEmpty()
}

// isProse reports whether text that could not be read never held tasks, so that nothing is lost without it.
func isProse(text string) bool {
	return !isTable([]byte(text)) && firstBox([]byte(text)) < 0 && text[0] != '[' && text[0] != '"' && !strings.ContainsAny(text, "{`")
}
