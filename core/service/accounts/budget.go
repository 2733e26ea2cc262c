package accounts

import (
	"context"
	"maps"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/task"
)

const (
	// maxBudgets keeps the account's record small, since every call with a key depends on reading it.
	maxBudgets = 1000
	// measurementFor is how long a measurement is kept only to outrank older ones that arrive late.
	measurementFor = time.Hour
)

// agentBudget is an agent's newest measurement. A zero PausedUntil means that it had budget left.
type agentBudget struct {
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Measured    time.Time `json:"measured"`
}

func (a *account) paused(now time.Time) map[string]time.Time {
	var paused map[string]time.Time
	for agent, measured := range a.Budgets {
		if measured.PausedUntil.After(now) {
			if paused == nil {
				paused = map[string]time.Time{}
			}
			paused[agent] = measured.PausedUntil
		}
	}
	return paused
}

// SetBudget records until when an agent is out of budget; a zero pausedUntil says that it is not.
// An older measurement never replaces a newer one.
func (s *Service) SetBudget(ctx context.Context, now time.Time, id, agent string, pausedUntil, measuredAt time.Time) error {
	agent = task.NameKey(agent)
	if agent == "" {
		return fault.At(fault.Invalid, "agent", "must name an agent")
	}
	_, err := s.update(ctx, now, id, func(record *account) (bool, error) {
		known, found := record.Budgets[agent]
		if found && (measuredAt.Before(known.Measured) || measuredAt.Equal(known.Measured) && pausedUntil.Equal(known.PausedUntil)) {
			return false, nil
		}
		delete(record.Budgets, agent)
		if !record.makeRoomForBudget(now) {
			if !pausedUntil.After(now) {
				return false, nil
			}
			return false, fault.At(fault.TooLarge, "agent", "an account can have at most %d agents out of budget at once", maxBudgets)
		}
		record.Budgets[agent] = agentBudget{pausedUntil.UTC(), measuredAt.UTC()}
		return true, nil
	})
	if fault.Is(err, fault.NotFound) {
		return deleted()
	}
	return err
}

// makeRoomForBudget drops what no longer matters, and reports whether one more fits. It never drops a pause.
func (a *account) makeRoomForBudget(now time.Time) bool {
	if a.Budgets == nil {
		a.Budgets = map[string]agentBudget{}
	}
	full := len(a.Budgets) >= maxBudgets
	maps.DeleteFunc(a.Budgets, func(_ string, old agentBudget) bool {
		return !old.PausedUntil.After(now) && (full || now.Sub(old.Measured) > measurementFor)
	})
	return len(a.Budgets) < maxBudgets
}
