// Package accounts says who a caller is, what plan they are on and whether they have calls left.
// It also holds what an operator does to accounts: keys, plans, export, deletion and rotation.
package accounts

import (
	"handoffwatch/core/service/sweep/allowance"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
)

// Settings are the operator's choices.
type Settings = settings.Settings

// Service is safe for concurrent use.
type Service struct {
	records       store.Records
	settings      Settings
	keys          *cache[keyRecord]
	accounts      *cache[*account]
	answerSecrets *cache[[]byte]
}

// New makes a Service. It does no I/O.
func New(records store.Records, chosen Settings) *Service {
	return &Service{
		records: records, settings: chosen.WithDefaults(),
		keys: newCache[keyRecord](), accounts: newCache[*account](), answerSecrets: newCache[[]byte](),
	}
}

// SweepLedger keeps the accounts' sweep allowances.
func (s *Service) SweepLedger() allowance.Ledger {
	return allowance.Ledger{Records: s.records, Daily: *s.settings.SweepAllowance}
}

// Settings returns the operator's choices, with the defaults filled in. Every service reads them here.
func (s *Service) Settings() Settings { return s.settings }

// Public reports whether the deployment takes calls with no key.
func (s *Service) Public() bool { return s.settings.Public }
