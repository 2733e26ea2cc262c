package accounts

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/service/budget"
	"handoffwatch/core/store"
)

// exported is one item. A record has a Value, a counter a Count and what was Spent.
type exported struct {
	Kind string `json:"kind"`
	store.Key
	Expires time.Time      `json:"expires,omitzero"`
	Due     time.Time      `json:"due,omitzero"`
	Count   int            `json:"count,omitzero"`
	Spent   int64          `json:"spent,omitzero"`
	Value   jsontext.Value `json:"value,omitzero"`
}

// Export writes all that an account has stored as {"account", "exported_at", "items": [...]}, an item a line.
// That includes its signing secret and webhook URLs, but no key, token or secret of answer links.
// After an error the JSON is left unfinished.
func (s *Service) Export(ctx context.Context, now time.Time, id string, to io.Writer) error {
	if err := s.mustBeListed(ctx, now, id); err != nil {
		return err
	}
	out := bufio.NewWriter(to)
	// An id needs no escaping, so Go's quoting is JSON's.
	fmt.Fprintf(out, `{"account":%q,"exported_at":%q,"items":[`, id, now.UTC().Format(time.RFC3339))
	separator := "\n"
	write := func(item store.Item) error {
		line, err := s.exportItem(ctx, now, item)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "%s%s", separator, line)
		separator = ",\n"
		return err
	}
	err := s.records.Each(ctx, now, store.Query{Partition: store.AccountPartition(id)}, func(item store.Item) (bool, error) {
		if item.Kind() == store.PartKind || item.Kind() == linkKind || item.Kind() == answerSecretKind {
			return true, nil
		}
		return true, write(item)
	})
	if err != nil {
		return err
	}
	err = s.eachLink(ctx, now, id, "", func(_, target store.Key) error {
		item, found, err := s.records.Get(ctx, now, target)
		if err != nil || !found {
			return err
		}
		return write(item)
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\n]}\n")
	return out.Flush() // It also reports an earlier write's error.
}

func (s *Service) exportItem(ctx context.Context, now time.Time, item store.Item) ([]byte, error) {
	entry := exported{Kind: item.Kind(), Key: item.Key, Expires: wholeSeconds(item.Expires), Due: wholeSeconds(item.Due), Count: item.Count}
	entry.Spent = item.Sum / int64(budget.Unit)
	if item.Version != "" {
		if _, err := s.records.Open(ctx, now, item, &entry.Value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(entry)
}
