package store

import (
	"testing"
	"time"
)

func TestKeepingIsCountedForTheTimeThatItAdds(t *testing.T) {
	const day = 24 * time.Hour
	expires := time.Date(2047, 3, 4, 0, 0, 0, 0, time.UTC)
	expiring := Item{Key: Key{"p", "expiring"}, Value: make([]byte, 35_000), Expires: expires}
	forGood := Item{Key: Key{"p", "for good"}, Value: make([]byte, 70_000)}
	ctx, meter := WithMeter(t.Context())
	meter.read(false, expiring, forGood)
	near := func(what string, got, want int) {
		t.Helper()
		if got < want || got > want+200 {
			t.Errorf("%s: %d bytes, want %d and an item's own", what, got, want)
		}
	}
	for later, want := range map[time.Duration]int{-day: 0, 0: 0, day: 1000, 30 * day: 30_000} {
		expiring.Expires = expires.Add(later)
		near("an expiry put off by "+later.String(), meter.weigh(&Batch{writes: []Write{{Item: expiring}}}).KeptBytes, want)
	}
	forGood.Value = make([]byte, 80_000)
	for allotted, want := range map[bool]int{false: 10_000, true: 0} {
		batch := &Batch{writes: []Write{{Item: forGood}}, allotted: map[Key]bool{forGood.Key: allotted}}
		near("what never expires, grown", meter.weigh(batch).KeptBytes, want)
	}
	MeterKeeping(ctx, 7*day)
	near("a week of what never expires", meter.Use().KeptBytes, 14_000)
}

func TestAPartThatWasNotReadIsOverwrittenAtItsFullPrice(t *testing.T) {
	ctx, meter := WithMeter(t.Context())
	head := Item{Key: Key{"p", "list"}, Version: "1", Value: []byte{Format, 1, 0}}
	if _, err := (Records{}).Open(ctx, time.Time{}, head, nil); err != nil {
		t.Fatal(err)
	}
	shorter := Write{Item: Item{Key: partKey(head.Key, 1), Value: []byte("x")}}
	if got := meter.weigh(&Batch{writes: []Write{shorter}}).Writes; got != 400 {
		t.Errorf("%d write units, want 400", got)
	}
}
