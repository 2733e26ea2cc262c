// Package awsserver is a loopback endpoint for the real AWS SDK. It passes DynamoDB's requests on to
// DynamoDB Local, answers the SQS and Secrets Manager requests that we make, and records the permissions that each needs.
package awsserver

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"handoffwatch/scripts/test/env"
)

// Server is safe for concurrent use.
type Server struct {
	URL string

	dynamo   http.Handler
	mu       sync.Mutex
	needs    map[string]map[Need]bool
	secrets  map[string]string
	messages []string
	delayed  map[int]int
	refuse   func(body string) bool
}

// Start returns a server that ends with the test. dynamoURL may be empty if no table is used.
func Start(t testing.TB, dynamoURL string) *Server {
	t.Helper()
	target, err := url.Parse(dynamoURL)
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{dynamo: httputil.NewSingleHostReverseProxy(target), needs: map[string]map[Need]bool{}, secrets: map[string]string{},
		delayed: map[int]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config points the SDK at the server. The access key is the name under which its needs are recorded.
func (s *Server) Config(accessKey string) aws.Config {
	return aws.Config{
		BaseEndpoint: &s.URL, Region: env.AWSRegion, Credentials: credentials.NewStaticCredentialsProvider(accessKey, accessKey, ""),
	}
}

// QueueURL is the one queue that there is.
func (s *Server) QueueURL() string { return s.URL + "/123456789012/work" }

// Needs returns the permissions that the requests under an access key have needed.
func (s *Server) Needs(accessKey string) map[Need]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.needs[accessKey])
}

// SetSecret stores a secret.
func (s *Server) SetSecret(id, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets[id] = value
}

// Refuse makes the queue fail the entries that refuse picks, inside replies of 200. It is called for one entry at a time.
func (s *Server) Refuse(refuse func(body string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

// Drain empties the queue and returns its messages' bodies.
func (s *Server) Drain() (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bodies, s.messages = s.messages, nil
	return bodies
}

// Delayed counts the messages that were ever queued, by their seconds of delay. Drain does not wait for them.
func (s *Server) Delayed() map[int]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.delayed)
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var in request
	if err != nil || json.Unmarshal(body, &in) != nil {
		fail(w, "SerializationException")
		return
	}
	// Credential=<access key>/<date>/<region>/<service>/aws4_request
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	if len(scope) < 5 {
		fail(w, "MissingAuthenticationTokenException")
		return
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	accessKey, service := scope[0], scope[3]
	s.record(accessKey, in.needs(service, operation))
	switch {
	case service == "dynamodb":
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.dynamo.ServeHTTP(w, r)
	case service == "sqs" && operation == "SendMessageBatch":
		s.sendBatch(w, in)
	case service == "secretsmanager" && operation == "GetSecretValue":
		s.getSecret(w, in)
	default:
		fail(w, "UnknownOperationException")
	}
}

func (s *Server) record(accessKey string, needs []Need) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.needs[accessKey] == nil {
		s.needs[accessKey] = map[Need]bool{}
	}
	for _, need := range needs {
		s.needs[accessKey][need] = true
	}
}

func (s *Server) sendBatch(w http.ResponseWriter, in request) {
	ids := map[string]bool{}
	for _, entry := range in.Entries {
		ids[entry.ID] = true
	}
	switch {
	case in.QueueURL != s.QueueURL():
		fail(w, "QueueDoesNotExist")
		return
	case len(in.Entries) == 0:
		fail(w, "EmptyBatchRequest")
		return
	case len(in.Entries) > 10:
		fail(w, "TooManyEntriesInBatchRequest")
		return
	case len(ids) < len(in.Entries):
		fail(w, "BatchEntryIdsNotDistinct")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var sent, failed []object
	for _, entry := range in.Entries {
		if s.refuse != nil && s.refuse(entry.MessageBody) {
			failed = append(failed, object{"Id": entry.ID, "Code": "InternalError", "Message": "Try again.", "SenderFault": false})
			continue
		}
		s.messages = append(s.messages, entry.MessageBody)
		s.delayed[entry.DelaySeconds]++
		sum := md5.Sum([]byte(entry.MessageBody))
		sent = append(sent, object{"Id": entry.ID, "MessageId": fmt.Sprint(len(s.messages)), "MD5OfMessageBody": fmt.Sprintf("%x", sum)})
	}
	reply(w, http.StatusOK, object{"Successful": sent, "Failed": failed})
}

func (s *Server) getSecret(w http.ResponseWriter, in request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, ok := s.secrets[in.SecretID]; ok {
		reply(w, http.StatusOK, object{"ARN": in.SecretID, "SecretString": value})
		return
	}
	fail(w, "ResourceNotFoundException")
}

func fail(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, object{"__type": code, "message": code})
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
