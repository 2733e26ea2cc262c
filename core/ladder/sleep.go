package ladder

import (
	"slices"
	"time"
)

const (
	// MaxSleeps is how many a board remembers.
	MaxSleeps = 50
	// briefWaking joins two sleeps into one. A closed laptop wakes for some seconds, many times a night.
	briefWaking = 2 * time.Minute
)

// Sleep is a time for which the agents' machine was asleep. It is no idle time.
type Sleep struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// JoinSleeps returns the latest MaxSleeps of some sleeps, in order and apart. It drops those that a wrong clock has made.
func JoinSleeps(sleeps []Sleep, now time.Time) (joined []Sleep) {
	for _, sleep := range slices.SortedFunc(slices.Values(sleeps), func(a, b Sleep) int { return a.From.Compare(b.From) }) {
		last := len(joined) - 1
		switch {
		case sleep.From.IsZero() || !sleep.To.After(sleep.From) || sleep.To.Sub(now) > ClockSkew:
		case last >= 0 && sleep.From.Sub(joined[last].To) < briefWaking:
			joined[last].To = latest(joined[last].To, sleep.To.UTC())
		default:
			joined = append(joined, Sleep{sleep.From.UTC(), sleep.To.UTC()})
		}
	}
	return joined[max(len(joined)-MaxSleeps, 0):]
}

// AfterSleep remembers times for which the machine slept. To repeat one changes nothing.
func (m Memory) AfterSleep(sleeps []Sleep, now time.Time) Memory {
	m.Slept = JoinSleeps(slices.Concat(m.Slept, sleeps), now)
	return m
}

// Between is the open time from one moment to another. It looks back ten years at most.
func (h Hours) Between(from, to time.Time) time.Duration {
	open := h.openBetween(from, to)
	for _, sleep := range h.slept {
		if start, end := latest(from, sleep.From), earliest(to, sleep.To); start.Before(end) {
			open -= h.openBetween(start, end)
		}
	}
	return open
}

// add returns the moment at which a span of open time has passed, with the machine awake.
func (h Hours) add(from time.Time, span time.Duration) time.Time {
	for _, sleep := range h.slept {
		if !sleep.To.After(from) {
			continue
		}
		awake := max(h.openBetween(from, sleep.From), 0)
		if awake >= span {
			break
		}
		from, span = sleep.To, span-awake
	}
	return h.addOpen(from, span)
}

// afterSleep moves a step's time on by what the machine has slept since. The cooldown is the agent's time to act on that step.
func (r *rules) afterSleep(step time.Time) time.Time {
	if step.IsZero() || !step.Before(r.now) {
		return step
	}
	return r.now.Add(-Hours{slept: r.policy.AgentHours.slept}.Between(step, r.now))
}
