package stored_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"handoffwatch/core/api"
	"handoffwatch/core/api/account"
	"handoffwatch/core/app"
	"handoffwatch/core/outbound/source"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

const (
	// outside is a host that cannot exist. The world answers for it in memory.
	outside      = "https://test-only.invalid/"
	site         = "https://watch.test-only.invalid"
	stripeSecret = "whsec_test_only"
	// written is the minute at which a store is taken.
	written = 190
)

type object = map[string]any

func at(minute int) time.Time { return env.Start.Add(time.Duration(minute) * time.Minute) }

// probe is one call, and what came of it.
type probe struct {
	Minute int `json:"minute"`
	// Do is a route under /v1/, "GET" and a path, or one of the operator's: "sweep", "list keys", "list accounts".
	Do        string `json:"do"`
	Key       string `json:"key,omitzero"`
	Arguments object `json:"arguments,omitzero"`
	Answer    any    `json:"answer,omitzero"`
}

// world is the service on a store, with the agents and trackers around it.
type world struct {
	t       *testing.T
	clock   env.Clock
	app     *app.App
	handler http.Handler
	// secrets are those that a webhook may be signed with.
	secrets []string

	mu    sync.Mutex
	heard []object
}

func newWorld(t *testing.T, items store.Items, secrets []string) *world {
	w := &world{t: t, secrets: secrets}
	client := &http.Client{Transport: w}
	w.app = app.New(app.Config{
		Items: items, Clock: w.clock.Now, Sender: webhook.NewSender(client), Source: source.NewReader(client), PublicURL: site,
		Command: &delivery.Command{
			Account: "crew", Serves: func(board string) bool { return board == "scripted" }, Awaited: true,
			Run:      func(context.Context, []byte) error { return nil },
			Finished: func(_ context.Context, _, taskID string) bool { return taskID == "finished" },
		},
		Accounts: accounts.Settings{
			Public: true, StripePaymentLink: "https://buy.stripe.com/test_only", StripePaymentLinkID: "plink_test_only",
		},
		StripeSecret: func(context.Context) (string, error) { return stripeSecret, nil },
	})
	w.handler = w.app.Handler()
	return w
}

// do runs a probe, and returns its status, its reply and the webhooks that it caused.
func (w *world) do(p probe) object {
	w.clock.Set(at(p.Minute))
	w.heard = nil
	status, reply := w.send(p)
	slices.SortFunc(w.heard, func(a, b object) int { return cmp.Compare(fmt.Sprint(a["order"]), fmt.Sprint(b["order"])) })
	var body any
	if err := json.Unmarshal(reply, &body); err != nil {
		body = object{"text": string(reply)} // A page.
	}
	return decoded[object](w.t, object{"status": status, "reply": body, "webhooks": w.heard})
}

func (w *world) send(p probe) (status int, reply []byte) {
	var (
		result any
		err    error
	)
	ctx, now := w.t.Context(), w.clock.Now()
	switch p.Do {
	case "sweep":
		result, err = w.app.Sweeps.RunDue(ctx)
	case "list keys":
		result, err = w.app.Accounts.ListKeys(ctx, now, "")
	case "list accounts":
		result, err = w.app.Accounts.ListAccounts(ctx, now)
	default:
		body := encoded(w.t, p.Arguments)
		method, target := http.MethodPost, "/v1/"+p.Do
		if verb, route, ok := strings.Cut(p.Do, " /"); ok {
			method, target = verb, "/"+route
		}
		request, recorder := httptest.NewRequest(method, site+target, bytes.NewReader(body)), httptest.NewRecorder()
		if p.Key != "" {
			request.Header.Set("X-API-Key", p.Key)
		}
		if request.URL.Path == account.StripePath {
			signed := stripewebhook.GenerateTestSignedPayload(&stripewebhook.UnsignedPayload{Payload: body, Secret: stripeSecret, Timestamp: now})
			request.Header.Set("Stripe-Signature", signed.Header)
		}
		w.handler.ServeHTTP(recorder, request)
		return recorder.Code, recorder.Body.Bytes()
	}
	if err != nil {
		return http.StatusInternalServerError, api.MarshalError(err)
	}
	return http.StatusOK, encoded(w.t, result)
}

var trackerList = fmt.Sprintf(`[{"id": "S-1", "status": "Doing", "assignee": "ada", "updatedAt": %q}]`, at(-90).Format(time.RFC3339))

var mcpTracker = func() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	list := &mcp.Tool{Name: "list_todos", InputSchema: object{"type": "object"}}
	server.AddTool(list, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: trackerList}}}, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}()

// RoundTrip answers by the last word of the URL. The kept answers rest on it, so add words and change none.
func (w *world) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, now := httptest.NewRecorder(), w.clock.Now()
	name := path.Base(request.URL.Path)
	switch {
	case name == "tracker" && request.Header.Get("Authorization") != "Bearer test-only":
		reply.WriteHeader(http.StatusUnauthorized)
	case name == "tracker", name == "dying-tracker" && now.Equal(at(0)):
		fmt.Fprint(reply, trackerList)
	case name == "tagged-tracker" && request.Header.Get("If-None-Match") == `"1"`:
		reply.WriteHeader(http.StatusNotModified)
	case name == "tagged-tracker":
		reply.Header().Set("ETag", `"1"`)
		fmt.Fprint(reply, trackerList)
	case name == "dying-tracker":
		reply.WriteHeader(http.StatusBadGateway)
	case name == "client-document":
		fmt.Fprintf(reply, `{"client_id": %q, "redirect_uris": [%q]}`, request.URL, outside+"callback")
	case strings.HasPrefix(request.Header.Get("Webhook-Id"), "msg_verification_"):
		_, _ = io.Copy(reply, request.Body)
	case name == "mcp":
		mcpTracker.ServeHTTP(reply, request)
	default:
		if name == "gone" {
			reply.WriteHeader(http.StatusGone)
		} else if name == "restarting" && now.Before(at(written)) {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
		if err := w.hear(name, request); err != nil {
			return nil, err
		}
	}
	return reply.Result(), nil
}

func (w *world) hear(name string, request *http.Request) error {
	body, err := io.ReadAll(request.Body)
	var sent struct {
		Data object `json:"data"`
	}
	if err != nil || json.Unmarshal(body, &sent) != nil {
		return fmt.Errorf("a webhook cannot be read: %s", body)
	}
	signers := slices.DeleteFunc(slices.Clone(w.secrets), func(secret string) bool {
		verifier, err := standardwebhooks.NewWebhook(secret)
		return err != nil || verifier.VerifyIgnoringTimestamp(body, request.Header) != nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard = append(w.heard, object{
		"order": fmt.Sprint(sent.Data["board"], " to ", name), "id": request.Header.Get("Webhook-Id"), "signed_with": signers, "data": sent.Data,
	})
	return nil
}

func encoded(t *testing.T, value any) []byte {
	t.Helper()
	text, err := api.Marshal(value)
	must(t, err)
	return text
}

// decoded passes a value through JSON.
func decoded[T any](t *testing.T, value any) (result T) {
	t.Helper()
	must(t, json.Unmarshal(encoded(t, value), &result))
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
