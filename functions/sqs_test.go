package functions_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"handoffwatch/core/app"
	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/awsserver"
)

// The other tests' queue is our own, since they need it to fail in part. This one is not.
func TestDueWorkGoesThroughAnSQSThatOthersWrote(t *testing.T) {
	const boards = 25
	ctx, endpoint := t.Context(), env.Moto(t)
	items, table := env.DynamoDBTable(t)
	server := awsserver.Start(t, env.DynamoDBURL(t))
	client := sqs.NewFromConfig(server.Config("test"), func(o *sqs.Options) { o.BaseEndpoint = &endpoint })
	queue, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("due")})
	must(t, err)

	service := app.New(app.Config{Items: items})
	caller, err := service.Accounts.Local(ctx, time.Now())
	must(t, err)
	for n := range boards {
		_, err := service.Table.Call(ctx, caller, "schedule", fmt.Appendf(nil, `{"board": "%d", "every_minutes": 60}`, n))
		must(t, err)
	}
	sweep := launch(t, server, "sweep", "TABLE_NAME="+table, "QUEUE_URL="+*queue.QueueUrl, "AWS_ENDPOINT_URL_SQS="+endpoint)
	worker := launch(t, server, "worker", "TABLE_NAME="+table)

	contains(t, string(sweep.Invoke(t, sample(t, "sweep"))), fmt.Sprintf(`{"queued":%d}`, boards))
	for worked := 0; worked < boards; {
		received, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: queue.QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds: 10,
		})
		must(t, err)
		if len(received.Messages) == 0 {
			t.Fatalf("the queue had %d of %d keys", worked, boards)
		}
		var bodies []string
		for _, message := range received.Messages {
			bodies = append(bodies, *message.Body)
		}
		contains(t, string(worker.Invoke(t, sqsEvent(t, bodies))), noFailures)
		worked += len(bodies)
	}
	contains(t, string(sweep.Invoke(t, sample(t, "sweep"))), `{"queued":0}`)
}
