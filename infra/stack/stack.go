// Package stack is Handoff Watch as a CDK construct: the HTTP API, the Lambdas,
// the table, the sweep's schedule and queues, alarms and a dashboard.
package stack

import (
	"errors"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"handoffwatch/core/settings"
)

// Props are what New needs.
type Props struct {
	Settings
	// Dist is the folder that `make lambdas` filled: <function>/bootstrap, built for arm64.
	Dist string
}

// HandoffWatch is one deployment. Its resources are exposed so that a stack can add to them.
type HandoffWatch struct {
	// Construct is the scope of all of the resources.
	Construct constructs.Construct
	API       awsapigatewayv2.HttpApi
	// URL is where callers reach the API, with no slash at the end.
	URL       *string
	Table     awsdynamodb.Table
	Functions map[string]awslambda.Function
	// Queue carries due work from sweep to worker. What fails five times goes to DeadLetters.
	Queue, DeadLetters awssqs.Queue
	// Alarms receives every alarm and its recovery.
	Alarms    awssns.Topic
	Dashboard awscloudwatch.Dashboard
	// StripeSecret is where the operator puts the webhook's signing secret. Nil without a payment link.
	StripeSecret awssecretsmanager.Secret
	// Domain is nil without the domain setting.
	Domain awsapigatewayv2.DomainName

	props Props
	stage awsapigatewayv2.CfnStage
	// throttles has the routes with a throttle of their own, in CloudFormation's words.
	throttles map[string]any
}

// New adds a deployment to a stack. It needs no account, region or Docker, and adds nothing if a setting is bad.
func New(scope constructs.Construct, id string, props Props) (*HandoffWatch, error) {
	if err := errors.Join(props.Check(), checkBinaries(props.Dist)); err != nil {
		return nil, err
	}
	w := &HandoffWatch{Construct: constructs.NewConstruct(scope, &id), props: props, throttles: map[string]any{}}
	w.addTable()
	w.addAPI()
	w.addFunctions()
	w.stage.SetRouteSettings(w.throttles)
	w.addSweeps()
	if props.StripePaymentLink != "" {
		w.addStripe()
	}
	w.addDashboard(w.addAlarms())
	return w, nil
}

// AddOutputs gives a stack the outputs that an operator needs, under plain names. Call it once a stack.
func (w *HandoffWatch) AddOutputs(stack awscdk.Stack) {
	output := func(name, value, description string) {
		awscdk.NewCfnOutput(stack, &name, &awscdk.CfnOutputProps{Value: &value, Description: &description})
	}
	output("ApiUrl", *w.URL, "The REST API and the page")
	output("McpUrl", *w.URL+"/mcp", "The watch tools over MCP")
	output("McpSignInUrl", *w.URL+"/mcp/signin", "The same, for a client that signs in with OAuth")
	output("GatesMcpUrl", *w.URL+"/gates/mcp", "The gates over MCP")
	output("TableName", *w.Table.TableName(), "The table, which outlives the stack")
	output("FirstKey", "AWS_REGION="+*stack.Region()+" bin/handoffwatch keys create --plan pro --table "+*w.Table.TableName(),
		"The command that makes a key")
	output("DashboardName", *w.Dashboard.DashboardName(), "The CloudWatch dashboard")
	if w.StripeSecret != nil {
		output("StripeWebhookUrl", *w.URL+stripePath, "The endpoint to add in Stripe")
		output("StripeSecretArn", *w.StripeSecret.SecretArn(), "Where that endpoint's signing secret goes")
	}
	if w.Domain != nil {
		output("DomainTarget", *w.Domain.RegionalDomainName(), "What the domain's DNS record points to")
	}
}

// addStripe makes the secret with a random value that nobody knows, since Stripe
// only issues the real one once the endpoint's URL exists.
func (w *HandoffWatch) addStripe() {
	w.StripeSecret = awssecretsmanager.NewSecret(w.Construct, jsii.String("StripeSecret"), &awssecretsmanager.SecretProps{
		Description: jsii.String("The signing secret (whsec_...) of Handoff Watch's Stripe webhook"),
	})
	accounts := w.Functions["accounts"]
	accounts.AddEnvironment(jsii.String(settings.StripeSecretID), w.StripeSecret.SecretArn(), nil)
	allow(accounts.Role(), *w.StripeSecret.SecretArn(), "secretsmanager:GetSecretValue")
}

// newLogGroup leaves a nil name to CloudFormation.
func (w *HandoffWatch) newLogGroup(scope constructs.Construct, name *string) awslogs.LogGroup {
	return awslogs.NewLogGroup(scope, jsii.String("Logs"), &awslogs.LogGroupProps{
		LogGroupName:  name,
		Retention:     retentions[*w.props.withDefaults().LogRetentionDays],
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}

func seconds(n int) awscdk.Duration { return awscdk.Duration_Seconds(jsii.Number(n)) }
