// Package costliest uses every tool and route in its costliest way, and sets what the store and the wire carried
// beside what the account was charged. It takes the tools and routes from the application, so a new one is in it unasked.
package costliest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync"
	"time"

	"handoffwatch/core/app"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/board"
	"handoffwatch/core/settings"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

// List prices in US East (N. Virginia), in dollars. They are apart from the service's own, which they check.
const (
	GatewayRequest = 1.00 / 1e6
	LambdaRequest  = 0.20 / 1e6
	QueueRequest   = 0.50 / 1e6
	WriteUnit      = 0.625 / 1e6
	ReadUnit       = 0.125 / 1e6
	LogByte        = 0.50 / Gigabyte
	SentByte       = 0.09 / Gigabyte
	// StoredByteMonth is the table and its point-in-time recovery.
	StoredByteMonth = (0.25 + 0.20) / Gigabyte

	Gigabyte   = 1 << 30
	DaysAMonth = 730.0 / 24
	// AccessLogBytes is worked out from the format of the gateway's log.
	AccessLogBytes = 190.0
	// gatewayBytes is how much of a body the gateway bills as one request.
	gatewayBytes = 512 << 10
)

// Way is one request, or one piece of due work. Its prices are in dollars, and leave out time: the clock stands still.
type Way struct {
	Name   string
	Status int
	// Carried is the price of what was seen to pass, and Charged what the account's counter gained.
	Carried, Charged float64
	// Touched says that it read or wrote anything of the account's.
	Touched bool
}

// tally is what one way did.
type tally struct {
	traffic    env.Traffic
	sent, kept int
	touched    bool
}

// rig is a table that weighs its requests, the world outside, and one account at a time.
type rig struct {
	Config
	store.Items
	clock   env.Clock
	outside *httptest.Server
	key     accounts.NewKey
	random  *rand.Rand
	ways    []Way
	// err gathers what went wrong with the rig itself.
	err error

	mutex sync.Mutex
	tally tally
	// stored has what was written, since a write is billed by the item that it meets.
	stored map[store.Key]footprint
	// list is what the source answers, link the last answer link that was posted, and down makes receivers fail.
	list       []byte
	link       string
	down, full bool
}

// newRig makes the same text each time.
func newRig(config Config) *rig {
	return &rig{Config: config, Items: config.Table, random: rand.New(rand.NewPCG(1, 1)), stored: map[store.Key]footprint{}}
}

func (r *rig) change(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

func (r *rig) fail(err error) { r.err = errors.Join(r.err, err) }

var answerLink = regexp.MustCompile(`/a/[\w-]+`)

// ServeHTTP is every receiver and source.
func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	whole, _ := httputil.DumpRequest(request, true) // What did not arrive was not carried.
	r.change(func() {
		r.tally.sent += len(whole)
		if link := answerLink.Find(whole); link != nil {
			r.link = string(link)
		}
		switch {
		case request.Method == http.MethodGet:
			_, _ = w.Write(r.list)
		case strings.HasPrefix(request.Header.Get("Webhook-Id"), "msg_verification_"):
			_, _ = io.Copy(w, request.Body)
		case r.down:
			w.WriteHeader(http.StatusBadGateway)
		}
	})
}

// process is a new one, so that no cache or deposit of an earlier way hides a cost. Its budgets refuse nothing.
func (r *rig) process() *app.App {
	return app.New(app.Config{
		Items: r, Clock: r.clock.Now, AllowLocalURLs: true, PublicURL: site,
		Accounts: accounts.Settings{Public: true, FreeBudget: new(settings.MaxLimit), ProBudget: new(settings.MaxLimit)},
	})
}

// spent is in dollars. The clock stays within one day.
func (r *rig) spent(ctx context.Context) float64 {
	now := r.clock.Now()
	counter, _, err := r.Items.Get(ctx, now, store.AccountKey(r.key.Account, "quota", now.Format(time.DateOnly)))
	r.fail(err)
	return float64(counter.Sum) / 1e9
}

// measure notes a way. work returns its status, and the price of bringing it to a function and its reply back.
func (r *rig) measure(ctx context.Context, name string, work func() (int, float64)) {
	before := r.spent(ctx)
	r.take()
	status, wire := work()
	did := r.take()
	keeping := float64(did.kept) * StoredByteMonth * board.Keep.Hours() / 24 / DaysAMonth
	carried := wire + did.traffic.ReadUnits*ReadUnit + did.traffic.WriteUnits*WriteUnit + float64(did.sent)*SentByte + keeping
	r.ways = append(r.ways, Way{Name: name, Status: status, Carried: carried, Charged: r.spent(ctx) - before, Touched: did.touched})
}

// serve measures one request to a new process.
func (r *rig) serve(name string, w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	r.fail(err)
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.measure(request.Context(), name, func() (int, float64) {
		reply, _ := w.(*httptest.ResponseRecorder)
		r.process().Handler().ServeHTTP(reply, request)
		return reply.Code, ofWire(len(body), reply.Body.Len())
	})
}

// send measures a request with the account's key.
func (r *rig) send(ctx context.Context, name, method, path string, body []byte) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequestWithContext(ctx, method, site+path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+r.key.Key)
	r.serve(name, reply, request)
	return reply
}

// ofWire is the price of bringing a request to a function, and its reply back.
func ofWire(received, sent int) float64 {
	gateway := float64(1+max(received-1, 0)/gatewayBytes) * GatewayRequest
	return gateway + LambdaRequest + AccessLogBytes*LogByte + float64(sent)*SentByte
}
