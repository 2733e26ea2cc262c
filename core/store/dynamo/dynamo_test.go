package dynamo_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"handoffwatch/core/store"
	"handoffwatch/core/store/dynamo"
	"handoffwatch/scripts/test/env"
)

// The contract that both stores share is tested in package store. These tests put
// a proxy before DynamoDB Local, for the faults that it never has itself.

var now = env.Start

func key(sort string) store.Key { return store.Key{Partition: "p", Sort: sort} }

func write(op store.Op, sort, version, condition string) store.Write {
	return store.Write{Op: op, Item: store.Item{Key: key(sort), Version: version}, If: condition}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mishap handles one request in place of DynamoDB, to which it may pass it.
type mishap func(w http.ResponseWriter, r *http.Request, dynamoDB http.Handler)

type network struct {
	direct, proxied *dynamo.Store

	mu         sync.Mutex
	mishaps    []mishap
	operations []string
}

// newNetwork returns a table that holds "a" at version v1. Its first proxied requests meet the mishaps.
func newNetwork(t *testing.T, mishaps ...mishap) *network {
	t.Helper()
	direct, table := env.DynamoDBTable(t)
	must(t, direct.Commit(t.Context(), now, []store.Write{write(store.Put, "a", "v1", store.IfAbsent)}))
	target, err := url.Parse(env.DynamoDBURL(t))
	must(t, err)
	n, dynamoDB := &network{direct: direct, mishaps: mishaps}, httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { n.next(r)(w, r, dynamoDB) }))
	t.Cleanup(proxy.Close)
	n.proxied = dynamo.New(env.DynamoDBClient(proxy.URL), table)
	n.proxied.Timeout = direct.Timeout
	return n
}

func (n *network) next(r *http.Request) mishap {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	n.operations = append(n.operations, operation)
	if len(n.operations) <= len(n.mishaps) {
		return n.mishaps[len(n.operations)-1]
	}
	return func(w http.ResponseWriter, r *http.Request, dynamoDB http.Handler) { dynamoDB.ServeHTTP(w, r) }
}

func (n *network) sent() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.operations, " ")
}

func loseReply(meanwhile func()) mishap {
	return func(_ http.ResponseWriter, r *http.Request, dynamoDB http.Handler) {
		dynamoDB.ServeHTTP(httptest.NewRecorder(), r)
		meanwhile()
		panic(http.ErrAbortHandler)
	}
}

