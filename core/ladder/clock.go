package ladder

import "time"

// clock is the time of one call.
type clock struct {
	now time.Time
	// horizon is the latest moment that a clock which is right could have written.
	horizon time.Time
}

// ahead reports whether a moment is further in the future than clocks ordinarily differ.
func (c clock) ahead(moment time.Time) bool { return moment.After(c.horizon) }

// within reports whether a moment is less than span ago. One in the future is, so a slow clock never pings twice.
func (c clock) within(moment time.Time, span time.Duration) bool {
	return !moment.IsZero() && c.now.Sub(moment) < span
}

// lately is within on the agents' clock, which stands still outside their hours.
func (r *rules) lately(moment time.Time, span time.Duration) bool {
	return !moment.IsZero() && r.policy.AgentHours.Between(moment, r.now) < span
}

// precedes reports whether this call's time is just before a remembered moment, because it is retrying after an
// optimistic lock conflict or its clock is behind. Its list is then stale, and must not undo what is remembered.
func (c clock) precedes(moment time.Time) bool { return moment.After(c.now) && !c.ahead(moment) }

// corrector sets remembered moments that are ahead to now, so that one call with a wrong clock silences nothing.
type corrector struct {
	clock
	// furthest is the latest moment that it has corrected.
	furthest time.Time
}

func (c *corrector) correct(moments ...*time.Time) {
	for _, moment := range moments {
		if c.ahead(*moment) {
			c.furthest = latest(c.furthest, *moment)
			*moment = c.now
		}
	}
}

// correctRecord corrects every moment of a record that should be in the past. A snooze keeps its length.
func (c *corrector) correctRecord(r *Record) {
	if c.ahead(r.SnoozedAt) {
		r.Snoozed = c.now.Add(r.Snoozed.Sub(r.SnoozedAt))
	}
	c.correct(&r.Since, &r.Freed, &r.SnoozedAt, &r.Trouble.Since, &r.Errored, &r.Next, &r.Streak.Last)
	if r.Ladder != nil {
		c.correct(&r.Ladder.Began, &r.Ladder.Last.At, &r.Ladder.AskedAt, &r.Ladder.Prompt, &r.Ladder.Pending.Since)
	}
	if r.Revival != nil {
		c.correct(&r.Revival.Began, &r.Revival.Spent, &r.Revival.Last)
	}
	if r.Reply != nil {
		c.correct(&r.Reply.At)
	}
	if r.Gate != nil {
		c.correct(&r.Gate.At, &r.Gate.ClosedAt)
	}
	if r.Limit != nil && c.ahead(r.Limit.From) {
		c.correct(&r.Limit.From)
		r.Limit = nil
	}
	for i := range r.Offers {
		c.correct(&r.Offers[i].At, &r.Offers[i].Launched)
	}
	for i := range r.Turns {
		c.correct(&r.Turns[i])
	}
}

func (c *corrector) report(warn *warnings) {
	if !c.furthest.IsZero() {
		warn.add("board", "remembers a moment that is %s ahead of our clock, which now counts as the present. "+
			"This call or an earlier one had a wrong clock: check the caller's, and any use of --now.", Span(c.furthest.Sub(c.now)))
	}
}

func (c clock) atMostNow(moment time.Time) time.Time { return earliest(moment, c.now) }

// passed returns a moment that is not in the future, else the zero time.
func (c clock) passed(moment time.Time) time.Time {
	if moment.After(c.now) {
		return time.Time{}
	}
	return moment
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(first time.Time, others ...time.Time) time.Time {
	for _, other := range others {
		if other.After(first) {
			first = other
		}
	}
	return first
}

// almost is 99% of a cooldown, so that an hourly cron that fires early is not skipped.
func almost(cooldown time.Duration) time.Duration { return cooldown / 100 * 99 }

// wholeSecond rounds down, like every time in a result.
func wholeSecond(moment time.Time) time.Time { return moment.UTC().Truncate(time.Second) }
