package stack_test

import (
	"debug/elf"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"handoffwatch/core/settings"
	"handoffwatch/core/store/dynamo"
	"handoffwatch/infra/stack"
	"handoffwatch/infra/stack/stacktest"
)

type object = map[string]any

var everySetting = stack.Settings{
	Public: true, FreeLimit: new(50), ProLimit: new(5000), RateLimit: new(7), BurstLimit: new(9), LogRetentionDays: new(90),
	StripePaymentLink: "https://buy.stripe.com/abc", StripePaymentLinkID: "plink_1", AlarmEmail: "ops@example.com",
	Domain: "watch.example.com", HostedZoneID: "Z123",
	FreeStoredBytes: new(int64(1000)), ProStoredBytes: new(int64(5_000_000_000)), ProBudget: new(80),
}

func TestMain(m *testing.M) {
	defer jsii.Close()
	m.Run()
}

var templates = map[stack.Settings]stacktest.Template{}

// synth makes each template once, since that takes seconds.
func synth(t *testing.T, s stack.Settings) stacktest.Template {
	t.Helper()
	if _, ok := templates[s]; !ok {
		templates[s] = stacktest.Synth(t, stacktest.Stack(t, s))
	}
	return templates[s]
}

// has turns the panic of a CDK assertion into a failure of this test alone.
func has(t *testing.T, template stacktest.Template, kind string, properties object) {
	t.Helper()
	defer func() {
		if mismatch := recover(); mismatch != nil {
			t.Error(mismatch)
		}
	}()
	template.HasResourceProperties(&kind, properties)
}

