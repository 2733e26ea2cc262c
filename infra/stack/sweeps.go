package stack

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"

	"handoffwatch/core/settings"
	"handoffwatch/core/store/dynamo"
)

// sweepsPartition holds the sweeps' own record, which belongs to no account.
const sweepsPartition = "sweeps"

// addSweeps joins the minute's tick to sweep, and sweep to worker. The table, not the
// queue, knows what is due: work that is lost on the way is found again a minute later.
func (w *HandoffWatch) addSweeps() {
	w.DeadLetters = awssqs.NewQueue(w.Construct, jsii.String("DeadLetters"), &awssqs.QueueProps{
		Encryption: awssqs.QueueEncryption_SQS_MANAGED, EnforceSSL: jsii.Bool(true), RetentionPeriod: awscdk.Duration_Days(jsii.Number(14)),
	})
	w.Queue = awssqs.NewQueue(w.Construct, jsii.String("Queue"), &awssqs.QueueProps{
		Encryption: awssqs.QueueEncryption_SQS_MANAGED, EnforceSSL: jsii.Bool(true), RetentionPeriod: awscdk.Duration_Hours(jsii.Number(1)),
		VisibilityTimeout: seconds(6 * workerSeconds),
		// Lambda's throttling uses up receives too, so AWS asks for at least five.
		DeadLetterQueue: &awssqs.DeadLetterQueue{Queue: w.DeadLetters, MaxReceiveCount: jsii.Number(5)},
	})

	sweep := w.Functions["sweep"]
	sweep.AddEnvironment(jsii.String(settings.QueueURL), w.Queue.QueueUrl(), nil)
	allow(sweep.Role(), *w.Table.TableArn()+"/index/"+dynamo.DueIndex, query)
	// The sweep keeps the latest time that it has seen, to notice a clock that ran ahead. It can reach no account's items.
	sweep.Role().AddToPrincipalPolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions: jsii.Strings(get, put), Resources: &[]*string{w.Table.TableArn()},
		Conditions: &map[string]any{"ForAllValues:StringEquals": map[string]any{"dynamodb:LeadingKeys": []string{sweepsPartition}}},
	}))
	allow(sweep.Role(), *w.Queue.QueueArn(), "sqs:SendMessage")
	// The next tick is the retry. EventBridge and Lambda each have retries of their own to turn off.
	sweep.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: jsii.Number(0), MaxEventAge: seconds(60)})
	awsevents.NewRule(w.Construct, jsii.String("EachMinute"), &awsevents.RuleProps{
		Schedule: awsevents.Schedule_Rate(awscdk.Duration_Minutes(jsii.Number(1))),
		Targets: &[]awsevents.IRuleTarget{
			awseventstargets.NewLambdaFunction(sweep,
				&awseventstargets.LambdaFunctionProps{RetryAttempts: jsii.Number(0), MaxEventAge: seconds(60)}),
		},
	})

	worker := w.Functions["worker"]
	allow(worker.Role(), *w.Queue.QueueArn(), "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")
	worker.AddEventSourceMapping(jsii.String("Queue"), &awslambda.EventSourceMappingOptions{
		EventSourceArn: w.Queue.QueueArn(), BatchSize: jsii.Number(10), ReportBatchItemFailures: jsii.Bool(true),
		// Unlike reserved concurrency, this takes nothing from an account that has only 10, and fails no message by throttling it.
		MaxConcurrency: jsii.Number(*w.props.withDefaults().WorkerConcurrency),
	})
}
