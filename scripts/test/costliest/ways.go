package costliest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/app"
	"handoffwatch/core/args"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/apitest"
)

// heavy is the board that the sample events name.
const site, heavy = "https://costliest.invalid", "release"

type object = map[string]any

// Config says where the ways are tried.
type Config struct {
	Table store.Items
	// Meter, if there is one, stands before a Table on DynamoDB Local.
	Meter *env.Meter
	Plan  tool.Plan
	// Tasks is the size of the heavy board.
	Tasks int
	// Samples is the folder of the Lambdas' sample events, which give each tool its first arguments.
	Samples string
}

// Measure tries every way. It fails if a tool could not be made to work, since its cost is then unknown.
func Measure(ctx context.Context, config Config) ([]Way, error) {
	r := newRig(config)
	r.outside = httptest.NewServer(r)
	defer r.outside.Close()
	for _, declared := range app.Declarations() {
		r.newAccount(ctx)
		r.tryTool(ctx, &declared)
	}
	r.newAccount(ctx)
	r.tryRoutes(ctx)
	if config.Plan == tool.Pro {
		r.newAccount(ctx)
		r.tryLinkAndDueWork(ctx)
		r.newAccount(ctx)
		r.tryEvents(ctx)
	}
	return r.ways, r.err
}

// noise does not compress, and takes three bytes a letter.
func (r *rig) noise(length int) string {
	letters := make([]rune, length)
	for i := range letters {
		letters[i] = 0x4E00 + r.random.Int32N(20_000)
	}
	return string(letters)
}

// heavyList has stalled tasks whose ids, titles and holders are long and random. Those that the samples name have no holder.
func (r *rig) heavyList() []object {
	tasks := make([]object, r.Tasks)
	for i := range tasks {
		// Longer holders would take 2,000 tasks past what one call may store.
		tasks[i] = object{"id": r.noise(200), "title": r.noise(200), "assignee": r.noise(50), "status": "in_progress", "idle_minutes": 600}
	}
	for i, id := range []string{"T-1", "T-2"} {
		tasks[i] = object{"id": id, "status": "in_progress", "idle_minutes": 6000}
	}
	return tasks
}

func (r *rig) encode(value any) []byte {
	text, err := json.Marshal(value)
	r.fail(err)
	return text
}

func padded(body []byte) []byte {
	return append(body, bytes.Repeat([]byte(" "), max(args.MaxBytes-len(body), 0))...)
}

func (r *rig) call(ctx context.Context, name string, arguments object) bool {
	return r.send(ctx, name, http.MethodPost, rest.ToolPath(name), r.encode(arguments)).Code == http.StatusOK
}

// newAccount has a heavy board, with a source and routes where its plan allows them.
func (r *rig) newAccount(ctx context.Context) {
	key, err := r.process().Accounts.CreateKey(ctx, r.clock.Now(), accounts.KeyRequest{Plan: r.Plan})
	r.fail(err)
	tasks := r.heavyList()
	r.change(func() { r.key, r.list = key, r.encode(tasks) })
	r.call(ctx, "schedule", object{
		"board": heavy, "every_minutes": 5, "source": object{"url": r.outside.URL},
		"person_webhook": r.outside.URL + "/person", "webhooks": object{"*": r.outside.URL + "/agents"},
	})
	if !r.call(ctx, "watch", object{"board": heavy, "tasks": tasks}) {
		r.fail(fmt.Errorf("the heavy board of %d tasks was refused", r.Tasks))
	}
}

// sample returns the arguments of a tool's sample event, or none.
func (r *rig) sample(name string) object {
	var event struct {
		Body  string `json:"body"`
		Query string `json:"rawQueryString"`
	}
	arguments := object{}
	if text, err := os.ReadFile(filepath.Join(r.Samples, name+".json")); err == nil {
		r.fail(json.Unmarshal(text, &event))
	}
	if event.Body != "" {
		r.fail(json.Unmarshal([]byte(event.Body), &arguments))
	}
	query, err := url.ParseQuery(event.Query)
	r.fail(err)
	for name := range query {
		arguments[name] = query.Get(name)
	}
	return arguments
}

// larger lists values for an argument, the largest first.
func (r *rig) larger(param *args.Param) []any {
	switch {
	case param.Name == "tasks":
		return []any{r.heavyList()}
	case param.Name == "board":
		return []any{heavy}
	case param.Kind == args.String && param.Choices == nil && !slices.Contains([]string{"task_id", "explain"}, param.Name):
		return []any{r.noise(20_000), r.noise(1000), r.noise(100)}
	case param.Kind == args.Integer:
		return []any{1000, 30}
	case param.Kind == args.List && param.Each.Kind == args.String:
		return []any{[]string{r.noise(100), r.noise(100), r.noise(100), r.noise(100)}}
	}
	return nil
}