func equal[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheTableIsTheOneThatTableCreateMakes(t *testing.T) {
	template := synth(t, stack.Settings{})
	// Under another logical id, an upgrade would start again on an empty table.
	table := template.Content.Resources["ServiceTable603BACCB"]
	text, err := json.Marshal(table.Properties)
	got := &dynamodb.CreateTableInput{TableName: new("t")}
	if err != nil || json.Unmarshal(text, got) != nil {
		t.Fatalf("cannot read %v", table)
	}
	want := dynamo.TableDefinition("t")
	want.DeletionProtectionEnabled = new(true)
	equal(t, "table", got, want, cmpopts.IgnoreUnexported(
		dynamodb.CreateTableInput{}, types.AttributeDefinition{}, types.KeySchemaElement{}, types.GlobalSecondaryIndex{}, types.Projection{}))
	equal(t, "policies", table.DeletionPolicy+" "+table.UpdateReplacePolicy, "Retain Retain")
	has(t, template, "AWS::DynamoDB::Table", object{
		"TimeToLiveSpecification":          object{"AttributeName": dynamo.TTLAttribute, "Enabled": true},
		"PointInTimeRecoverySpecification": object{"PointInTimeRecoveryEnabled": true},
	})
}

func TestEachFunctionIsOnArmWithItsOwnNarrowRole(t *testing.T) {
	template := synth(t, everySetting)
	equal(t, "functions", len(template.OfType("AWS::Lambda::Function")), 12)
	for _, name := range stack.FunctionNames() {
		function := template.Function(name)
		equal(t, name, []any{function["Runtime"], function["Handler"], function["Architectures"], function["ReservedConcurrentExecutions"]},
			[]any{"provided.al2023", "bootstrap", []any{"arm64"}, nil})
		equal(t, name+"'s role", stacktest.Text(function["Role"]), "${"+name+"Role.Arn}")
		equal(t, name+"'s managed policies", template.OfType("AWS::IAM::Role")[name+"Role"].Properties["ManagedPolicyArns"], nil)
		grants := template.Grants(name)
		equal(t, name+" logs", grants[stacktest.Grant{Action: "logs:PutLogEvents", Resource: "${" + name + "Logs.Arn}"}], true)
		equal(t, name+" reads Stripe's secret", grants[stacktest.Grant{Action: "secretsmanager:GetSecretValue", Resource: "${StripeSecret}"}],
			name == "accounts")
		for grant := range grants {
			if strings.Contains(grant.Action+grant.Resource, "*") || grant.Action == "dynamodb:Scan" {
				t.Errorf("%s may %v", name, grant)
			}
		}
	}
}

func TestTheFunctionsAcceptTheEnvironmentThatTheStackGivesThem(t *testing.T) {
	deployed := strings.NewReplacer("${Table}", "table", "${Queue}", "https://sqs.example.com/1/q", "${Api.ApiEndpoint}",
		"https://api.example.com")
	read := func(s stack.Settings, function string) settings.Lambda {
		env := synth(t, s).Environment(function)
		got, err := settings.Read(func(name string) string { return deployed.Replace(env[name]) })
		if err != nil {
			t.Errorf("%s: %v", function, err)
		}
		return got
	}
	for _, name := range stack.FunctionNames() {
		plain := settings.Lambda{Table: "table", PublicURL: "https://api.example.com"}
		plain.PageURL = "https://api.example.com/"
		full := settings.Lambda{Table: "table", PublicURL: "https://watch.example.com", Settings: settings.Settings{
			PageURL: "https://watch.example.com/", Public: true, FreeLimit: new(50), ProLimit: new(5000),
			StripePaymentLink: everySetting.StripePaymentLink, StripePaymentLinkID: "plink_1",
			FreeStoredBytes: new(int64(1000)), ProStoredBytes: new(int64(5_000_000_000)), ProBudget: new(80),
		}}
		switch name {
		case "sweep":
			plain.QueueURL, full.QueueURL = deployed.Replace("${Queue}"), deployed.Replace("${Queue}")
		case "accounts":
			full.StripeSecretID = "${StripeSecret}"
		}
		equal(t, name+" by default", read(stack.Settings{}, name), plain)
		equal(t, name+" with every setting", read(everySetting, name), full)
	}
}

func TestTheStageThrottlesAndLogsNoPath(t *testing.T) {
	template := synth(t, stack.Settings{})
	has(t, template, "AWS::ApiGatewayV2::Stage", object{
		"StageName": "$default", "AutoDeploy": true, "DefaultRouteSettings": object{"ThrottlingRateLimit": 100, "ThrottlingBurstLimit": 200},
	})
	has(t, synth(t, everySetting), "AWS::ApiGatewayV2::Stage", object{
		"DefaultRouteSettings": object{"ThrottlingRateLimit": 7, "ThrottlingBurstLimit": 9},
	})
	stage := template.OfType("AWS::ApiGatewayV2::Stage")["ApiStage"]
	for route := range template.Routes() {
		_, path, _ := strings.Cut(route, " ")
		var want any
		switch {
		case strings.HasPrefix(path, "/assets/"):
			want = 20.0
		case path == "/", path == "/openapi.json", path == "/healthz", route == "$default", strings.HasPrefix(path, "/.well-known/"):
			want = 5.0
		}
		equal(t, route, stacktest.At(stage.Properties, "RouteSettings", route, "ThrottlingRateLimit"), want)
	}
	format := stacktest.Text(stacktest.At(template.OfType("AWS::ApiGatewayV2::Stage")["ApiStage"].Properties, "AccessLogSettings", "Format"))
	if !strings.Contains(format, "$context.requestId") || strings.Contains(strings.ToLower(format), "path") || !json.Valid([]byte(format)) {
		t.Errorf("the access log is %s", format)
	}
	name := stacktest.Text(template.OfType("AWS::Logs::LogGroup")["ApiLogs"].Properties["LogGroupName"])
	if !strings.HasPrefix(name, "/aws/vendedlogs/Test-") {
		t.Errorf("the access log's group is %q, which must be vended and name its stack", name)
	}
}

func TestTheGatewayMayInvokeEachRoutesFunction(t *testing.T) {
	template, allowed := synth(t, stack.Settings{}), map[string]bool{}
	for _, permission := range template.OfType("AWS::Lambda::Permission") {
		_, source, _ := strings.Cut(stacktest.Text(permission.Properties["SourceArn"]), "${Api}")
		allowed[stacktest.Text(permission.Properties["FunctionName"])+source] = true
	}
	routes := template.Routes()
	equal(t, "the default route", routes["$default"], "accounts")
	for route, function := range routes {
		_, path, _ := strings.Cut(route, " ")
		equal(t, route, allowed["${"+function+"Function.Arn}/*/*"+path], true)
	}
}

// A board can span several items, and writing a smaller one deletes the rest. No small test run does that.
func TestEachWriterOfBoardsMayShrinkOne(t *testing.T) {
	template := synth(t, stack.Settings{})
	for _, name := range []string{"watch", "checkin", "answer", "boards", "gates", "mcp", "worker"} {
		equal(t, name, template.Grants(name)[stacktest.Grant{Action: "dynamodb:DeleteItem", Resource: "${Table.Arn}"}], true)
	}
}

func TestTheSweepReachesNoAccountsItems(t *testing.T) {
	has(t, synth(t, stack.Settings{}), "AWS::IAM::Policy", object{"PolicyDocument": object{"Statement": assertions.Match_ArrayWith(&[]any{
		assertions.Match_ObjectLike(&object{
			"Action":    []any{"dynamodb:GetItem", "dynamodb:PutItem"},
			"Condition": object{"ForAllValues:StringEquals": object{"dynamodb:LeadingKeys": []any{"sweeps"}}},
		}),
	})}})
}

func TestEveryLogExpires(t *testing.T) {
	for days, s := range map[float64]stack.Settings{30: {}, 90: everySetting} {
		groups := synth(t, s).OfType("AWS::Logs::LogGroup")
		equal(t, "log groups", len(groups), 13)
		for name, group := range groups {
			equal(t, name, group.Properties["RetentionInDays"], any(days))
		}
	}
}

func TestSweepsRunEachMinuteThroughAQueueWithDeadLetters(t *testing.T) {
	template := synth(t, stack.Settings{})
	rule := template.OfType("AWS::Events::Rule")["EachMinute"].Properties
	equal(t, "rule", []any{
		rule["ScheduleExpression"], stacktest.Text(stacktest.At(rule, "Targets", "Arn")), stacktest.At(rule, "Targets", "RetryPolicy"),
	},
		[]any{"rate(1 minute)", "${sweepFunction.Arn}", object{"MaximumRetryAttempts": 0.0, "MaximumEventAgeInSeconds": 60.0}})
	has(t, template, "AWS::Lambda::EventInvokeConfig", object{"MaximumRetryAttempts": 0})
	has(t, template, "AWS::Lambda::EventSourceMapping", object{
		"FunctionResponseTypes": []any{"ReportBatchItemFailures"}, "ScalingConfig": object{"MaximumConcurrency": 4},
	})
	queue := template.OfType("AWS::SQS::Queue")["Queue"].Properties
	equal(t, "dead letters", stacktest.Text(stacktest.At(queue, "RedrivePolicy", "deadLetterTargetArn")), "${DeadLetters.Arn}")
	equal(t, "receives", stacktest.At(queue, "RedrivePolicy", "maxReceiveCount"), any(5.0))
	visibility, _ := queue["VisibilityTimeout"].(float64)
	if timeout, ok := template.Function("worker")["Timeout"].(float64); !ok || visibility < 6*timeout {
		t.Errorf("messages are hidden for %v s, and the worker may take %v s", visibility, timeout)
	}
	// Lambda polls with the worker's role, so no recording of the worker's own calls shows these.
	for _, action := range []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"} {
		equal(t, action, template.Grants("worker")[stacktest.Grant{Action: action, Resource: "${Queue.Arn}"}], true)
	}
}

