package accounts_test

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

var elsewhere = accounts.SubscriptionKey("sub_1")

// fill gives the account "team" a key, a counter, a subscription, an expired item, and a log entry for each text.
func fill(t *testing.T, items store.Items, texts ...string) accounts.NewKey {
	t.Helper()
	service := process(items, private)
	made := newKey(t, service, accounts.KeyRequest{Account: "team"})
	check(t, charge(t, service, start, identify(t, service, start, made.Key, "")))
	var batch store.Batch
	for i, text := range texts {
		batch.Put(store.Meta{Key: store.AccountKey("team", "log", strconv.Itoa(i))}, text)
	}
	batch.Put(store.Meta{Key: store.AccountKey("team", "expired"), Expires: start}, "old")
	batch.Put(store.Meta{Key: elsewhere}, "sub_1")
	check(t, service.CommitSubscription(t.Context(), start.Add(-time.Hour), &batch,
		accounts.Subscription{ID: "sub_1", Account: "team"}))
	return made
}

func wantGone(t *testing.T, items store.Items, made accounts.NewKey) {
	t.Helper()
	for _, partition := range []string{store.AccountPartition("team"), "key#" + made.ID, elsewhere.Partition} {
		left, err := items.Query(t.Context(), start.Add(-time.Hour), store.Query{Partition: partition})
		check(t, err)
		if len(left) > 0 {
			t.Fatalf("%d items are left, such as %v", len(left), left[0].Key)
		}
	}
	_, err := process(items, private).Delete(t.Context(), start, "team")
	wantCode(t, err, fault.NotFound)
}

func TestExportThenDeleteTouchOneWholeAccount(t *testing.T) {
	env.EachStore(t, func(t *testing.T, items store.Items) {
		noise := make([]byte, store.MaxItemBytes+1000)
		rand.Read(noise)
		large := hex.EncodeToString(noise)
		made := fill(t, items, large)
		service := process(items, private)
		neighbour := newKey(t, service, accounts.KeyRequest{Account: "team2"})

		var out bytes.Buffer
		check(t, service.Export(t.Context(), start, "team", &out))
		var export struct {
			Items []struct {
				Kind  string `json:"kind"`
				Count int    `json:"count"`
				Value any    `json:"value"`
			} `json:"items"`
		}
		check(t, json.Unmarshal(out.Bytes(), &export))
		var kinds []string
		for _, item := range export.Items {
			kinds = append(kinds, item.Kind)
		}
		if diff := cmp.Diff([]string{"account", "log", "quota", "resume", "key", "subscription"}, kinds); diff != "" {
			t.Fatal(diff)
		}
		if export.Items[1].Value != large || export.Items[2].Count != 1 {
			t.Error("the large record or the counter is not as stored")
		}
		if strings.Contains(out.String(), made.Key) || strings.Contains(out.String(), "team2") {
			t.Error("the export holds a key, or another account")
		}

		identify(t, service, start, made.Key, "")
		deletion, err := service.Delete(t.Context(), start, "team")
		check(t, err)
		if deletion.Keys != 1 || !cmp.Equal(deletion.Subscriptions, []string{"sub_1"}) {
			t.Errorf("got %+v", deletion)
		}
		wantGone(t, items, made)
		_, err = service.Identify(t.Context(), start, made.Key, "")
		wantCode(t, err, fault.Unauthorized)
		wantCode(t, service.Export(t.Context(), start, "team", &out), fault.NotFound)
		wantCode(t, service.SetBudget(t.Context(), start, "team", "ada", start, start), fault.Unauthorized)
		identify(t, service, start, neighbour.Key, "")
	})
}

func TestADeletionCutShortAnywhereCanBeRunAgain(t *testing.T) {
	items := env.SQLite(t)
	for working := int64(3); ; working++ {
		made := fill(t, items, make([]string, 25)...)
		crashing := &flaky{Items: items}
		crashing.failAfter(working)
		if _, err := process(crashing, private).Delete(t.Context(), start, "team"); err == nil {
			wantGone(t, items, made)
			return
		}
		service := process(items, private)
		_, err := service.Identify(t.Context(), start, made.Key, "")
		wantCode(t, err, fault.Unauthorized)
		_, err = service.CreateKey(t.Context(), start, accounts.KeyRequest{Account: "team"})
		wantCode(t, err, fault.Conflict)
		listed, err := service.ListAccounts(t.Context(), start)
		if err != nil || len(listed) != 1 || !listed[0].Deleting {
			t.Fatalf("after %d requests the list is %+v, %v", working, listed, err)
		}
		_, err = service.Delete(t.Context(), start, "team")
		check(t, err)
		wantGone(t, items, made)
	}
}
