// Command withdynamodb runs a command beside one DynamoDB Local, which the tests in it share,
// and then says what the skipped ones lacked.
// With no command it prints the server's URL and settings, and serves until it is interrupted.
//
//	go run ./scripts/test/env/withdynamodb [COMMAND...]
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"handoffwatch/scripts/test/env"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 1 {
		err = run(ctx, os.Args[1], os.Args[2:])
	} else {
		err = serve(ctx)
	}
	stop()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context) error {
	server, err := env.StartDynamoDB(ctx, env.DynamoDBOptions{})
	if err != nil {
		return err
	}
	fmt.Println(server.URL)
	fmt.Fprintf(os.Stderr, "DynamoDB Local is running; Ctrl-C stops it. To use it from another shell:\n\n  export %s=%s %s\n",
		env.DynamoDBVariable, server.URL, strings.Join(env.AWSEnvironment(server.URL), " "))
	<-ctx.Done()
	_ = server.Stop() // Ctrl-C may have ended it already. Using it here also keeps the collector from closing its lifeline.
	return nil
}

func run(ctx context.Context, name string, arguments []string) (err error) {
	noted, err := os.CreateTemp("", "skips")
	if err != nil {
		return err
	}
	defer func() {
		report, readErr := env.ReportSkips(noted.Name())
		fmt.Fprint(os.Stderr, report)
		err = errors.Join(err, readErr, noted.Close(), os.Remove(noted.Name()))
	}()
	command := exec.CommandContext(ctx, name, arguments...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), env.SkipsVariable+"="+noted.Name())
	if os.Getenv(env.DynamoDBVariable) != "" {
		return command.Run()
	}
	server, err := env.StartDynamoDB(ctx, env.DynamoDBOptions{})
	if errors.Is(err, env.ErrMissing) {
		return command.Run() // Each test that needs the server says so itself.
	}
	if err != nil {
		return err
	}
	command.Env = append(command.Env, env.DynamoDBVariable+"="+server.URL)
	return errors.Join(command.Run(), server.Stop())
}
