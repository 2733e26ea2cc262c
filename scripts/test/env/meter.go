package env

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	// DynamoDB Local does not check the signature, which this breaks.
	asking := append([]byte(`{"ReturnConsumedCapacity":"TOTAL",`), bytes.TrimPrefix(body, []byte("{"))...)
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, m.target, bytes.NewReader(asking))
	if err != nil {
		return err
	}
	request.Header = r.Header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	units := 1.0 // A failed condition is billed, and reports no capacity.
	if !bytes.Contains(answer, []byte("ConditionalCheckFailed")) {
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
	operation := r.Header.Get("X-Amz-Target")
	if strings.HasSuffix(operation, "GetItem") || strings.HasSuffix(operation, "Query") || strings.HasSuffix(operation, "Scan") {
		m.total.ReadUnits += units
	} else {
		m.total.WriteUnits += units
	}
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	_, err = w.Write(answer)
	return err
}

// consumed reads the units from a reply, which has a list of them for a transaction. A refusal has none, and is an error.
func consumed(answer []byte) (units float64, err error) {
	var reply struct{ ConsumedCapacity jsontext.Value }
	err = json.Unmarshal(answer, &reply)
	if err != nil || reply.ConsumedCapacity == nil {
		return 0, errors.Join(err, errors.New("DynamoDB Local reported no capacity: "+string(answer)))
	}
	list := reply.ConsumedCapacity
	if list.Kind() != '[' {
		list = jsontext.Value("[" + string(list) + "]")
	}
	var tables []struct{ CapacityUnits float64 }
	err = json.Unmarshal(list, &tables)
	for _, table := range tables {
		units += table.CapacityUnits
	}
	return units, err
}
