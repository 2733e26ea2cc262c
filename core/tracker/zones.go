package tracker

import (
	"strings"
	"time"
)

// cutZone takes the zone that follows a time of day, and the name that some programs add after an offset.
func cutZone(text string) (zone, rest string) {
	if at := strings.IndexAny(text, "(["); at > 0 {
		text = text[:at]
	}
	zone, rest, _ = strings.Cut(strings.Trim(text, "() "), " ")
	if zone == "" || isDigit(zone[0]) || zone[0] == ',' || isMonth(zone) || isDateFiller(zone) {
		return "", text
	}
	next, afterNext, _ := strings.Cut(rest, " ")
	signed := func(word string) bool { return strings.HasPrefix(word, "+") || strings.HasPrefix(word, "-") }
	switch {
	case signed(zone) && next != "" && !isDigit(next[0]) && !isMonth(next):
		return zone, afterNext
	case signed(next) && (zone == "gmt" || zone == "utc"):
		return next, afterNext
	}
	return zone, rest
}

// zoneOffset returns how far east of UTC an offset lies, or a zone of RFC 822, or an abbreviation with one meaning.
func zoneOffset(zone string) (time.Duration, bool) {
	if hours, known := zoneHours[zone]; known {
		return time.Duration(hours) * time.Hour, true
	}
	zone = strings.TrimPrefix(strings.TrimPrefix(zone, "gmt"), "utc")
	if east, ok := strings.CutPrefix(zone, "+"); ok {
		return sinceMidnight(offsetLayouts, east)
	}
	west, signed := strings.CutPrefix(zone, "-")
	offset, ok := sinceMidnight(offsetLayouts, west)
	return -offset, signed && ok
}

var zoneHours = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
	"pst": -8, "pdt": -7, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11,
}
