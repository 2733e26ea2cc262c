package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// maxAge is how long a changed secret can go unnoticed.
const maxAge = 4 * time.Minute

// secretCache holds one secret.
type secretCache struct {
	client *secretsmanager.Client
	id     string
	clock  func() time.Time

	mu     sync.Mutex
	value  string
	readAt time.Time
}

// newSecretCache makes a secretCache for the secret with this name or ARN. It reads nothing yet.
func newSecretCache(config aws.Config, id string, clock func() time.Time) *secretCache {
	return &secretCache{client: secretsmanager.NewFromConfig(config), id: id, clock: clock}
}

// Get returns the secret. An old copy is never used, even if the read fails: it may have been withdrawn.
func (c *secretCache) Get(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.clock()
	if c.value != "" && now.Sub(c.readAt) < maxAge {
		return c.value, nil
	}
	out, err := c.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &c.id})
	if err != nil {
		return "", fmt.Errorf("reading the secret %s: %w", c.id, err)
	}
	// A secret stored from a file often ends in a newline.
	c.value, c.readAt = strings.TrimSpace(aws.ToString(out.SecretString)), now
	if c.value == "" {
		return "", fmt.Errorf("the secret %s holds no text", c.id)
	}
	return c.value, nil
}
