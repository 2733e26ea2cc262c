package simulation

import "time"

// mishap is what goes wrong with a step.
type mishap string

const (
	fine       mishap = "fine"
	refused    mishap = "refused"
	replyLost  mishap = "reply lost"
	throttled  mishap = "throttled"
	gone       mishap = "gone"
	diesBefore mishap = "dies before"
	diesAfter  mishap = "dies after"
)

// The kinds of step that are not the store's.
const (
	postStep = "post"
	readStep = "read"
)

// The longest that a webhook and a source may take, and that a clock is off.
const (
	postTimeout = 3 * time.Second
	readTimeout = 20 * time.Second
	maxSkew     = 4 * time.Second
)

// outage is a span in which a receiver or the source answers in one way.
type outage struct {
	target      string
	from, until time.Time
	mishap      mishap
}

// weather decides what goes wrong. Until calm, any step may. After it, only an outage that never ends.
type weather struct {
	*scheduler
	calm time.Time
	// rate is the chance that a store's read goes wrong. Writes and the network go wrong more often.
	rate           float64
	outages        []outage
	throttledUntil time.Time
	// flakyUntil ends a time in which every second read of the source fails.
	flakyUntil time.Time
}

func (w *weather) stormy() bool { return w.now.Before(w.calm) }

func (w *weather) forecast(parked *step) (mishap, time.Duration) {
	trouble := w.mishapOf(parked)
	limit := 30 * time.Millisecond
	switch {
	case parked.kind == postStep:
		limit = postTimeout
	case parked.kind == readStep:
		limit = readTimeout
	case trouble == throttled, w.chance(0.05):
		limit = time.Second
	}
	if trouble == replyLost {
		return trouble, limit
	}
	// Most answers are quick, so that steps of racing operations fall between each other.
	return trouble, w.between(time.Millisecond, pick(w.scheduler, limit, 30*time.Millisecond))
}

func (w *weather) mishapOf(parked *step) mishap {
	for _, out := range w.outages {
		if out.target == parked.target && !w.now.Before(out.from) && w.now.Before(out.until) {
			return out.mishap
		}
	}
	rate, choices := w.rate, []mishap{refused, refused, replyLost, replyLost, diesBefore, diesAfter}
	switch {
	case !w.stormy():
		return fine
	case parked.kind == postStep:
		rate, choices = 8*rate, append(choices, throttled, gone)
	case parked.kind == readStep && w.now.Before(w.flakyUntil):
		rate, choices = 0.5, []mishap{refused, replyLost}
	case parked.kind == readStep:
		rate *= 4
	case w.throttles():
		return throttled
	case parked.kind == "commit":
		rate *= 4
	}
	if w.chance(rate) {
		return pick(w.scheduler, choices...)
	}
	return fine
}

// throttles refuses most of the store's requests for a while, now and then.
func (w *weather) throttles() bool {
	if w.chance(w.rate / 5) {
		w.throttledUntil = w.now.Add(w.between(time.Second, pick(w.scheduler, 5*time.Second, 3*time.Minute)))
	}
	return w.now.Before(w.throttledUntil) && w.chance(0.7)
}
