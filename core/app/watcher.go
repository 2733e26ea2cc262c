package app

import (
	"context"

	"handoffwatch/core/machine/watcher"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/delivery"
)

// SitAt tells the service of the machine that it runs on, before its first call. phone may be nil.
func (a *App) SitAt(desk watcher.Desk, phone *delivery.Phone) {
	deliveries := a.Answers.Deliveries
	deliveries.Desk, deliveries.Phone, a.alarm.Phone = desk, phone, phone
}

// Host makes a watcher work on this service's store.
func (a *App) Host(w *watcher.Watcher) {
	w.Local = &watcher.Local{Accounts: a.Accounts, Boards: a.Boards, Pipeline: a.Watch, Lookout: a.Lookout}
	w.Alarm = a.alarm
}

// NewPageKey makes the key of a watcher's signed-in link. It first revokes any that a watcher of this board left behind when it was killed.
func (a *App) NewPageKey(ctx context.Context, w *watcher.Watcher) (accounts.NewKey, error) {
	name := []rune(w.Board)
	label, now := "up: "+string(name[:min(len(name), 50)]), a.Table.Now()
	if w.DryRun {
		label = "dry " + label // A real run on this board keeps its key.
	}
	keys, err := a.Accounts.ListKeys(ctx, now, accounts.LocalID)
	if err != nil {
		return accounts.NewKey{}, err
	}
	for _, key := range keys {
		if key.Label != label {
			continue
		}
		if _, err := a.Accounts.RevokeKey(ctx, now, key.ID); err != nil {
			return accounts.NewKey{}, err
		}
	}
	return a.Accounts.CreateKey(ctx, now, accounts.KeyRequest{Account: accounts.LocalID, Label: label})
}
