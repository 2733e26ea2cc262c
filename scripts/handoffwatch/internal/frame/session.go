// Package frame holds what all commands share: flags and their variables, the store or deployment, tool calls and exit statuses.
//
// A command is a function from a *Session to a *cobra.Command, which commands.Root adds to the tree.
// One that wraps a tool makes its flags with Session.Arguments, calls the tool with Show, and prints through Session.Out.
package frame

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Process is what the command takes from the operating system.
type Process struct {
	// Args are the words after the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// Program is this command's file. It is "" where the command runs inside a test, which then starts no agent.
	Program string
	// Clock and Minutes let a test replace the wall clock and its ticks. They may be nil.
	Clock   func() time.Time
	Minutes <-chan time.Time
	// Patience is added to a hook's time limits, so that a busy machine does not fail a test.
	Patience time.Duration
}

// Session is one run of the command. Its settings are known once a command's RunE starts.
type Session struct {
	// Args are the words after the program's name.
	Args     []string
	Program  string
	Patience time.Duration
	In       io.Reader
	Out, Err *screen.Screen
	// JSON says that the result is wanted as JSON.
	JSON bool

	getenv  func(string) string
	clock   func() time.Time
	minutes <-chan time.Time
	// origins names the flag or variable that gave each flag its value.
	origins map[string]string
	// spellings names the flag or variable behind each argument of a tool.
	spellings map[string]string
	// harmless holds the time limit of each command that Harmless marked.
	harmless map[*cobra.Command]time.Duration
	shared
	*backend
}

// Exit ends a command with this status, and prints no error.
//
//nolint:errname // It is a status, which travels as an error only because cobra has no other way.
type Exit int

// The exit statuses other than success.
//
//nolint:errname // As for Exit.
const (
	// Findings means that the command worked, and what it checked needs attention.
	Findings Exit = 1
	// Failed means a refusal or an error. Every error that is no Exit gives it.
	Failed Exit = 2
)

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// Run runs the command tree that build makes, and returns the exit status.
func Run(ctx context.Context, process Process, build func(*Session) *cobra.Command) int {
	s := &Session{
		Args:      process.Args,
		Program:   process.Program,
		Patience:  process.Patience,
		In:        process.Stdin,
		Out:       screen.New(process.Stdout, process.Getenv),
		Err:       screen.New(process.Stderr, process.Getenv),
		getenv:    process.Getenv,
		clock:     process.Clock,
		minutes:   process.Minutes,
		origins:   map[string]string{},
		spellings: map[string]string{},
		backend:   &backend{},
	}
	root := build(s)
	root.SetArgs(append([]string{}, process.Args...)) // Given nil, cobra would read os.Args.
	root.SetOut(process.Stdout)
	root.SetErr(process.Stderr)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)
	root.SetGlobalNormalizationFunc(normalize)
	s.wrapHelp(root)
	hideZoneFlags(root)
	s.addSharedFlags(root.PersistentFlags())
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Help and completion run in every new shell, and must work whatever the variables hold.
		path := strings.Fields(cmd.CommandPath())
		if len(path) == 1 || slices.Contains([]string{"help", "completion", cobra.ShellCompRequestCmd}, path[1]) {
			return nil
		}
		if err := s.readVariables(cmd.Flags()); err != nil {
			return err
		}
		if err := s.useMachineZone(cmd.Flags()); err != nil {
			return err
		}
		return s.checkShared()
	}

	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		refuseUnknownCommands(completion)
	}

	target, _, _ := root.Find(process.Args) // Execute reports an unknown command.
	if limit, ok := s.harmless[target]; ok {
		return s.executeHarmlessly(ctx, root, limit+s.Patience)
	}
	return s.execute(ctx, root, Failed)
}

// execute runs the command, reports its error and returns its status, which is onError after an error.
func (s *Session) execute(ctx context.Context, root *cobra.Command, onError Exit) int {
	err := root.ExecuteContext(ctx)
	if closeErr := s.close(); closeErr != nil {
		s.Warn("the store did not close cleanly: %v", closeErr)
	}
	status, settled := errors.AsType[Exit](err)
	if s.Out.Failure() != nil && (err == nil || settled) {
		err, settled = s.Out.Failure(), false
	}
	if err != nil && !settled {
		s.report(err)
		status = onError
	}
	return int(status)
}

// Getenv reads a variable.
func (s *Session) Getenv(name string) string { return s.getenv(name) }

// Warn says something on standard error that does not change the exit status.
func (s *Session) Warn(format string, values ...any) {
	s.Err.Say("%s "+format, append([]any{screen.Caution("warning:")}, values...)...)
}

// Log makes a log of JSON lines on standard error, for a command that keeps running.
func (s *Session) Log() *slog.Logger { return slog.New(slog.NewJSONHandler(s.Err.JSONStream(), nil)) }

// UntilSignal returns a context that ends at SIGINT or SIGTERM. A second signal ends the process.
func UntilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
