package env

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// Meter stands before DynamoDB Local, asks it for each request's consumed capacity, and adds that up.
type Meter struct {
	*httptest.Server
	target string

	mutex sync.Mutex
	total Traffic
}

// Traffic is what passed a meter.
type Traffic struct {
	Requests, IndexQueries, ReadUnits, WriteUnits float64
	Waited                                        time.Duration
	err                                           error
}

// StartMeter starts a meter before the DynamoDB Local at a URL. The caller closes it.
func StartMeter(target string) *Meter {
	m := &Meter{target: target}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := m.forward(w, r); err != nil {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.total.err = errors.Join(m.total.err, err)
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}))
	return m
}

// Take returns the traffic since it was last called.
func (m *Meter) Take() (Traffic, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	total := m.total
	m.total = Traffic{}
	return total, total.err
}

func (m *Meter) forward(w http.ResponseWriter, r *http.Request) error {
	started := time.Now()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), targetPrefix)
	var units float64
	if operation == "TransactWriteItems" {
		if units, err = m.weighTransaction(r, body); err != nil {
			return err
		}
	}
	asking := append([]byte(`{"ReturnConsumedCapacity":"TOTAL",`), bytes.TrimPrefix(body, []byte("{"))...)
	status, answer, err := m.ask(r, operation, asking)
	switch {
	case err != nil:
		return err
	case units > 0:
	case bytes.Contains(answer, []byte("ConditionalCheckFailed")):
		units = 1 // A failed condition is billed, and reports no capacity.
	default:
		if units, err = consumed(answer); err != nil {
			return err
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.total.Requests++
	m.total.Waited += time.Since(started)
	if bytes.Contains(body, []byte(`"IndexName"`)) {
		m.total.IndexQueries++
	}
	if strings.HasSuffix(operation, "GetItem") || strings.HasSuffix(operation, "Query") || strings.HasSuffix(operation, "Scan") {
		m.total.ReadUnits += units
	} else {
		m.total.WriteUnits += units
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(status)
	_, err = w.Write(answer)
	return err
}

const targetPrefix = "DynamoDB_20120810."

// ask sends a request with the headers of another. DynamoDB Local does not check the signature, which this breaks.
func (m *Meter) ask(like *http.Request, operation string, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(like.Context(), http.MethodPost, m.target, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = like.Header.Clone()
	request.Header.Set("X-Amz-Target", targetPrefix+operation)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// attributes is an item or a key as it is on the wire.
type attributes map[string]struct {
	S, N string `json:",omitzero"`
	B    []byte `json:",omitzero"`
}

func (a attributes) size() (bytes int) {
	for name, value := range a {
		bytes += len(name) + len(value.S) + len(value.B) + (len(value.N)+1)/2
	}
	return bytes
}

// weighTransaction follows AWS's rule: two units for each KB of each item, as it was or as it will be, whichever is larger,
// and one for each change to the index. DynamoDB Local's own figure is the same for one item of 10 KB as for two.
func (m *Meter) weighTransaction(r *http.Request, body []byte) (units float64, err error) {
	var transaction struct {
		TransactItems []map[string]struct {
			TableName string
			Key, Item attributes
		}
	}
	if err := json.Unmarshal(body, &transaction); err != nil {
		return 0, err
	}
	for _, writes := range transaction.TransactItems {
		for _, write := range writes {
			if write.Key == nil {
				write.Key = attributes{"pk": write.Item["pk"], "sk": write.Item["sk"]}
			}
			get, _ := json.Marshal(map[string]any{"TableName": write.TableName, "Key": write.Key, "ConsistentRead": true}) // It was just decoded.
			_, answer, err := m.ask(r, "GetItem", get)
			var old struct{ Item attributes }
			if err := errors.Join(err, json.Unmarshal(answer, &old)); err != nil {
				return 0, err
			}
			units += 2 * math.Ceil(float64(max(old.Item.size(), write.Item.size(), 1))/1024)
			for _, item := range []attributes{old.Item, write.Item} {
				if _, indexed := item["due"]; indexed {
					units++
				}
			}
		}
	}
	return units, nil
}

// consumed reads the units from a reply. A refusal has none, and is an error.
func consumed(answer []byte) (float64, error) {
	var reply struct {
		ConsumedCapacity *struct{ CapacityUnits float64 }
	}
	if err := json.Unmarshal(answer, &reply); err != nil || reply.ConsumedCapacity == nil {
		return 0, errors.Join(err, errors.New("DynamoDB Local reported no capacity: "+string(answer)))
	}
	return reply.ConsumedCapacity.CapacityUnits, nil
}