func refuse(exception string, reasons ...string) mishap {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"__type":"com.amazonaws.dynamodb.v20120810#%s","CancellationReasons":[{"Code":"%s"}]}`, exception,
			strings.Join(reasons, `"},{"Code":"`))
	}
}

var commits = map[string][]store.Write{
	"PutItem":            {write(store.Put, "a", "v2", "v1")},
	"DeleteItem":         {write(store.Delete, "a", "", "v1")},
	"GetItem":            {write(store.Check, "a", "", "v1")},
	"TransactWriteItems": {write(store.Put, "a", "v2", "v1"), write(store.Put, "b", "v1", store.IfAbsent)},
}

func TestACommitIsOneRequestOfTheCheapestKind(t *testing.T) {
	for want, writes := range commits {
		n := newNetwork(t)
		must(t, n.proxied.Commit(t.Context(), now, writes))
		if n.sent() != want {
			t.Errorf("sent %s, want %s", n.sent(), want)
		}
	}
}

func TestARetryOfOurOwnLandedWriteIsSuccess(t *testing.T) {
	for name, writes := range commits {
		n := newNetwork(t, loseReply(func() {}))
		if err := n.proxied.Commit(t.Context(), now, writes); err != nil || !strings.HasPrefix(n.sent(), name+" "+name) {
			t.Errorf("%s: %v", n.sent(), err)
		}
	}
}

func TestAWriteThatMayHaveLandedIsNotCalledAConflict(t *testing.T) {
	var n *network
	n = newNetwork(t, loseReply(func() {
		if err := n.direct.Commit(t.Context(), now, []store.Write{write(store.Put, "a", "v3", "v2")}); err != nil {
			t.Error(err)
		}
	}))
	if err := n.proxied.Commit(t.Context(), now, commits["PutItem"]); err == nil || errors.Is(err, store.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestAnAddIsOneRequestAndCountsOnceWhenItsReplyIsLost(t *testing.T) {
	for _, limit := range []int{1, 5} {
		n := newNetwork(t, loseReply(func() {}))
		count, err := n.proxied.Add(t.Context(), now, key("n"), store.Addition{Count: 1, CountBelow: limit, Expires: now.Add(time.Hour)})
		stored, _, _ := n.direct.Get(t.Context(), now, key("n"))
		if err != nil || count.Count != 1 || stored.Count != 1 {
			t.Errorf("limit %d: got %d, %v, and stored %d", limit, count.Count, err, stored.Count)
		}
		_, err = n.proxied.Add(t.Context(), now, key("n"), store.Addition{Count: 1, CountBelow: limit, Expires: now.Add(time.Hour)})
		if errors.Is(err, store.ErrLimit) != (limit == 1) || n.sent() != "UpdateItem UpdateItem UpdateItem" {
			t.Errorf("limit %d: the next gave %v, after %s", limit, err, n.sent())
		}
	}
}

func TestConflictsAreToldFromThrottling(t *testing.T) {
	const cancelled = "TransactionCanceledException"
	for _, c := range []struct {
		commit   string
		mishap   mishap
		conflict bool
	}{
		{"PutItem", refuse("TransactionConflictException"), true},
		{"DeleteItem", refuse("TransactionConflictException"), true},
		{"TransactWriteItems", refuse(cancelled, "None", "TransactionConflict"), true},
		{"PutItem", refuse("ProvisionedThroughputExceededException"), false},
		{"TransactWriteItems", refuse(cancelled, "None", "ThrottlingError"), false},
		{"TransactWriteItems", refuse("TransactionInProgressException"), false},
	} {
		t.Run(c.commit, func(t *testing.T) {
			t.Parallel()
			n := newNetwork(t, c.mishap, c.mishap, c.mishap, c.mishap, c.mishap)
			if err := n.proxied.Commit(t.Context(), now, commits[c.commit]); err == nil || errors.Is(err, store.ErrConflict) != c.conflict {
				t.Errorf("got %v after %s", err, n.sent())
			}
			if !c.conflict { // One refusal is left, which a retry gets past.
				must(t, n.proxied.Commit(t.Context(), now, commits[c.commit]))
			}
		})
	}
}

func TestAStuckTransactionIsRetriedOnceDynamoDBWouldFinishIt(t *testing.T) {
	t.Parallel()
	var started time.Time
	stuck := func(w http.ResponseWriter, r *http.Request, dynamoDB http.Handler) {
		if time.Since(started) < 5*time.Second {
			refuse("TransactionInProgressException")(w, r, dynamoDB)
			return
		}
		dynamoDB.ServeHTTP(w, r)
	}
	n := newNetwork(t, loseReply(func() {}), stuck, stuck, stuck)
	started = time.Now()
	must(t, n.proxied.Commit(t.Context(), now, commits["TransactWriteItems"]))
}

func TestAStoreThatHangsIsTriedAgainAndThenFails(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	n := newNetwork(t, hang, hang, hang, hang)
	n.proxied.Timeout = 4 * time.Second
	t.Parallel()
	_, _, err := n.proxied.Get(t.Context(), now, key("a"))
	if err == nil || !strings.Contains(err.Error(), "did not answer in time") || n.sent() != "GetItem GetItem" {
		t.Errorf("got %v after %s", err, n.sent())
	}
}

func TestCreateTable(t *testing.T) {
	items, table := env.DynamoDBTable(t)
	client, ctx := env.DynamoDBClient(env.DynamoDBURL(t)), t.Context()
	must(t, items.Commit(ctx, now, []store.Write{write(store.Put, "a", "v1", store.IfAbsent)}))
	must(t, items.CreateTable(ctx))
	if _, found, err := items.Get(ctx, now, key("a")); !found {
		t.Errorf("creating it again lost an item: %v", err)
	}
	described, err := client.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &table})
	must(t, err)
	ttl := described.TimeToLiveDescription
	if ttl.TimeToLiveStatus != types.TimeToLiveStatusEnabled || *ttl.AttributeName != dynamo.TTLAttribute {
		t.Errorf("TTL: %+v", ttl)
	}

	other := dynamo.TableDefinition(table + "-other")
	other.AttributeDefinitions, other.GlobalSecondaryIndexes = other.AttributeDefinitions[:2], nil
	_, err = client.CreateTable(ctx, other)
	must(t, err)
	if err := dynamo.New(client, *other.TableName).CreateTable(ctx); err == nil || !strings.Contains(err.Error(), "other keys or indexes") {
		t.Errorf("somebody else's table: %v", err)
	}
}

func TestAMissingTableOrRegionIsNamed(t *testing.T) {
	for _, setting := range env.AWSEnvironment(env.DynamoDBURL(t)) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	items, err := dynamo.Open(t.Context(), "no-such-table")
	must(t, err)
	_, _, err = items.Get(t.Context(), now, key("a"))
	if err == nil || !strings.Contains(err.Error(), `"no-such-table", or its index, does not exist in region us-east-1`) {
		t.Errorf("no table: %v", err)
	}
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	if _, err := dynamo.Open(t.Context(), "table"); err == nil || !strings.Contains(err.Error(), "set AWS_REGION") {
		t.Errorf("no region: %v", err)
	}
}
