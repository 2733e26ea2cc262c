package dynamo

import (
	"hash/crc32"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"handoffwatch/core/store"
)

// The names that the table's definition needs. They are short, since names are paid for in every item.
const (
	PartitionKey = "pk"    // string
	SortKey      = "sk"    // string
	TTLAttribute = "exp"   // number: Unix seconds
	DueIndex     = "due"   // sparse, keys only
	DueShardKey  = "shard" // number: the index's partition key
	DueTimeKey   = "due"   // number: its sort key, Unix milliseconds
)

// The other attributes.
const (
	valueAttribute   = "val"
	versionAttribute = "ver"
	countAttribute   = "cnt"
	sumAttribute     = "amt"
	gaugeAttribute   = "gge"
	// tokenAttribute names the Add that changed a counter last.
	tokenAttribute = "tok"
)

// dueShards spreads the index's writes, of which one partition takes 1,000 a second.
const dueShards = 16

type attributes = map[string]types.AttributeValue

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func number(value int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(value, 10)}
}

func textOf(value types.AttributeValue) string {
	if member, ok := value.(*types.AttributeValueMemberS); ok {
		return member.Value
	}
	return ""
}

func numberOf(value types.AttributeValue) (int64, bool) {
	member, ok := value.(*types.AttributeValueMemberN)
	if !ok {
		return 0, false
	}
	parsed, err := strconv.ParseInt(member.Value, 10, 64)
	return parsed, err == nil
}

func encodeKey(key store.Key) attributes {
	return attributes{PartitionKey: text(key.Partition), SortKey: text(key.Sort)}
}

func decodeKey(stored attributes) store.Key {
	return store.Key{Partition: textOf(stored[PartitionKey]), Sort: textOf(stored[SortKey])}
}

func encode(item store.Item) attributes {
	stored := encodeKey(item.Key)
	if len(item.Value) > 0 {
		stored[valueAttribute] = &types.AttributeValueMemberB{Value: item.Value}
	}
	if item.Version != "" {
		stored[versionAttribute] = text(item.Version)
	}
	for name, value := range map[string]int64{countAttribute: int64(item.Count), sumAttribute: item.Sum, gaugeAttribute: item.Gauge} {
		if value != 0 {
			stored[name] = number(value)
		}
	}
	if !item.Expires.IsZero() {
		stored[TTLAttribute] = number(item.Expires.Unix())
	}
	if !item.Due.IsZero() {
		stored[DueShardKey] = number(int64(crc32.ChecksumIEEE([]byte(item.Partition+item.Sort)) % dueShards))
		stored[DueTimeKey] = number(item.Due.UnixMilli())
	}
	return stored
}

// decode returns the item and whether it is there at now. The TTL deletes days late.
func decode(now time.Time, stored attributes) (store.Item, bool) {
	expires, expiring := numberOf(stored[TTLAttribute])
	if len(stored) == 0 || expiring && expires <= now.Unix() {
		return store.Item{}, false
	}
	return itemOf(stored), true
}

func itemOf(stored attributes) store.Item {
	count, _ := numberOf(stored[countAttribute])
	item := store.Item{Key: decodeKey(stored), Version: textOf(stored[versionAttribute]), Count: int(count)}
	item.Sum, _ = numberOf(stored[sumAttribute])
	item.Gauge, _ = numberOf(stored[gaugeAttribute])
	if value, ok := stored[valueAttribute].(*types.AttributeValueMemberB); ok {
		item.Value = value.Value
	}
	if expires, expiring := numberOf(stored[TTLAttribute]); expiring {
		item.Expires = time.Unix(expires, 0).UTC()
	}
	if due, ok := numberOf(stored[DueTimeKey]); ok {
		item.Due = time.UnixMilli(due).UTC()
	}
	return item
}
