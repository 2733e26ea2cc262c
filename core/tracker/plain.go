package tracker

import "slices"

// otherStatus holds the status in a list where no row has "status".
const otherStatus = "state"

// plainName names a plain list by the key that it was found under. Offhand's rows have our own fields.
func plainName(key string) string {
	if spells(key, "todos") {
		return "offhand"
	}
	return "plain"
}

// plain reads a list that has our own fields and no more.
var plain = format{name: "plain"}

// plainFormat returns the format of a list that no tracker wrote. Another name stands in
// for "id" or "status" only where no row has ours, so an extra field changes nothing.
func plainFormat(list *listing) *format {
	anyRow := func(is func(object) bool) bool {
		return slices.ContainsFunc(list.entries, func(e entry) bool { return is(e.fields) })
	}
	hasID := anyRow(func(o object) bool { return o.has("id") })
	hasOtherStatus := !anyRow(func(o object) bool { return o.has("status") }) && anyRow(func(o object) bool {
		_, known := ParseStatus(o.find(otherStatus).word())
		return known
	})
	name := plainName(list.key)
	if hasID && !hasOtherStatus && name == plain.name {
		return &plain
	}
	f := &format{name: name}
	if !hasID {
		f.paths[partID] = otherIDs
	}
	if hasOtherStatus {
		f.paths[partStatus] = []string{otherStatus}
	}
	return f
}
