package env_test

import (
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"handoffwatch/core/store"
	"handoffwatch/core/store/dynamo"
	"handoffwatch/scripts/test/env"
)

func TestAStoreFailsWhileItsServerIsDownAndLosesNothing(t *testing.T) {
	options := env.DynamoDBOptions{Dir: t.TempDir()}
	server, err := env.StartDynamoDB(t.Context(), options)
	if errors.Is(err, env.ErrMissing) {
		env.Missing(t, err.Error())
	}
	must(t, err)
	items := dynamo.New(env.DynamoDBClient(server.URL), "kept")
	items.Timeout = time.Minute
	add := func() (int, error) {
		counter, err := items.Add(t.Context(), env.Start, store.Key{Partition: "p", Sort: "n"}, store.Addition{Count: 1, CountBelow: 9})
		return counter.Count, err
	}
	must(t, items.CreateTable(t.Context()))
	_, err = add()
	must(t, errors.Join(err, server.Stop()))

	if _, err := add(); !errors.As(err, new(*net.OpError)) {
		t.Errorf("while the server is down: %v", err)
	}

	options.Port = int(netip.MustParseAddrPort(strings.TrimPrefix(server.URL, "http://")).Port())
	server, err = env.StartDynamoDB(t.Context(), options)
	must(t, err)
	if count, err := add(); count != 2 {
		t.Errorf("after the restart: %d, %v", count, err)
	}
	must(t, server.Stop())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
