package board

import "time"

// downAfter is how many failures in a row are worth the person's attention.
const downAfter = 3

// Failures counts the attempts to watch a board that failed in a row. The zero value means that the last one worked.
type Failures struct {
	Count int       `json:"failures,omitzero"`
	Since time.Time `json:"failing_since,omitzero"`
}

// Add counts one more.
func (f *Failures) Add(now time.Time) {
	if f.Count == 0 || f.Since.IsZero() {
		f.Since = now
	}
	f.Count++
}

// Down reports whether the person is to be told.
func (f *Failures) Down() bool { return f.Count >= downAfter }