func TestEachAlarmReachesTheTopicAndIsInTheManual(t *testing.T) {
	template := synth(t, everySetting)
	manual, err := os.ReadFile("../../docs/deploy.md")
	if err != nil {
		t.Fatal(err)
	}
	alarms := template.OfType("AWS::CloudWatch::Alarm")
	equal(t, "alarms", len(alarms), 7)
	for name, alarm := range alarms {
		equal(t, name, stacktest.Text(alarm.Properties["AlarmActions"]), "${Alarms}")
		equal(t, name+" fires on silence", alarm.Properties["TreatMissingData"] == "breaching", name == "MissedSweepsAlarm")
		equal(t, name+" is in the manual", strings.Contains(string(manual), "`"+strings.TrimSuffix(name, "Alarm")+"`"), true)
	}
	policy := stacktest.Text(template.OfType("AWS::SNS::TopicPolicy")["AlarmsPolicy"].Properties["PolicyDocument"])
	equal(t, "CloudWatch may publish", strings.Contains(policy, "cloudwatch.amazonaws.com"), true)
	has(t, template, "AWS::SNS::Subscription", object{"Protocol": "email", "Endpoint": "ops@example.com"})
	equal(t, "subscriptions by default", len(synth(t, stack.Settings{}).OfType("AWS::SNS::Subscription")), 0)
	equal(t, "dashboards", len(template.OfType("AWS::CloudWatch::Dashboard")), 1)
}

func TestTheOutputsTellTheOperatorWhereThingsAre(t *testing.T) {
	outputs := synth(t, stack.Settings{}).Content.Outputs
	for name, want := range map[string]string{
		"ApiUrl": "${Api.ApiEndpoint}", "McpUrl": "${Api.ApiEndpoint}/mcp", "TableName": "${Table}",
		"FirstKey": "AWS_REGION=${AWS::Region} bin/handoffwatch keys create --plan pro --table ${Table}",
	} {
		equal(t, name, stacktest.Text(outputs[name].Value), want)
	}
	equal(t, "Stripe's endpoint", synth(t, everySetting).Content.Outputs["StripeWebhookUrl"].Value,
		"https://watch.example.com/v1/billing/stripe")
}

func TestADomainGetsItsCertificateAndRecordFromAZone(t *testing.T) {
	template := synth(t, everySetting)
	has(t, template, "AWS::CertificateManager::Certificate", object{"DomainName": "watch.example.com", "ValidationMethod": "DNS"})
	has(t, template, "AWS::Route53::RecordSet", object{"Name": "watch.example.com.", "Type": "A", "HostedZoneId": "Z123"})
	equal(t, "mappings", len(template.OfType("AWS::ApiGatewayV2::ApiMapping")), 1)
}

func TestTwoDeploymentsShareAStackAndOneBringsItsOwnCertificate(t *testing.T) {
	const certificate = "arn:aws:acm:eu-west-1:123456789012:certificate/abc-123"
	root, dist := stacktest.EmptyStack(t), stacktest.Dist(t, elf.EM_AARCH64)
	for id, s := range map[string]stack.Settings{"Staging": {}, "Live": {Domain: "watch.example.com", CertificateARN: certificate}} {
		if _, err := stack.New(root, id, stack.Props{Settings: s, Dist: dist}); err != nil {
			t.Fatal(err)
		}
	}
	template := stacktest.Synth(t, root)
	equal(t, "tables", len(template.OfType("AWS::DynamoDB::Table")), 2)
	equal(t, "records", len(template.OfType("AWS::Route53::RecordSet")), 0)
	has(t, template, "AWS::ApiGatewayV2::DomainName", object{"DomainNameConfigurations": []any{object{"CertificateArn": certificate}}})
}
