package tracker

import (
	"slices"
	"strings"
	"time"
)

// The layouts of a time's parts, as package time writes them. A date is matched by its words alone: see dateWords.
var (
	// wholeLayouts are what programs write, and need no taking apart. The second is Jira's.
	wholeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700"}

	clockLayouts  = []string{"15:04:05", "15:04"}
	halfLayouts   = []string{"3:04pm", "3:04:05pm"}
	offsetLayouts = []string{"15:04", "1504", "15"}

	// dateLayouts have one meaning. Any other date has its day or its month first, and may fit both.
	dateLayouts       = []string{"2006 1 2", "2 Jan 06", "2 Jan 2006", "Jan 2 2006", "Jan 2 06", "2006 Jan 2"}
	dayFirstLayouts   = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts = []string{"1 2 2006", "1 2 06"}
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

// parseAny reads text by the first layout that fits it.
func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// sinceMidnight reads a time of day.
func sinceMidnight(layouts []string, text string) (time.Duration, bool) {
	at, ok := parseAny(layouts, text)
	return at.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)), ok
}

// cutClock takes "9:30", "09:30:15.250" or "9:30 pm" out of lower-case text, at its first colon.
func cutClock(text string) (before string, clock time.Duration, after string, ok bool) {
	before = strings.TrimRight(text[:strings.IndexByte(text, ':')], digits)
	after = strings.TrimLeft(text[len(before):], digits+":")
	hasSeconds := strings.Count(text[:len(text)-len(after)], ":") == 2
	if hasSeconds && len(after) > 1 && (after[0] == '.' || after[0] == ',') && isDigit(after[1]) {
		after = strings.TrimLeft(after[1:], digits)
	}
	written := text[len(before) : len(text)-len(after)]
	after = strings.TrimSpace(after)

	layouts := clockLayouts
	for _, half := range [...]string{"am", "a.m.", "pm", "p.m."} {
		if rest, found := strings.CutPrefix(after, half); found && (rest == "" || !isLetter(rest[0])) {
			layouts, written, after = halfLayouts, written+half[:1]+"m", strings.TrimSpace(rest)
			break
		}
	}
	// Package time knows neither the end of a day nor a leap second.
	switch {
	case strings.HasPrefix(written, "24:"):
		clock, ok = sinceMidnight(clockLayouts, "00"+written[2:])
		return before, 24 * time.Hour, after, ok && clock == 0
	case strings.Contains(written, ":60"):
		clock, ok = sinceMidnight(layouts, strings.Replace(written, ":60", ":59", 1))
		return before, clock + time.Second, after, ok && strings.Index(written, ":60") > 2
	}
	clock, ok = sinceMidnight(layouts, written)
	return before, clock, after, ok
}

// readDate reads lower-case text that holds a date and nothing else.
func (t *timeReader) readDate(text string) (time.Time, error) {
	words := dateWords(text)
	if date, ok := parseAny(dateLayouts, words); ok {
		return date, nil
	}
	byDay, fitsDay := parseAny(dayFirstLayouts, words)
	byMonth, fitsMonth := parseAny(monthFirstLayouts, words)
	hasDots, shortYear := strings.Contains(text, "."), strings.LastIndexByte(words, ' ') == len(words)-3
	switch {
	case leadingDigits(words) > 4 && strings.Count(words, " ") == 2 && !strings.ContainsAny(words, letters):
		return time.Time{}, errYear
	case !fitsDay && !fitsMonth, hasDots && !fitsDay:
		return time.Time{}, errNotTime
	case shortYear && strings.Contains(text, "-"): // 26-03-02 has its year at either end.
		return time.Time{}, errNotTime
	case hasDots: // Whoever writes dots writes the day first.
		return byDay, nil
	case !fitsMonth:
		t.order.seen |= dayFirst
		return byDay, nil
	case !fitsDay:
		t.order.seen |= monthFirst
		return byMonth, nil
	case byDay.Equal(byMonth):
		return byDay, nil
	}
	order, settled := t.order.assume()
	switch {
	case !settled:
		return time.Time{}, errDoubtfulDate
	case order == dayFirst:
		return byDay, nil
	}
	return byMonth, nil
}

// dateWords leaves of a date its numbers and the start of its month's name: "tuesday, march 2nd, 2027" is "mar 2 2027".
// It returns "" for text with any other sign in it.
func dateWords(text string) string {
	if strings.HasPrefix(text, "-") {
		return ""
	}
	words := make([]string, 0, 3)
	for {
		text = strings.TrimLeft(text, " ,./-")
		if text == "" {
			return strings.Join(words, " ")
		}
		word := text[:max(leadingDigits(text), len(text)-len(strings.TrimLeft(text, letters)))]
		text = text[len(word):]
		switch {
		case word == "":
			return ""
		case isDigit(word[0]):
			words = append(words, word)
		case isMonth(word):
			words = append(words, word[:3])
		case !isDateFiller(word):
			return ""
		}
	}
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

func isMonth(word string) bool { return abbreviates(strings.TrimRight(word, ".,"), months) }

// isDateFiller reports whether a word of a date says nothing that its numbers do not.
func isDateFiller(word string) bool {
	return abbreviates(word, weekdays) || isOneOf(word, "t", "at", "on", "of", "st", "nd", "rd", "th")
}

// abbreviates reports whether a word is the first three letters of a name, or more.
func abbreviates(word string, names []string) bool {
	return len(word) >= 3 && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })
}
