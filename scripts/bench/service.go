package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// service is the whole application in this process, on a clock that the benchmark moves.
type service struct {
	*app.App
	handler http.Handler
	clock   *env.Clock
}

func newService(items store.Items, clock *env.Clock) *service {
	application := app.New(app.Config{
		Items: items, Clock: clock.Now, AllowLocalURLs: true, PublicURL: "https://bench.example",
		// Setting up a large account must not be refused.
		Accounts: accounts.Settings{ProBudget: new(settings.MaxLimit)},
	})
	return &service{App: application, handler: application.Handler(), clock: clock}
}

func (s *service) newKey(ctx context.Context, request accounts.KeyRequest) (accounts.NewKey, error) {
	return s.Accounts.CreateKey(ctx, s.clock.Now(), request)
}

// post returns the body of a tool's reply, which must be a success.
func (s *service) post(ctx context.Context, key, tool string, body []byte) ([]byte, error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/"+tool, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, request)
	if reply.Code/100 != 2 {
		return nil, fmt.Errorf("%s answered %d: %.400s", tool, reply.Code, reply.Body)
	}
	return reply.Body.Bytes(), nil
}

// metered is a service that reaches its table through the meter.
type metered struct {
	*service
	table
}

func (r *rig) newMetered(ctx context.Context) (*metered, error) {
	t, err := r.newTable(ctx)
	if err != nil {
		return nil, err
	}
	return &metered{newService(env.DynamoDBStore(t.meter.URL, t.name), new(env.Clock)), t}, nil
}

// measured is one call with what it asked of the store.
type measured struct {
	env.Traffic
	reply []byte
	took  time.Duration
}

func (m *metered) measure(ctx context.Context, key, tool string, body []byte) (measured, error) {
	_, earlierErr := m.meter.Take()
	started := time.Now()
	reply, err := m.post(ctx, key, tool, body)
	took := time.Since(started)
	seen, meterErr := m.meter.Take()
	return measured{seen, reply, took}, errors.Join(earlierErr, err, meterErr)
}

// itemsOf lists all that an account stores.
func itemsOf(ctx context.Context, items store.Items, now time.Time, account string) ([]store.Item, error) {
	return items.Query(ctx, now, store.Query{Partition: store.AccountPartition(account)})
}
