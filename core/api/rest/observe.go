package rest

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"handoffwatch/core/api"
	"handoffwatch/core/api/metrics"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/budget"
)

// gatewayLimit is the largest body that the gateway takes, and so bills.
const gatewayLimit = 10 << 20

type requestIDKey struct{}

// WithRequestID gives a request the gateway's id, so that both logs can be searched for one value.
func WithRequestID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, requestIDKey{}, id)
}

// exchange is the ResponseWriter of one request, and what is known about that request.
type exchange struct {
	http.ResponseWriter
	id      string
	started time.Time
	// status is zero until the reply has begun.
	status int
	trace  api.Trace
	bill   *budget.Bill
	// held is the reply to an account. It goes out once it is paid for, so that the caller's next request meets the charge.
	held []byte

	options *Options
	uploads *uploads
	// account is the caller's, once it is known.
	account string
	// release gives back the room that a large body took. It is nil for a small one.
	release func()
}

type exchangeKey struct{}

// exchangeOf returns the request's exchange, or an empty one outside a Handler.
func exchangeOf(r *http.Request) *exchange {
	if e, ok := r.Context().Value(exchangeKey{}).(*exchange); ok {
		return e
	}
	return &exchange{options: &Options{}}
}

func (e *exchange) WriteHeader(status int) {
	e.status = cmp.Or(e.status, status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(data []byte) (int, error) {
	e.status = cmp.Or(e.status, http.StatusOK)
	if e.held == nil && e.bill.Payer() == nil {
		return e.ResponseWriter.Write(data)
	}
	e.held = append(e.held, data...)
	return len(data), nil
}

// settle charges the request to its account, if it has one, and sends the reply.
func (e *exchange) settle(r *http.Request) {
	e.bill.Sent(len(e.held))
	if _, refusal := e.trace.Outcome(); refusal != nil || e.status >= http.StatusBadRequest {
		e.bill.Add(budget.Refusal)
	}
	// The call's steps are committed, so its reply must go out even if this fails.
	if err := e.bill.Close(r.Context()); err != nil && e.options.Log != nil {
		e.options.Log.WarnContext(r.Context(), "request not charged", "cause", api.CauseOf(fault.From(err)))
	}
	if e.held != nil {
		_, _ = e.ResponseWriter.Write(e.held) // It fails only when the caller has gone.
	}
}

// Unwrap lets http.ResponseController flush.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// observed gives each request an id, a bill, the common headers, a 500 for a panic, a log line and metrics.
func observed(options *Options, next http.Handler) http.Handler {
	room := newUploads()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := &exchange{ResponseWriter: w, started: time.Now(), options: options, uploads: room}
		e.id, _ = r.Context().Value(requestIDKey{}).(string)
		if e.id == "" {
			e.id = strconv.FormatUint(rand.Uint64(), 36)
		}
		header := w.Header()
		header["X-Request-Id"] = []string{e.id}
		header["X-Content-Type-Options"] = []string{"nosniff"}
		header["Cache-Control"] = []string{"no-store"}
		ctx, bill := budget.Open(r.Context(), options.Runner, budget.Request)
		e.bill = bill
		bill.Received(min(r.ContentLength, gatewayLimit))
		r = r.WithContext(context.WithValue(api.WithTrace(ctx, &e.trace), exchangeKey{}, e))
		defer func() {
			if value := recover(); value != nil {
				failure := api.Panicked(value)
				e.trace.Refused(failure)
				if e.status == 0 {
					WriteError(e, r, failure)
				}
			}
			e.settle(r)
			if e.release != nil {
				e.release()
			}
			e.report(r)
		}()
		next.ServeHTTP(e, r)
	})
}

func (e *exchange) report(r *http.Request) {
	elapsed := time.Since(e.started)
	tool, refusal := e.trace.Outcome()
	e.status = cmp.Or(e.status, http.StatusOK)
	failed := e.status >= http.StatusInternalServerError || api.OurFault(refusal)
	succeeded := refusal == nil && e.status < http.StatusBadRequest
	if e.options.Log != nil && (!succeeded || !e.options.OnlyFailures) {
		e.log(r, e.options.Log, tool, refusal, failed, elapsed)
	}
	switch {
	case e.options.Metrics == nil || succeeded:
	case failed:
		e.options.Metrics.Emit(e.started, metrics.Count(metrics.ServerErrors, 1))
	default:
		e.options.Metrics.Emit(e.started, metrics.Count(metrics.ClientErrors, 1))
	}
}

// log names the route by its pattern, and nothing that the caller wrote: a path or a query can hold a secret.
func (e *exchange) log(r *http.Request, log *slog.Logger, tool string, refusal *fault.Error, failed bool, elapsed time.Duration) {
	route := r.Pattern
	if route == "/" || route == "" {
		route = "unknown"
	}
	level, attributes := slog.LevelInfo, make([]slog.Attr, 0, 8)
	attributes = append(attributes, slog.String("request_id", e.id), slog.String("route", route))
	if tool != "" {
		attributes = append(attributes, slog.String("tool", tool))
	}
	attributes = append(attributes, slog.Int("status", e.status), slog.Float64("duration_ms", float64(elapsed.Microseconds())/1000))
	if refusal != nil {
		attributes = append(attributes, slog.String("code", string(refusal.Code)))
	}
	if failed {
		level = slog.LevelError
		if refusal != nil {
			attributes = append(attributes, slog.String("cause", api.CauseOf(refusal)))
		}
	}
	log.LogAttrs(r.Context(), level, "request", attributes...)
}
