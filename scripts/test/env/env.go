// Package env gives tests the real parts that they run on: both stores, the programs that they fetch, and a clock to move.
package env

import (
	"os"
	"testing"

	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
)

// Missing skips a test that lacks a program. Under CI=true it fails the test, so CI cannot pass by skipping.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing, and CI=true allows no skips: %s", what)
	}
	if err := noteSkip(what); err != nil {
		t.Fatal(err)
	}
	t.Skipf("missing: %s", what)
}

// SQLite returns an empty embedded store that is closed with the test.
func SQLite(t testing.TB) store.Items {
	t.Helper()
	items, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := items.Close(); err != nil {
			t.Error(err)
		}
	})
	return items
}

// EachStore runs a test on an empty store of each kind.
func EachStore(t *testing.T, test func(t *testing.T, items store.Items)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("dynamodb", func(t *testing.T) { test(t, DynamoDB(t)) })
}
