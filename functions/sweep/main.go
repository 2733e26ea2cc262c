// Command sweep is the Lambda that EventBridge runs each minute. It puts what is due on the queue.
package main

import (
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/sweeper"
)

func main() { host.Start(sweeper.Handler) }
