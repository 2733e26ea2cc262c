package functions_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/jsii-runtime-go"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/store"
	"handoffwatch/infra/stack"
	"handoffwatch/infra/stack/stacktest"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/awsserver"
	"handoffwatch/scripts/test/env/emulator"
)

const (
	stripeSecretARN = "arn:aws:secretsmanager:us-east-1:123456789012:secret:stripe-AbCdEf"
	stripeSecret    = "whsec_of_the_tests"
	apiURL          = "https://abc123.execute-api.us-east-1.amazonaws.com"
)

// binaries is the folder of the built functions, for as long as the tests run.
var binaries string

func TestMain(m *testing.M) {
	defer jsii.Close()
	var err error
	if binaries, err = os.MkdirTemp("", "lambdas"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaries) }()
	m.Run()
}

var build = sync.OnceValue(func() error {
	// `go test` keeps a result until a file that the test looked at changes, and does not see what `go build` reads.
	for _, tree := range []string{".", "../core"} {
		if err := filepath.WalkDir(tree, func(_ string, _ os.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return goBuild("./...")
})

func goBuild(packages string) error {
	command := exec.Command("go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", binaries, packages)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// launch runs a built function. It reaches no AWS but the server, and its requests are recorded under its name.
func launch(t *testing.T, server *awsserver.Server, name string, variables ...string) *emulator.Function {
	t.Helper()
	must(t, build())
	variables = slices.Concat(env.AWSEnvironment(server.URL), variables,
		[]string{"AWS_ACCESS_KEY_ID=" + name, "AWS_LAMBDA_FUNCTION_NAME=" + name})
	return emulator.Start(t, filepath.Join(binaries, name), variables...)
}

// deployment is the synthesised stack brought to life: its functions with the template's
// environment and timeouts, behind the template's routes, on a table of DynamoDB Local.
type deployment struct {
	template  stacktest.Template
	aws       *awsserver.Server
	functions map[string]*emulator.Function
	// accounts is the operator's command line, which reaches the table directly.
	accounts *accounts.Service
	// deployed turns the template's references into this deployment's names.
	deployed *strings.Replacer
	// called holds "function tool" for each tool that has succeeded.
	called map[string]bool
	// secrets are what no log may hold.
	secrets []string
}

func deploy(t *testing.T) *deployment {
	t.Helper()
	items, table := env.DynamoDBTable(t)
	d := &deployment{
		aws:       awsserver.Start(t, env.DynamoDBURL(t)),
		functions: map[string]*emulator.Function{}, called: map[string]bool{}, secrets: []string{stripeSecret},
	}
	d.accounts = accounts.New(store.Records{Items: items}, accounts.Settings{})
	d.aws.SetSecret(stripeSecretARN, stripeSecret)
	d.template = stacktest.Synth(t, stacktest.Stack(t, stack.Settings{
		Public: true, StripePaymentLink: "https://buy.stripe.com/sample", StripePaymentLinkID: "plink_sample",
	}))
	d.deployed = strings.NewReplacer("${Table}", table, "${Table.Arn}", table, "${Queue}", d.aws.QueueURL(), "${Queue.Arn}", d.aws.QueueURL(),
		"${StripeSecret}", stripeSecretARN, "${Api.ApiEndpoint}", apiURL)
	for _, name := range stack.FunctionNames() {
		env := []string{fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", d.template.Function(name)["Timeout"])}
		for variable, value := range d.template.Environment(name) {
			env = append(env, variable+"="+d.deployed.Replace(value))
		}
		d.functions[name] = launch(t, d.aws, name, env...)
	}
	return d
}

// route picks a request's function as the gateway does: the exact route, else a greedy one, else the default.
func (d *deployment) route(method, path string) string {
	routes := d.template.Routes()
	for _, prefix := range []string{method + " ", "ANY "} {
		if name, ok := routes[prefix+path]; ok {
			return name
		}
		for key, name := range routes {
			if start, _, greedy := strings.Cut(key, "{"); greedy && strings.HasPrefix(prefix+path, start) {
				return name
			}
		}
	}
	return routes["$default"]
}

// send passes a request through the template's routes.
func (d *deployment) send(t *testing.T, r request) reply {
	t.Helper()
	name := d.route(r.RequestContext.HTTP.Method, r.RawPath)
	got := decodeReply(t, d.functions[name].Invoke(t, marshal(t, r)))
	if tool, ok := strings.CutPrefix(r.RawPath, "/v1/"); ok && got.StatusCode == http.StatusOK {
		d.called[name+" "+tool] = true
	}
	return got
}

// call uses a tool over REST, and expects it to succeed with these texts in its result.
func (d *deployment) call(t *testing.T, key, tool, arguments string, want ...string) reply {
	t.Helper()
	return d.send(t, newRequest("POST", "/v1/"+tool, key, arguments)).expect(t, 200, want...)
}

// sweep is one minute's tick: the sweep function, then the worker on what it queued.
func (d *deployment) sweep(t *testing.T) {
	t.Helper()
	contains(t, string(d.functions["sweep"].Invoke(t, sample(t, "sweep"))), `{"queued":`)
	for batch := range slices.Chunk(d.aws.Drain(), 10) {
		contains(t, string(d.functions["worker"].Invoke(t, sqsEvent(t, batch))), noFailures)
	}
}

// drain empties the queue and returns one account's messages.
func (d *deployment) drain(account string) []string {
	return slices.DeleteFunc(d.aws.Drain(), func(body string) bool { return !strings.Contains(body, account) })
}

func (d *deployment) newKey(t *testing.T) accounts.NewKey {
	t.Helper()
	key, err := d.accounts.CreateKey(t.Context(), time.Now(), accounts.KeyRequest{Plan: "pro"})
	must(t, err)
	d.secrets = append(d.secrets, key.Key, key.SigningSecret)
	return key
}
