package stored_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/go-json-experiment/json"

	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/stored"
)

const databaseFile, answersFile = "handoffwatch.db", "answers.json"

// answers is what a release made of its own store.
type answers struct {
	// Secrets are the signing secret before a rotation, and after.
	Secrets []string `json:"test_only_secrets"`
	// Pending is the id under which a webhook was first tried, in vain.
	Pending string  `json:"pending_webhook"`
	Probes  []probe `json:"probes"`
}

func answersOf(t *testing.T, kept stored.Store) (recorded answers) {
	must(t, json.Unmarshal(kept.File(t, answersFile), &recorded))
	return recorded
}

func openCopy(t *testing.T, database []byte) store.Items {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, databaseFile), database, 0o600))
	items, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, items.Close()) })
	return items
}

// loadTable spells out the attributes of a deployed table, so that a change of the store's own encoding shows.
func loadTable(t *testing.T, rows []stored.Row) store.Items {
	items, table := env.DynamoDBTable(t)
	client := env.DynamoDBClient(env.DynamoDBURL(t))
	text := func(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }
	number := func(value any) types.AttributeValue { return &types.AttributeValueMemberN{Value: fmt.Sprint(value)} }
	for _, row := range rows {
		item := map[string]types.AttributeValue{"pk": text(row.Partition), "sk": text(row.Sort)}
		if row.Version != "" {
			item["ver"], item["val"] = text(row.Version), &types.AttributeValueMemberB{Value: row.Value}
		} else {
			item["cnt"], item["tok"] = number(row.Count), text("TESTONLY")
		}
		if row.Expires != 0 {
			item["exp"] = number(row.Expires)
		}
		if row.Due != 0 {
			item["due"], item["shard"] = number(row.Due), number(crc32.ChecksumIEEE([]byte(row.Partition+row.Sort))%16)
		}
		_, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &table, Item: item})
		must(t, err)
	}
	return items
}

func get(t *testing.T, items store.Items, key store.Key) store.Item {
	item, _, err := items.Get(t.Context(), at(written), key)
	must(t, err)
	return item
}

func TestEachStoreOpensWholeAndAnswersAsItDid(t *testing.T) {
	for _, kept := range stored.Stores(t) {
		t.Run(kept.Name+"/sqlite", func(t *testing.T) { checkStore(t, kept, openCopy(t, kept.File(t, databaseFile))) })
		t.Run(kept.Name+"/dynamodb", func(t *testing.T) { checkStore(t, kept, loadTable(t, kept.Rows)) })
	}
}

func checkStore(t *testing.T, kept stored.Store, items store.Items) {
	is := func(moment time.Time, stored int64, read func(time.Time) int64) bool {
		return moment.IsZero() && stored == 0 || read(moment) == stored
	}
	for _, row := range kept.Rows {
		item := get(t, items, row.Key)
		if item.Version != row.Version || item.Count != row.Count || !bytes.Equal(item.Value, row.Value) ||
			!is(item.Expires, row.Expires, time.Time.Unix) || !is(item.Due, row.Due, time.Time.UnixMilli) {
			t.Errorf("read %+v, want %+v", item, row)
		}
	}
	recorded := answersOf(t, kept)
	w, resent := newWorld(t, items, recorded.Secrets), 0
	for n, p := range recorded.Probes {
		if answer, isObject := p.Answer.(object); isObject && p.Do == "usage" {
			reply, _ := answer["reply"].(object)
			delete(reply, "sweeps") // The budget has taken its place.
		}
		if err := stored.Holds(w.do(p), withYoungPrompt(p)); err != nil {
			t.Errorf("probe %d, %s at minute %d: answer%v", n+1, p.Do, p.Minute, err)
		}
		for _, heard := range w.heard {
			if heard["id"] == recorded.Pending && reflect.DeepEqual(heard["signed_with"], recorded.Secrets) {
				resent++
			}
		}
	}
	if resent != 1 {
		t.Errorf("the pending webhook came %d times under its id with both signatures", resent)
	}
}

// withYoungPrompt corrects an answer from before a prompt needed the person at once. On the board crew, one has waited five minutes.
func withYoungPrompt(p probe) any {
	answer, isObject := p.Answer.(object)
	if !isObject {
		return p.Answer
	}
	reply, _ := answer["reply"].(object)
	open, _ := reply["needs_person"].([]any)
	for i, entry := range open {
		if entry, _ := entry.(object); entry["task_id"] == "unanswered" && entry["question"] == nil {
			reply["needs_person"] = slices.Insert(open, i, any(object{"board": "crew", "task_id": "stuck", "why": "needs_person"}))
			break
		}
	}
	boards, _ := reply["boards"].([]any)
	for _, shown := range boards {
		if shown, _ := shown.(object); shown["board"] == "crew" && shown["needs_person"] == 1.0 {
			shown["needs_person"] = 2.0
		}
	}
	return answer
}

// neverRefused are the kinds that fail no probe. pages is a cache, which a call can do without.
// The others are written once, and only listed or exported.
var neverRefused = []string{"boardlog", "listing", "receipt", "event", "pages"}

func TestARecordOfANewerFormatIsRefusedAndLeftAsItIs(t *testing.T) {
	all := stored.Stores(t)
	kept := all[len(all)-1]
	recorded := answersOf(t, kept)
	for _, kinds := range stored.Owners {
		for _, kind := range kinds {
			if slices.Contains(stored.RetiredKinds, kind) {
				continue
			}
			t.Run(kind, func(t *testing.T) {
				items := openCopy(t, kept.File(t, databaseFile))
				newer := makeNewer(t, items, kept.Rows, kind)
				w, refusals := newWorld(t, items, recorded.Secrets), 0
				for _, p := range recorded.Probes {
					if strings.Contains(fmt.Sprint(w.do(p)), fmt.Sprintf("A stored %s record has format %d", kind, store.Format+1)) {
						refusals++
					}
				}
				if (refusals == 0) != slices.Contains(neverRefused, kind) {
					t.Errorf("%d calls were refused", refusals)
				}
				for _, item := range newer {
					if !reflect.DeepEqual(get(t, items, item.Key), item) {
						t.Errorf("%s was changed", item.Sort)
					}
				}
			})
		}
	}
}

func makeNewer(t *testing.T, items store.Items, rows []stored.Row, kind string) (newer []store.Item) {
	for _, row := range rows {
		if row.Kind() == kind {
			item := get(t, items, row.Key)
			item.Value[0] = store.Format + 1
			must(t, items.Commit(t.Context(), at(written), []store.Write{{Item: item, If: store.Always}}))
			newer = append(newer, item)
		}
	}
	if len(newer) == 0 {
		t.Fatal("the newest store has no such record")
	}
	return newer
}

func TestHoldsAllowsOnlyAdditions(t *testing.T) {
	want := decoded[any](t, object{"a": []any{1, nil}, "b": object{"c": "x"}})
	for got, holds := range map[string]bool{
		`{"a": [1, 7], "b": {"c": "x", "new": 1}, "new": 1}`: true,
		`{"a": [1, 7, 8], "b": {"c": "x"}}`:                  false,
		`{"a": [2, 7], "b": {"c": "x"}}`:                     false,
		`{"a": [1, 7], "b": {}}`:                             false,
		`{"a": [1, 7], "b": {"c": {}}}`:                      false,
		`{"a": [1, 7]}`:                                      false,
	} {
		var value any
		must(t, json.Unmarshal([]byte(got), &value))
		if err := stored.Holds(value, want); (err == nil) != holds {
			t.Errorf("%s: %v", got, err)
		}
	}
}
