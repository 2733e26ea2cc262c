package frame

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/api/client"
	"handoffwatch/core/app"
	"handoffwatch/core/fault"
	"handoffwatch/core/outbound"
	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/core/store/dynamo"
	"handoffwatch/core/store/sqlite"
)

// backend is what a session has opened. Nothing is opened before a command needs it.
type backend struct {
	app    *app.App
	items  store.Items
	sqlite *sqlite.Store
	// dry says that nothing is to be stored, and created that the store is new with this run.
	dry, created bool
}

func (b *backend) close() error {
	if b.sqlite == nil {
		return nil
	}
	return b.sqlite.Close()
}

func (s *Session) openStore(ctx context.Context) (items store.Items, err error) {
	if s.table != "" {
		return dynamo.Open(ctx, s.table)
	}
	folder, err := s.DataFolder()
	if err != nil {
		return nil, err
	}
	isNew := !sqlite.Exists(folder)
	if isNew && s.dry {
		s.sqlite, err = sqlite.InMemory(ctx)
		return s.sqlite, err
	}
	s.created = isNew
	s.sqlite, err = sqlite.Open(ctx, folder)
	return s.sqlite, err
}

// RunDry says that this run stores nothing. Where there is no store yet, it then makes none.
func (s *Session) RunDry() { s.dry = true }

// CreatedStore reports whether this run found no store, and made one.
func (s *Session) CreatedStore() bool { return s.created }

// Sender sends webhooks from this process, for a Remote session, which has no service of its own.
func (s *Session) Sender() *webhook.Sender {
	return webhook.NewSender(outbound.NewClient(s.allowLocalURLs))
}

// open runs the service on the chosen store, in place of any that an earlier call of a tool started.
func (s *Session) open(ctx context.Context, config app.Config) (*app.App, error) {
	if s.items == nil {
		items, err := s.openStore(ctx)
		if err != nil {
			return nil, &fault.Error{Code: fault.Unavailable, Message: "The store cannot be opened.", Cause: err}
		}
		s.items = items
	}
	config.Items, config.Clock, config.AllowLocalURLs = s.items, s.Now, s.allowLocalURLs
	config.Runner.Stopwatch = time.Now // Work takes time under --now too.
	config.PublicURL = cmp.Or(config.PublicURL, s.PublicURL())
	s.app = app.New(config)
	s.app.Answers.Taken = func(board string) { s.Boards().Post(board).Ring() }
	return s.app, nil
}

// NeedStore refuses --url, for a command that works on the store itself.
func (s *Session) NeedStore(cmd *cobra.Command) error {
	if !s.Remote() {
		return nil
	}
	name := cmd.CommandPath()[len(cmd.Root().Name())+1:]
	return fmt.Errorf("%s works on the store itself, which %s does not reach. "+
		"Give --data DIR, or --table NAME with the deployment's AWS credentials", name, s.Origin("url"))
}

// Operate returns the service on the chosen store, for an operator's command.
func (s *Session) Operate(cmd *cobra.Command) (*app.App, error) {
	return s.OperateWith(cmd, app.Config{})
}

// OperateWith is Operate with settings. The shared flags fill in the store, the clock and the outbound rule.
func (s *Session) OperateWith(cmd *cobra.Command, config app.Config) (*app.App, error) {
	if err := s.NeedStore(cmd); err != nil {
		return nil, err
	}
	return s.open(cmd.Context(), config)
}

// ReachStore makes one read of the store that Operate opened.
func (s *Session) ReachStore(ctx context.Context) error {
	_, _, err := s.items.Get(ctx, s.Now(), store.ResumeKey(accounts.LocalID))
	return store.Fault(err)
}

// Local returns the service on the chosen store and its built-in account. It is not for a Remote session.
func (s *Session) Local(ctx context.Context) (*app.App, tool.Caller, error) {
	if s.app == nil {
		if _, err := s.open(ctx, app.Config{}); err != nil {
			return nil, tool.Caller{}, err
		}
	}
	caller, err := s.app.Accounts.Local(ctx, s.Now())
	return s.app, caller, err
}

// Client returns the client of the deployment of a Remote session.
func (s *Session) Client() (*client.Client, error) {
	remote, err := client.New(s.url, s.Key())
	if fault.Is(err, fault.Unauthorized) {
		return nil, fmt.Errorf("%s: %w", KeyVariable, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Origin("url"), err)
	}
	return remote, nil
}
