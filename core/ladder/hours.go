package ladder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoffwatch/core/task"

	"handoffwatch/core/text"
)

const (
	week = 7 * day
	// maxHoursText is the most bytes that ParseHours reads.
	maxHoursText = 500
	hoursExample = `write them like "08:00-22:00" or "Mon-Fri 09:00-18:00, Sat 10:00-12:00"`
)

// Hours is a weekly timetable on the wall clock of a time zone. The zero Hours is always open.
type Hours struct {
	zone *time.Location
	// spans are sorted and do not overlap.
	spans []opening
	// weekly is the length of all spans.
	weekly time.Duration
	// slept are in order, and apart. Decide sets them on the agents' hours.
	slept []Sleep
}

// opening is measured from Monday 00:00. Its start is in, and its end is out.
type opening struct{ start, end time.Duration }

var (
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	// hoursPart is optional days, then optional times: "mon-fri 09:00-18:00".
	hoursPart = text.Pattern(`^(?:([a-z]+)(?: ?- ?([a-z]+))? ?)?(?:(\d\d?:\d\d) ?- ?(\d\d?:\d\d))?$`)
)

// ParseHours reads spans such as "08:00-22:00", "Mon-Fri 09:00-18:00" or "22:00-06:00", joined by commas.
// A span with no days holds on every day. Empty text is always open, and a nil zone is UTC.
func ParseHours(text string, zone *time.Location) (Hours, error) {
	if len(text) > maxHoursText {
		return Hours{}, fmt.Errorf("is longer than %d characters", maxHoursText)
	}
	if strings.TrimSpace(text) == "" {
		return Hours{}, nil
	}
	var spans []opening
	var days []int // Days wait here for their times, as in "Mon,Wed 09:00-12:00".
	for part := range strings.SplitSeq(strings.ReplaceAll(text, "–", "-"), ",") {
		part = strings.Join(strings.Fields(part), " ")
		match := hoursPart().FindStringSubmatch(strings.ToLower(part))
		if match == nil || part == "" {
			return Hours{}, fmt.Errorf("has %q, which is not a span of hours: %s", part, hoursExample)
		}
		named, err := parseDays(match[1], match[2])
		if err != nil {
			return Hours{}, err
		}
		days = append(days, named...)
		if match[3] == "" {
			continue
		}
		daily, err := parseOpening(match[3], match[4])
		if err != nil {
			return Hours{}, err
		}
		spans = append(spans, daily.on(days)...)
		days = nil
	}
	if len(days) > 0 {
		return Hours{}, errors.New("names days with no hours: " + hoursExample)
	}
	return mergeHours(spans, cmp.Or(zone, time.UTC)), nil
}

// parseDays numbers the days from first to last, with Monday as 0. Either may be empty.
func parseDays(first, last string) ([]int, error) {
	if first == "" {
		return nil, nil
	}
	var ends [2]int
	for i, name := range []string{first, cmp.Or(last, first)} {
		ends[i] = slices.IndexFunc(weekdays, func(weekday string) bool { return strings.HasPrefix(weekday, name) })
		if ends[i] < 0 || len(name) < 3 {
			return nil, fmt.Errorf("has %q, which is not a day: use Mon, Tue, Wed, Thu, Fri, Sat or Sun", name)
		}
	}
	var days []int
	for offset := range (ends[1]-ends[0]+7)%7 + 1 {
		days = append(days, (ends[0]+offset)%7)
	}
	return days, nil
}

// parseOpening reads two times of day. An end before the start is on the next day.
func parseOpening(start, end string) (opening, error) {
	var ends [2]time.Duration
	for i, clock := range []string{start, end} {
		digits, err := strconv.Atoi(strings.Replace(clock, ":", "", 1))
		ends[i] = time.Duration(digits/100)*time.Hour + time.Duration(digits%100)*time.Minute
		if err != nil || digits%100 > 59 || ends[i] > day || ends[i] == day && i == 0 {
			return opening{}, fmt.Errorf("has %q, which is not a time of day: use 00:00 to 23:59, or 24:00 as an end", clock)
		}
	}
	if ends[0] == ends[1] {
		return opening{}, fmt.Errorf("has a span that starts and ends at %s: a whole day is 00:00-24:00", start)
	}
	if ends[1] < ends[0] {
		ends[1] += day
	}
	return opening{ends[0], ends[1]}, nil
}

