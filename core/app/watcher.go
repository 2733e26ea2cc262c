package app

import (
	"context"

	"handoffwatch/core/fault"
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
	label := "up: " + string(name[:min(len(name), 50)])
	if w.DryRun {
		label = "dry " + label // A real run on this board keeps its key.
	}
	return a.replaceKey(ctx, label)
}

// machineLabel is that of the background watcher's key.
const machineLabel = "start: this machine"

// KeepMachineKey returns the key of the background watcher's link: the former one while that works, and else a new one.
func (a *App) KeepMachineKey(ctx context.Context, former string) (string, error) {
	if _, err := a.Accounts.Identify(ctx, a.Table.Now(), former, ""); !fault.Is(err, fault.Unauthorized) {
		return former, err
	}
	key, err := a.replaceKey(ctx, machineLabel)
	return key.Key, err
}

// RevokeMachineKey ends that link, and the connector URLs that hold its key.
func (a *App) RevokeMachineKey(ctx context.Context) error {
	if err := a.revokeKeys(ctx, machineLabel); !fault.Is(err, fault.NotFound) {
		return err
	}
	return nil // The store has never been used.
}

func (a *App) replaceKey(ctx context.Context, label string) (accounts.NewKey, error) {
	if err := a.revokeKeys(ctx, label); err != nil {
		return accounts.NewKey{}, err
	}
	return a.Accounts.CreateKey(ctx, a.Table.Now(), accounts.KeyRequest{Account: accounts.LocalID, Label: label})
}

func (a *App) revokeKeys(ctx context.Context, label string) error {
	now := a.Table.Now()
	keys, err := a.Accounts.ListKeys(ctx, now, accounts.LocalID)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if key.Label != label {
			continue
		}
		if _, err := a.Accounts.RevokeKey(ctx, now, key.ID); err != nil {
			return err
		}
	}
	return nil
}
