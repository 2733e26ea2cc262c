package stack

import (
	"cmp"
	"debug/elf"
	"fmt"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/app"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/settings"
)

// function describes one folder of functions/.
type function struct {
	name, description string
	memoryMB, seconds int
	// table is what its role may do to the table's items.
	table []string
	// routes are those that it serves besides its tools'.
	routes []string
}

// IAM has no action for a transaction: each of its writes needs its own.
const (
	get   = "dynamodb:GetItem"
	query = "dynamodb:Query"
	put   = "dynamodb:PutItem"
	// remove is also how a record that spans several items shrinks.
	remove = "dynamodb:DeleteItem"
	check  = "dynamodb:ConditionCheckItem"
	// count is the add to a daily counter of calls and spending.
	count = "dynamodb:UpdateItem"
)

const (
	// httpSeconds is just under the gateway's 30, so that the caller gets our error and not the gateway's.
	httpSeconds = 29
	// sweepSeconds ends a sweep before the next begins.
	sweepSeconds = 55
	// workerSeconds covers a source (20) and a delivery (3) with room for a slow store.
	workerSeconds = 60
)

var (
	// countsWork is what a function needs to count and charge a call, and to note a spent budget and a key's day of last use.
	countsWork    = []string{get, query, count, put, check}
	changesBoards = append([]string{remove}, countsWork...)
)

var functions = []function{
	{"watch", "The watch tool", 512, httpSeconds, changesBoards, nil},
	{"checkin", "The check_in tool", 512, httpSeconds, changesBoards, nil},
	{"answer", "The answer tool and answer links", 512, httpSeconds, changesBoards, []string{"GET /a/{token}", "POST /a/{token}"}},
	{"actions", "The actions tool", 256, httpSeconds, countsWork, nil},
	// report decodes every board of an account, so it gets the memory that brings a whole core.
	{"report", "The report tool", 1769, httpSeconds, countsWork, nil},
	// usage counts the stored bytes of an account of the first release, once.
	{"usage", "The usage tool", 256, httpSeconds, countsWork, nil},
	{"boards", "The other watch tools, such as boards, snooze and schedule", 512, httpSeconds, changesBoards, nil},
	{"gates", "The gates, as REST and MCP", 512, httpSeconds, changesBoards, mcp("/gates/mcp")},
	// accounts lists an account's keys, and removes the pointer to one that is revoked.
	{"accounts", "Keys, OAuth, Stripe, the page, health and OpenAPI", 256, httpSeconds,
		[]string{get, query, count, put, remove, check}, accountRoutes},
	{"mcp", "The watch tools over MCP", 512, httpSeconds, changesBoards, mcp("/mcp")},
	{"sweep", "Puts due work on the queue, each minute", 1024, sweepSeconds, nil, nil},
	{"worker", "Sweeps boards and retries deliveries", 1024, workerSeconds, changesBoards, nil},
}

// accountRoutes are listed although the default route would serve them, so that each has a throttle of its own.
var accountRoutes = []string{
	"POST /v1/keys", "POST " + stripePath, "GET /", "GET /assets/{file+}", "GET /healthz", "GET /openapi.json",
	"GET /.well-known/oauth-authorization-server",
	"GET /.well-known/oauth-protected-resource", "GET /.well-known/oauth-protected-resource/{resource+}",
	"GET /oauth/authorize", "POST /oauth/authorize", "POST /oauth/token", "POST /oauth/register", "POST /oauth/revoke",
	"GET " + rest.OwnKeysPath, "POST " + rest.OwnKeysPath, "DELETE " + rest.OwnKeysPath + "/{id}",
	defaultRoute,
}

// FunctionNames lists the functions, each a folder of Props.Dist.
func FunctionNames() (names []string) {
	for _, f := range functions {
		names = append(names, f.name)
	}
	return names
}

// toolRoutes lists the routes of the tools that name a function.
func toolRoutes(function string) (routes []string) {
	for _, route := range rest.ToolRoutes(api.NewTable(api.Config{}, tool.ServedBy(function, app.Declarations())...)) {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}

// mcp also serves <path>/signin, through the route of a key in the path.
func mcp(path string) []string { return []string{"ANY " + path, "ANY " + path + "/{key+}"} }

// checkBinaries catches at synth what would otherwise deploy and then fail on every call.
func checkBinaries(dist string) error {
	for _, f := range functions {
		path := filepath.Join(dist, f.name, "bootstrap")
		binary, err := elf.Open(path)
		if err != nil {
			return fmt.Errorf("%s is not a Linux program; run `make lambdas`: %w", path, err)
		}
		if err := binary.Close(); err != nil {
			return err
		}
		if binary.Machine != elf.EM_AARCH64 {
			return fmt.Errorf("%s is not built for arm64; run `make lambdas` without ARCH", path)
		}
	}
	return nil
}

func (w *HandoffWatch) addFunctions() {
	w.Functions = map[string]awslambda.Function{}
	for _, f := range functions {
		scope := constructs.NewConstruct(w.Construct, &f.name)
		logs := w.newLogGroup(scope, nil)
		// A role of our own, since CDK's default may write to every log group of the account.
		role := awsiam.NewRole(scope, jsii.String("Role"), &awsiam.RoleProps{
			AssumedBy: awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
		})
		allow(role, *logs.LogGroupArn(), "logs:CreateLogStream", "logs:PutLogEvents")
		if f.table != nil {
			allow(role, *w.Table.TableArn(), f.table...)
		}
		w.Functions[f.name] = awslambda.NewFunction(scope, jsii.String("Function"), &awslambda.FunctionProps{
			Description: &f.description, Role: role, LogGroup: logs, Environment: w.environment(),
			Runtime: awslambda.Runtime_PROVIDED_AL2023(), Architecture: awslambda.Architecture_ARM_64(), Handler: jsii.String("bootstrap"),
			Code:       awslambda.Code_FromAsset(jsii.String(filepath.Join(w.props.Dist, f.name)), nil),
			MemorySize: jsii.Number(f.memoryMB), Timeout: seconds(f.seconds),
			// Lambda's own three lines for each call that went well would cost more than ours.
			LoggingFormat: awslambda.LoggingFormat_JSON, SystemLogLevelV2: awslambda.SystemLogLevel_WARN,
		})
		w.addRoutes(f.name, w.Functions[f.name], append(toolRoutes(f.name), f.routes...))
	}
}

func (w *HandoffWatch) environment() *map[string]*string {
	env := map[string]*string{settings.TableName: w.Table.TableName(), settings.PublicURL: w.URL}
	chosen := settings.Settings(w.props.Settings)
	chosen.PageURL = cmp.Or(chosen.PageURL, *w.URL+"/")
	for _, field := range chosen.ServiceFields() {
		if field.Text() != "" {
			env[field.Variable()] = jsii.String(field.Text())
		}
	}
	return &env
}

func allow(role awsiam.IRole, resource string, actions ...string) {
	role.AddToPrincipalPolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions: jsii.Strings(actions...), Resources: jsii.Strings(resource),
	}))
}
