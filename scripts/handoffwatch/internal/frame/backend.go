package frame

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"handoffwatch/core/api/client"
	"handoffwatch/core/app"
	"handoffwatch/core/fault"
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
	s.sqlite, err = sqlite.Open(ctx, folder)
	return s.sqlite, err
}

// open runs the service on the chosen store. The first call's config holds for the session.
func (s *Session) open(ctx context.Context, config app.Config) (*app.App, error) {
	if s.app == nil {
		items, err := s.openStore(ctx)
		if err != nil {
			return nil, &fault.Error{Code: fault.Unavailable, Message: "The store cannot be opened.", Cause: err}
		}
		config.Items, config.Clock, config.AllowLocalURLs = items, s.Now, s.allowLocalURLs
		config.PublicURL = cmp.Or(config.PublicURL, s.PublicURL())
		s.items, s.app = items, app.New(config)
	}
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
	service, err := s.open(ctx, app.Config{})
	if err != nil {
		return nil, tool.Caller{}, err
	}
	caller, err := service.Accounts.Local(ctx, s.Now())
	return service, caller, err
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
