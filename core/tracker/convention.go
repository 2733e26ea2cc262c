package tracker

// notation is a bit set of the two ways to write a date or a decimal number.
type notation uint8

const (
	unsettled notation = 0
	// The orders of 03/04/2026.
	dayFirst, monthFirst notation = 1, 2
	// The readings of 1,440 and 1.440.
	decimalPoint, decimalComma notation = 1, 2
)

// convention infers a board's date order or decimal mark from its unambiguous values, for use on the ambiguous ones.
type convention struct {
	// assumed is how doubtful values are read. It is unsettled in the first pass over the rows.
	assumed notation
	// seen gathers the ways that the board's values prove.
	seen notation
	// doubted says that a value was refused for want of an assumption.
	doubted bool
}

// assume returns the way to read a doubtful value, and whether there is one.
func (c *convention) assume() (notation, bool) {
	c.doubted = c.doubted || c.assumed == unsettled
	return c.assumed, c.assumed != unsettled
}

// settled returns the convention for a second pass, and whether it would read more than the first.
func (c *convention) settled() (convention, bool) {
	const both = dayFirst | monthFirst
	if c.seen == both {
		return convention{}, false
	}
	return convention{assumed: c.seen}, c.doubted && c.seen != unsettled
}
