package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/fault"
)

// Format is the version of the records that this release writes. A value is the
// format, the number of further parts, an encoding, then the body.
//
// One decoder reads every format, since each adds members and kinds. The number rises where an older release would misread
// a record or drop its new members: the first would ignore a key's expiry, and the second would take a refusal for a verified receipt.
const Format = 3

const (
	headerBytes = 3
	plainJSON   = 'j'
	gzipJSON    = 'z'
	// compressFrom keeps a record plain while it fits in one write unit anyway.
	compressFrom = 800
	// partBytes leaves room in an item for its key and attributes.
	partBytes = 380 << 10
)

var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	unpackers   = sync.Pool{New: func() any { return new(unpacker) }}
)

// unpacker is pooled, since a report opens thousands of small records.
type unpacker struct {
	reader gzip.Reader
	text   bytes.Buffer
}

func encode(value any) (encoding byte, body []byte, err error) {
	body, err = json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || len(body) < compressFrom {
		return plainJSON, body, err
	}
	var packed bytes.Buffer
	writer, _ := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&packed)
	_, err = writer.Write(body)
	err = errors.Join(err, writer.Close())
	return gzipJSON, packed.Bytes(), err
}

func decode(encoding byte, body []byte, into any) error {
	switch encoding {
	case plainJSON:
	case gzipJSON:
		u, _ := unpackers.Get().(*unpacker)
		defer unpackers.Put(u)
		u.text.Reset()
		if err := u.reader.Reset(bytes.NewReader(body)); err != nil {
			return err
		}
		if _, err := u.text.ReadFrom(&u.reader); err != nil {
			return err
		}
		body = u.text.Bytes()
	default:
		return fmt.Errorf("unknown encoding %q", encoding)
	}
	if json.Unmarshal(body, into) != nil {
		// The decoder's error can quote the record, which may hold secrets.
		return errors.New("its JSON does not fit its kind")
	}
	return nil
}

// checkHeader refuses what this release cannot read. Every write is conditional
// on a record that was read, so this also keeps a newer one from being overwritten.
func checkHeader(item Item) error {
	switch {
	case len(item.Value) > 0 && item.Value[0] > Format:
		return fault.New(fault.Unavailable, "A stored %s record has format %d, and this release reads up to %d. "+
			"Upgrade Handoff Watch; the record was left as it is.",
			item.Kind(), item.Value[0], Format)
	case len(item.Value) < headerBytes || item.Value[0] == 0:
		return Damaged(item.Key, errors.New("it has no header"))
	}
	return nil
}

// Damaged is the error for a record that is there but cannot be trusted.
func Damaged(key Key, cause error) error {
	return &fault.Error{
		Code:    fault.Internal,
		Message: fmt.Sprintf("A stored %s record is damaged, and was left as it is. The operator can restore it from a backup.", key.Kind()),
		Cause:   fmt.Errorf("record %s of account %q: %w", key.Sort, key.Account(), cause),
	}
}