// tryTool makes each argument in turn as large as the tool takes it. The result is sent with the largest body, in a
// full batch, to a store that fails, and cut off.
func (r *rig) tryTool(ctx context.Context, declared *tool.Tool) {
	name, path := declared.Name, rest.ToolPath(declared.Name)
	arguments := r.sample(name)
	first := r.send(ctx, name, http.MethodPost, path, r.encode(arguments))
	worked := first.Code == http.StatusOK || first.Code == http.StatusPaymentRequired
	for _, param := range declared.Params() {
		for _, value := range r.larger(&param) {
			trial := maps.Clone(arguments)
			trial[param.Name] = value
			if r.call(ctx, name, trial) {
				arguments, worked = trial, true
				break
			}
		}
	}
	if !worked {
		r.fail(fmt.Errorf("%s took neither its sample event nor any larger arguments: %.300s", name, first.Body))
	}
	body := r.encode(arguments)
	r.send(ctx, name+" of 4 MiB", http.MethodPost, path, padded(body))
	r.send(ctx, name+" cut off", http.MethodPost, path, body[:len(body)-1])
	batch := []object{{"jsonrpc": "2.0", "id": "list", "method": "tools/list"}}
	for id := range min(9, args.MaxBytes/(len(body)+200)) {
		batch = append(batch, object{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": object{"name": name, "arguments": arguments}})
	}
	r.send(ctx, name+" in a batch", http.MethodPost, rest.MCPPaths[declared.Set], r.encode(batch))
	r.change(func() { r.full = true })
	r.send(ctx, name+" on a store that fails", http.MethodPost, path, body)
	r.change(func() { r.full = false })
}

var wildcard = regexp.MustCompile(`\{[^$]*\}`)

// tryRoutes sends the key to each route that is no tool's, and signs in with OAuth.
func (r *rig) tryRoutes(ctx context.Context) {
	process := r.process()
	ofTools := rest.ToolRoutes(process.Table)
	for _, route := range process.Routes() {
		if slices.ContainsFunc(ofTools, func(other rest.Route) bool { return other.Path == route.Path }) {
			continue
		}
		path := wildcard.ReplaceAllString(strings.TrimSuffix(route.Path, "{$}"), "x")
		if strings.Contains(route.Path, "{key...}") {
			path = strings.TrimSuffix(path, "x") + r.key.Key
		}
		r.send(ctx, route.Method+" "+route.Path, route.Method, path, []byte("{}"))
	}
	session, err := apitest.SignIn(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.serve("signing in: "+request.URL.Path, w, request)
	}), site, r.key.Key)
	if err == nil {
		err = session.Refresh()
	}
	r.fail(err)
}

// tryEvents fills the heavy board with subscribers, who then hear of a list of new tasks.
func (r *rig) tryEvents(ctx context.Context) {
	send := func(method string, n int) {
		callback := object{"url": fmt.Sprint(r.outside.URL, "/", n, strings.Repeat("x", 1000)), "secret": "whsec_" + strings.Repeat("A", 84)}
		params := object{"name": webhook.EventName, "arguments": object{"board": heavy}, "delivery": callback}
		body := r.encode(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
		if reply := r.send(ctx, method, http.MethodPost, rest.MCPPaths[tool.Watch], body); !strings.Contains(reply.Body.String(), `"result"`) {
			r.fail(fmt.Errorf("%s was refused: %s", method, reply.Body))
		}
	}
	send("events/list", 0)
	for n := range agents.MaxOnBoard {
		send(agents.SubscribeMethod, n)
	}
	r.call(ctx, "schedule", object{"board": heavy, "every_minutes": 0})
	r.call(ctx, "watch", object{"board": heavy, "tasks": r.heavyList()})
	send(agents.UnsubscribeMethod, 0)
}

// tryLinkAndDueWork answers a link, and then sweeps a source of new tasks each time while the receivers are down.
func (r *rig) tryLinkAndDueWork(ctx context.Context) {
	var link string
	r.change(func() { link, r.down = r.link, true })
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPost} {
		form := "choice=give&to=bo&note=" + url.QueryEscape(r.noise(1000))
		request := httptest.NewRequestWithContext(ctx, method, site+link, strings.NewReader(form))
		r.serve(method+" of an answer link", httptest.NewRecorder(), request)
	}
	for round := range 7 {
		if round < 2 {
			r.change(func() { r.list = r.encode(r.heavyList()) })
		}
		var mutex sync.Mutex
		var due []store.Key
		r.fail(r.Due(ctx, r.clock.Advance(31*time.Minute), func(keys []store.Key) error {
			mutex.Lock()
			defer mutex.Unlock()
			due = append(due, keys...)
			return nil
		}))
		for _, key := range due {
			if key.Account() == r.key.Account {
				r.measure(ctx, "due "+key.Kind(), func() (int, float64) {
					r.fail(r.process().Sweeps.Work(ctx, key))
					return http.StatusOK, 3*QueueRequest + LambdaRequest
				})
			}
		}
	}
}
