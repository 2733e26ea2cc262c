package env

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"handoffwatch/core/store"
	"handoffwatch/core/store/dynamo"
)

// ownServer is started once, and lives as long as the test process.
var ownServer = sync.OnceValues(func() (*DynamoDBLocal, error) {
	return StartDynamoDB(context.Background(), DynamoDBOptions{})
})

// DynamoDBURL returns the DynamoDB Local that HANDOFFWATCH_TEST_DYNAMODB names, or else this process's own.
func DynamoDBURL(t testing.TB) string {
	t.Helper()
	if url := os.Getenv(DynamoDBVariable); url != "" {
		return url
	}
	server, err := ownServer()
	if errors.Is(err, ErrMissing) {
		Missing(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	return server.URL
}

// DynamoDBClient returns a client of the server at a URL. It reads none of the user's AWS settings.
func DynamoDBClient(url string) *dynamodb.Client {
	return dynamodb.New(dynamodb.Options{
		BaseEndpoint: &url,
		Region:       AWSRegion,
		Credentials:  credentials.NewStaticCredentialsProvider(awsAccessKey, awsAccessKey, ""),
	})
}

// DynamoDBStore returns the store on a table of the server at a URL. It is patient: a busy machine is not a dead store,
// and a meter would count a retry.
func DynamoDBStore(url, table string) *dynamo.Store {
	items := dynamo.New(DynamoDBClient(url), table)
	items.Timeout = 2 * time.Minute
	return items
}

// DynamoDBTable returns a store on a new table, and the table's name. The table is deleted with the test.
// A child process reaches it with AWSEnvironment(DynamoDBURL(t)).
func DynamoDBTable(t testing.TB) (*dynamo.Store, string) {
	t.Helper()
	client, table := DynamoDBClient(DynamoDBURL(t)), "test-"+rand.Text()
	items := DynamoDBStore(DynamoDBURL(t), table)
	if err := items.CreateTable(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := client.DeleteTable(context.WithoutCancel(t.Context()), &dynamodb.DeleteTableInput{TableName: &table}); err != nil {
			t.Error(err)
		}
	})
	return items, table
}

// MeteredDynamoDB returns an empty store on DynamoDB Local, and the meter that its requests pass.
func MeteredDynamoDB(t testing.TB) (store.Items, *Meter) {
	t.Helper()
	_, table := DynamoDBTable(t)
	meter := StartMeter(DynamoDBURL(t))
	t.Cleanup(meter.Close)
	return DynamoDBStore(meter.URL, table), meter
}

// DynamoDB returns an empty store on DynamoDB Local.
func DynamoDB(t testing.TB) store.Items {
	t.Helper()
	items, _ := DynamoDBTable(t)
	return items
}
