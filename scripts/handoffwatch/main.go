// Command handoffwatch runs Handoff Watch on a local file or on DynamoDB, or calls a deployment of it.
package main

import (
	"context"
	"os"
	_ "time/tzdata" // --timezone must work on a machine with no zone files.

	"handoffwatch/scripts/handoffwatch/internal/commands"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

func main() {
	process := frame.Process{Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	process.Program, _ = os.Executable() // Only a watcher that starts an agent needs it, and says so if it is missing.
	os.Exit(frame.Run(context.Background(), process, commands.Root))
}