// on places a span of Monday on these days, or on all. What runs past Sunday wraps round.
func (o opening) on(days []int) []opening {
	var spans []opening
	for weekday := range 7 {
		if len(days) > 0 && !slices.Contains(days, weekday) {
			continue
		}
		shift := time.Duration(weekday) * day
		spans = append(spans, opening{o.start + shift, min(o.end+shift, week)})
		if o.end+shift > week {
			spans = append(spans, opening{0, o.end + shift - week})
		}
	}
	return spans
}

func mergeHours(spans []opening, zone *time.Location) Hours {
	slices.SortFunc(spans, func(a, b opening) int { return cmp.Compare(a.start, b.start) })
	hours := Hours{zone: zone}
	var covered time.Duration
	for _, span := range spans {
		span.start = max(span.start, covered)
		if span.start < span.end {
			hours.spans = append(hours.spans, span)
			hours.weekly += span.end - span.start
			covered = span.end
		}
	}
	return hours
}

// Contains reports whether a moment is within the hours.
func (h Hours) Contains(moment time.Time) bool { return h.Opens(moment).Equal(moment) }

// Opens returns the first moment within the hours that is not before this one.
func (h Hours) Opens(moment time.Time) time.Time {
	if h.spans == nil {
		return moment
	}
	return h.addOpen(moment, 0)
}

// period returns a moment's place in its week, and when the zone's offset may next change, or limit if that is sooner.
// Within a period the wall clock runs evenly, so daylight saving needs no other care.
func (h Hours) period(moment, limit time.Time) (place time.Duration, end time.Time) {
	local := moment.In(h.zone)
	hour, minute, second := local.Clock()
	place = time.Duration((local.Weekday()+6)%7)*day + time.Duration(hour*3600+minute*60+second)*time.Second
	_, end = local.ZoneBounds()
	if !end.IsZero() && !end.After(moment) {
		end = end.Add(day) // ZoneBounds ends a leap year a day early.
	}
	if end.IsZero() || end.After(limit) {
		end = limit
	}
	return place + time.Duration(local.Nanosecond()), end.UTC()
}

// openUntil is the open time from Monday 00:00 to a place, which may be weeks later.
func (h Hours) openUntil(place time.Duration) time.Duration {
	open := time.Duration(int64(place/week) * int64(h.weekly))
	for _, span := range h.spans {
		open += max(min(place%week, span.end)-span.start, 0)
	}
	return open
}

// placeOf is the inverse of openUntil. The place is within the hours.
func (h Hours) placeOf(open time.Duration) time.Duration {
	place := time.Duration(int64(open/h.weekly) * int64(week))
	open %= h.weekly
	for _, span := range h.spans {
		if open < span.end-span.start {
			return place + span.start + open
		}
		open -= span.end - span.start
	}
	return place
}

// openBetween is Between by the timetable alone.
func (h Hours) openBetween(from, to time.Time) time.Duration {
	if h.spans == nil {
		return to.Sub(from)
	}
	var open time.Duration
	from = latest(from, to.Add(-task.MaxDuration))
	for from.Before(to) {
		place, end := h.period(from, to)
		open += h.openUntil(place+end.Sub(from)) - h.openUntil(place)
		from = end
	}
	return open
}

// addOpen is add by the timetable alone. It looks ten years ahead at most.
func (h Hours) addOpen(from time.Time, span time.Duration) time.Time {
	if h.spans == nil {
		return from.Add(span)
	}
	limit := from.Add(task.MaxDuration)
	for from.Before(limit) {
		place, end := h.period(from, limit)
		open := h.openUntil(place+end.Sub(from)) - h.openUntil(place)
		if span < open {
			return from.Add(h.placeOf(h.openUntil(place)+span) - place)
		}
		from, span = end, span-open
	}
	return limit
}
