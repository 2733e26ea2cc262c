package tracker

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"
)

var (
	errNotTime      = errors.New("is not a time that we can read; write it as 2026-03-02T12:00:00Z")
	errDoubtfulDate = errors.New("could have the day or the month first, and no other row settles which; write it as 2026-03-02T12:00:00Z")
	errYear         = errors.New("is outside the years 1 to 9999")
	errZone         = errors.New("names a zone that we cannot be sure of; write its offset, such as +05:30, or set timezone")
	errTimeNumber   = errors.New("is not a time in Unix seconds or milliseconds")
)

// timeReader reads the times of one board.
type timeReader struct {
	// zone is for times that name none. Nil means UTC.
	zone *time.Location
	// order is how 03/04/2026 is read.
	order convention
	// serials says that a small number is a spreadsheet's count of days.
	serials bool
}

// moment is a time, with what its text left out.
type moment struct {
	at time.Time
	// dayEnd is the last second of a date that came with no time of day.
	dayEnd time.Time
	// zoneless says that it named no zone, and loose that it fits none of the wholeLayouts.
	zoneless, loose bool
}

// local reads a wall clock, given as a time in UTC, in the board's zone.
func (t *timeReader) local(wall time.Time, dateOnly bool) moment {
	read := moment{at: t.readings(wall)[0], zoneless: true}
	if dateOnly {
		read.dayEnd = t.readings(wall.Add(24*time.Hour - time.Second))[0].UTC()
	}
	return read
}

// readings returns the instants that a wall clock may mean, the later first. They differ only in an hour
// that daylight saving repeats or skips, where the later one never makes a task look idle too soon.
func (t *timeReader) readings(wall time.Time) [2]time.Time {
	zone := cmp.Or(t.zone, time.UTC)
	var at [2]time.Time
	var exists [2]bool
	for i, nearby := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		at[i] = wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := at[i].Zone()
		exists[i] = actual == offset
	}
	switch {
	case exists[0] && !exists[1]:
		at[1] = at[0]
	case exists[1] && !exists[0]:
		at[0] = at[1]
	case at[1].After(at[0]):
		at[0], at[1] = at[1], at[0]
	}
	return at
}

func (t *timeReader) read(text string) (moment, error) {
	const longest = 100
	if len(text) > longest {
		return moment{}, errNotTime
	}
	at, whole := parseAny(wholeLayouts, text)
	read := moment{at: at}
	if !whole {
		var err error
		read, err = t.readLoose(expandCompact(strings.ToLower(narrow(text))))
		if err != nil {
			return moment{}, err
		}
		read.loose = true
	}
	if !inYears(read.at) {
		return moment{}, errYear
	}
	return read, nil
}

func inYears(at time.Time) bool {
	const first, last = -62135596800, 253402300799 // 0001-01-01 and 9999-12-31, in Unix seconds.
	return at.Unix() >= first && at.Unix() <= last
}

// readLoose takes the time of day and its zone out of lower-case text, and reads the rest as a date.
func (t *timeReader) readLoose(text string) (moment, error) {
	if text != "" && isDigit(text[len(text)-1]) {
		if number, err := new(numberReader).read(text); err == nil {
			return t.readNumber(number)
		}
	}
	text = strings.Join(strings.Fields(text), " ")
	before, after, clock, ok := text, "", time.Duration(0), true
	hasClock := strings.Contains(text, ":")
	if hasClock {
		before, clock, after, ok = cutClock(text)
	}
	if !ok {
		return moment{}, errNotTime
	}
	zone, after := cutZone(after)
	date, err := t.readDate(before + " " + after)
	if err != nil {
		return moment{}, err
	}
	wall := date.Add(clock)
	if zone == "" {
		return t.local(wall, !hasClock), nil
	}
	// The team's own zone knows best what its abbreviation means.
	for _, at := range t.readings(wall) {
		if name, _ := at.Zone(); strings.EqualFold(name, zone) {
			return moment{at: at}, nil
		}
	}
	offset, ok := zoneOffset(zone)
	if !ok {
		return moment{}, errZone
	}
	return moment{at: wall.Add(-offset)}, nil
}

// readNumber tells seconds from milliseconds by size: 1e11 seconds is the year 5138, and 1e11 milliseconds 1973.
func (t *timeReader) readNumber(number float64) (moment, error) {
	const serial2000, serial2100 = 36526, 73051 // Days since 30 December 1899.
	if t.serials && number >= serial2000 && number < serial2100 {
		days, fraction := math.Modf(number)
		wall := time.Date(1899, time.December, 30+int(days), 0, 0, int(math.Round(fraction*86400)), 0, time.UTC)
		return t.local(wall, fraction == 0), nil
	}
	if number < 1e8 || number >= 1e14 {
		return moment{}, errTimeNumber
	}
	if number < 1e11 {
		number *= 1000
	}
	return moment{at: time.UnixMilli(int64(math.Round(number)))}, nil
}

// expandCompact puts the separators into 20260302, 20260302t0930z and 20260302093000.
func expandCompact(text string) string {
	if len(text) < 8 || !allDigits(text[:8]) || text[:2] != "20" {
		return text
	}
	date := text[:4] + "-" + text[4:6] + "-" + text[6:8]
	rest := strings.TrimLeft(text[8:], "t ")
	switch count := leadingDigits(rest); {
	case len(text) == 8:
		return date
	case count == 4:
		return date + " " + rest[:2] + ":" + rest[2:]
	case count == 6:
		return date + " " + rest[:2] + ":" + rest[2:4] + ":" + rest[4:]
	case len(rest) < len(text)-8:
		return date + " " + rest
	}
	return text
}
