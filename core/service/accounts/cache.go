package accounts

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// cacheFor, with a second of replication lag, is the 30 seconds for which another process may honour a revoked key or an old plan.
	cacheFor     = 29 * time.Second
	cacheEntries = 10_000
)

// cache keeps what was recently read from the store. Its values are shared, and never changed.
type cache[V any] struct {
	mutex   sync.Mutex
	entries *simplelru.LRU[string, cached[V]]
	drops   int
}

type cached[V any] struct {
	value V
	// Both clocks age an entry: the service's can be fixed, and the machine's can stop while a Lambda is frozen.
	read, readByMachine time.Time
}

func newCache[V any]() *cache[V] {
	entries, _ := simplelru.NewLRU[string, cached[V]](cacheEntries, nil) // Only a size below one fails.
	return &cache[V]{entries: entries}
}

func (c *cache[V]) get(now time.Time, name string) (V, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry, found := c.entries.Get(name)
	age := now.Sub(entry.read)
	fresh := age >= 0 && age < cacheFor && time.Since(entry.readByMachine) < cacheFor
	// A day's debt is worked out from the account as its last day left it.
	return entry.value, found && fresh && startOfDay(now).Equal(startOfDay(entry.read))
}

// expect is called before a store read, and returns the function that caches its result.
// If this process invalidates any entry in between, the result may be stale and is not cached.
func (c *cache[V]) expect(now time.Time, name string) (keep func(V)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	drops, began := c.drops, time.Now()
	return func(value V) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.drops == drops {
			c.entries.Add(name, cached[V]{value, now, began})
		} else {
			c.entries.Remove(name)
		}
	}
}

// drop forgets an entry whose record has changed.
func (c *cache[V]) drop(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.drops++
	c.entries.Remove(name)
}
