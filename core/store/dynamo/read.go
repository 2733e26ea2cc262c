package dynamo

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"handoffwatch/core/store"
)

// pageItems is the size of a page of due keys, and of a page that looks past expired items.
const pageItems = 100

// Get implements store.Items.
func (s *Store) Get(ctx context.Context, now time.Time, key store.Key) (store.Item, bool, error) {
	if err := key.Validate(); err != nil {
		return store.Item{}, false, err
	}
	input := &dynamodb.GetItemInput{TableName: &s.table, Key: encodeKey(key), ConsistentRead: new(!store.IsEventual(ctx))}
	out, _, err := send(ctx, s, s.client.GetItem, input)
	if err != nil {
		return store.Item{}, false, s.explain(err)
	}
	item, found := decode(now, out.Item)
	return item, found, nil
}

// Query implements store.Items.
func (s *Store) Query(ctx context.Context, now time.Time, query store.Query) ([]store.Item, error) {
	if err := query.Validate(); err != nil {
		return nil, err
	}
	input := s.queryInput(query)
	var items []store.Item
	full := func() bool { return query.Limit > 0 && len(items) == query.Limit }
	for input != nil {
		out, _, err := send(ctx, s, s.client.Query, input)
		if err != nil {
			return nil, s.explain(err)
		}
		for _, stored := range out.Items {
			if item, found := decode(now, stored); found && !full() {
				items = append(items, item)
			} else {
				store.MeterSkipped(ctx, itemOf(stored))
			}
		}
		input.ExclusiveStartKey = out.LastEvaluatedKey
		if len(out.LastEvaluatedKey) == 0 || full() {
			break
		}
		store.MeterPage(ctx)
		if query.Limit > 0 {
			input.Limit = pageLimit(max(query.Limit-len(items), pageItems))
		}
	}
	return items, nil
}

// queryInput returns the first page's request, or nil if nothing can match.
func (s *Store) queryInput(query store.Query) *dynamodb.QueryInput {
	condition, values := PartitionKey+" = :partition", attributes{":partition": text(query.Partition)}
	if query.Prefix != "" {
		condition += " AND begins_with(" + SortKey + ", :prefix)"
		values[":prefix"] = text(query.Prefix)
	}
	input := &dynamodb.QueryInput{
		TableName: &s.table, KeyConditionExpression: &condition, ExpressionAttributeValues: values,
		ConsistentRead: new(true), ScanIndexForward: new(!query.Descending),
	}
	if query.Limit > 0 {
		input.Limit = pageLimit(query.Limit)
	}
	// DynamoDB refuses a start outside the prefix's range. Such a start skips all of it, or none.
	switch {
	case query.After == "":
	case strings.HasPrefix(query.After, query.Prefix):
		input.ExclusiveStartKey = encodeKey(store.Key{Partition: query.Partition, Sort: query.After})
	case query.After < query.Prefix == query.Descending:
		return nil
	}
	return input
}

func pageLimit(items int) *int32 { return new(int32(min(items, 1<<20))) }

// Due implements store.Items. The index holds only keys, so it also lists an expired item until the TTL deletes that.
func (s *Store) Due(ctx context.Context, now time.Time, visit func([]store.Key) error) error {
	var shards errgroup.Group // A shard that fails does not stop the others' work.
	for shard := range int64(dueShards) {
		shards.Go(func() error { return s.dueIn(ctx, now, shard, visit) })
	}
	return shards.Wait()
}

func (s *Store) dueIn(ctx context.Context, now time.Time, shard int64, visit func([]store.Key) error) error {
	input := &dynamodb.QueryInput{
		TableName: &s.table, IndexName: new(DueIndex), Limit: pageLimit(pageItems),
		KeyConditionExpression:    new("#shard = :shard AND " + DueTimeKey + " <= :now"),
		ExpressionAttributeNames:  map[string]string{"#shard": DueShardKey},
		ExpressionAttributeValues: attributes{":shard": number(shard), ":now": number(now.UnixMilli())},
	}
	for {
		out, _, err := send(ctx, s, s.client.Query, input)
		if err != nil {
			return s.explain(err)
		}
		keys := make([]store.Key, len(out.Items))
		for i, stored := range out.Items {
			keys[i] = decodeKey(stored)
		}
		if len(keys) > 0 {
			if err := visit(keys); err != nil {
				return err
			}
		}
		input.ExclusiveStartKey = out.LastEvaluatedKey
		if len(out.LastEvaluatedKey) == 0 {
			return nil
		}
	}
}
