// Package accounts says who a caller is, what plan they are on and whether they have calls and budget left.
// It also holds what an operator does to accounts: keys, plans, export, deletion and rotation.
package accounts

import (
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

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
	// counters has today's counter of each account as this process last saw it.
	counters *cache[store.Item]
	deposits *lru.Cache[string, *atomic.Int64]
}

// New makes a Service. It does no I/O.
func New(records store.Records, chosen Settings) *Service {
	deposits, _ := lru.New[string, *atomic.Int64](cacheEntries) // Only a size below one fails.
	return &Service{
		records: records, settings: chosen.WithDefaults(),
		keys: newCache[keyRecord](), accounts: newCache[*account](), answerSecrets: newCache[[]byte](),
		counters: newCache[store.Item](), deposits: deposits,
	}
}

// Settings returns the operator's choices, with the defaults filled in. Every service reads them here.
func (s *Service) Settings() Settings { return s.settings }

// Public reports whether the deployment takes calls with no key.
func (s *Service) Public() bool { return s.settings.Public }
