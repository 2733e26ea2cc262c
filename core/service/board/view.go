package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
)

// View is one reading of an account's history. It passes over damaged records and notes them, so that the rest can be shown.
type View struct {
	Caller tool.Caller

	mutex   sync.Mutex
	damaged []store.Key
	// boards holds those that StatusOf has read, or nil for a damaged one.
	boards map[string]*Board
}

// NewView starts a View.
func NewView(caller tool.Caller) *View { return &View{Caller: caller, boards: map[string]*Board{}} }

// skipDamaged notes a damaged record, and returns any other error.
func (v *View) skipDamaged(key store.Key, err error) error {
	if !fault.Is(err, fault.Internal) {
		return err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if !slices.Contains(v.damaged, key) {
		v.damaged = append(v.damaged, key)
	}
	return nil
}

// openShown decodes an item. A damaged one comes back as not found.
func (s *Boards) openShown(ctx context.Context, now time.Time, view *View, item store.Item, into any) (store.Meta, error) {
	meta, err := s.records.Open(ctx, now, item, into)
	if err != nil {
		return store.Meta{Key: item.Key}, view.skipDamaged(item.Key, err)
	}
	return meta, nil
}

// Damage returns a warning for each of the first damaged records that a view met.
func (s *Boards) Damage(ctx context.Context, now time.Time, view *View) (warnings []fault.Field) {
	const named = 10
	slices.SortFunc(view.damaged, func(a, b store.Key) int { return strings.Compare(a.Sort, b.Sort) })
	for _, key := range view.damaged[:min(len(view.damaged), named)] {
		message := fmt.Sprintf("has a damaged record, %s, which is left out", key.Sort)
		if key.Kind() == kind || key.Kind() == TimerKind {
			message += ". The forget tool removes it"
			if name := s.nameOf(ctx, now, key); name != "" {
				message += fmt.Sprintf(": it is of board %q", name)
			}
		}
		warnings = append(warnings, fault.Field{Path: "account", Message: message})
	}
	if more := len(view.damaged) - named; more > 0 {
		warnings = append(warnings, fault.Field{Path: "account", Message: fmt.Sprintf("has %d more damaged records", more)})
	}
	return warnings
}

// nameOf looks for the name of a damaged record's board in the board's other records. It returns "" if none has it.
func (s *Boards) nameOf(ctx context.Context, now time.Time, damaged store.Key) string {
	account := damaged.Account()
	digest := strings.Split(damaged.Sort, "#")[1]
	keys := []store.Key{store.AccountKey(account, kind, digest), store.AccountKey(account, TimerKind, digest)}
	pointers := store.Query{Partition: damaged.Partition, Prefix: pointerKind + "#" + digest + "#", Descending: true, Limit: 1}
	newest, _ := s.records.Query(ctx, now, pointers) // The warning stands without a name too.
	for _, pointer := range newest {
		keys = append(keys, EntryKey(account, strings.TrimPrefix(pointer.Sort, pointers.Prefix)))
	}
	for age := time.Duration(0); age <= Keep; age += oneDay {
		keys = append(keys, totalsKey(account, now.Add(-age), digest))
	}
	for _, key := range keys {
		var record struct {
			Name  string `json:"name"`
			Board string `json:"board"`
		}
		if meta, err := s.records.Load(ctx, now, key, &record); err == nil && meta.Found() {
			return record.Name + record.Board // Each kind has one of the two.
		}
	}
	return ""
}
