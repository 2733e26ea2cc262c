package dynamo

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"handoffwatch/core/store"
)

// Add implements store.Items. It leaves an idempotency token in the counter, so a retry after a lost
// reply does not count again. If another Add came in between, the token is gone and the retry counts twice.
func (s *Store) Add(ctx context.Context, now time.Time, key store.Key, change store.Addition) (store.Item, error) {
	if err := key.Validate(); err != nil {
		return store.Item{}, err
	}
	if _, err := change.To(store.Item{}); err != nil {
		return store.Item{}, err
	}
	add := addition{Addition: change, now: now, key: key, token: store.NewVersion()}
	// Later rounds are for a counter that has expired, which another caller may restart first.
	const rounds = 5
	for range rounds {
		out, _, err := send(ctx, s, s.client.UpdateItem, add.input(s.table))
		if err == nil {
			return itemOf(out.Attributes), nil
		}
		refusal, ok := errors.AsType[*types.ConditionalCheckFailedException](err)
		if !ok {
			return store.Item{}, s.explain(err)
		}
		if textOf(refusal.Item[tokenAttribute]) == add.token {
			return itemOf(refusal.Item), nil
		}
		current, found := decode(now, refusal.Item)
		if _, err := change.To(current); err != nil {
			return current, err
		}
		add.restart = !found && len(refusal.Item) > 0
	}
	return store.Item{}, store.ErrConflict
}

// addition is one call of Add.
type addition struct {
	store.Addition
	now   time.Time
	key   store.Key
	token string
	// restart means that the counter has expired but is still in the table.
	restart bool
}

func (a addition) input(table string) *dynamodb.UpdateItemInput {
	values := attributes{":now": number(a.now.Unix()), ":token": text(a.token)}
	update, condition := "SET "+tokenAttribute+" = :token", expired
	add := func(name string, opening, more int64) {
		if a.restart {
			update += ", " + name + " = :" + name
			values[":"+name] = number(opening + more)
		} else if opening != 0 || more != 0 {
			update += ", " + name + " = if_not_exists(" + name + ", :first" + name + ") + :" + name
			values[":first"+name], values[":"+name] = number(opening), number(more)
		}
	}
	add(countAttribute, 0, int64(a.Count))
	add(sumAttribute, a.OpeningSum, a.Sum)
	add(gaugeAttribute, 0, a.Gauge)
	below := func(name string, limit int64) {
		condition += " AND (attribute_not_exists(" + name + ") OR " + name + " < :most" + name + ")"
		values[":most"+name] = number(limit)
	}
	if !a.restart {
		condition = live + " AND (attribute_not_exists(" + tokenAttribute + ") OR " + tokenAttribute + " <> :token)"
		if a.Count > 0 {
			below(countAttribute, int64(a.CountBelow))
		}
		if a.SumBelow > 0 {
			below(sumAttribute, a.SumBelow)
		}
	}
	if a.Expires.IsZero() {
		update += " REMOVE " + TTLAttribute
	} else {
		update += ", " + TTLAttribute + " = :expires"
		values[":expires"] = number(a.Expires.Unix())
	}
	return &dynamodb.UpdateItemInput{
		TableName: &table, Key: encodeKey(a.key),
		UpdateExpression: &update, ConditionExpression: &condition, ExpressionAttributeValues: values,
		ReturnValues:                        types.ReturnValueAllNew,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
}
