package watching

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"handoffwatch/core/api/page"
	"handoffwatch/core/app"
	"handoffwatch/core/app/server"
)

const usualAddress = "127.0.0.1:8080"

// listen prefers one port, so that answer links outlive a restart.
func (u *upRun) listen() (net.Listener, error) {
	listener, err := server.Listen(cmp.Or(u.address, usualAddress))
	if err != nil && u.address == "" {
		listener, err = server.Listen("127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.s.Origin("addr"), err)
	}
	return listener, nil
}

// serve runs the page, the sweeps and the passes until ctx ends.
func (u *upRun) serve(ctx context.Context, cmd *cobra.Command) error {
	s := u.s
	listener, err := u.listen()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // The server has closed it, unless it never ran.
	var config app.Config
	config.PublicURL = cmp.Or(s.PublicURL(), server.URLOf(listener))
	if public, err := url.Parse(s.PublicURL()); err == nil && public.Host != "" {
		config.Hosts = append(config.Hosts, public.Hostname())
	}
	config.Log = slog.New(slog.NewJSONHandler(s.Err.JSONStream(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	service, err := u.open(cmd, config)
	if err != nil {
		return err
	}
	if err := u.checkArguments(ctx); err != nil {
		return err
	}
	key, err := service.NewPageKey(ctx, u.watcher)
	if err != nil {
		return err
	}
	defer func() {
		if _, err := service.Accounts.RevokeKey(context.WithoutCancel(ctx), s.Now(), key.ID); err != nil {
			s.Warn("the page's key %s was not revoked: %v", key.ID, err)
		}
	}()

	link := config.PublicURL + "/#key=" + key.Key
	err = s.Print(map[string]string{"board": u.board, "source": u.source.String(), "url": server.URLOf(listener), "link": link}, func() {
		s.Out.Say("Watching %s as the board %s, each minute. Ctrl-C stops it.", u.source, u.board)
		s.Out.Say("This link opens the page signed in, until then:")
		s.Out.Line("  %s", link)
	})
	if err != nil {
		return err
	}

	words := &page.Words{Key: key.Key, Read: func() any { return map[string]any{"board": u.board, "tasks": u.watcher.Said()} }}
	site := server.Server{Handler: service.HandlerWith(words), Log: config.Log}
	if !s.ClockFixed() && !u.dryRun {
		site.Sweep = server.LoggedSweep(service.Sweeps, config.Log)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return site.Run(ctx, listener) })
	u.watcher.Run(ctx, s.Minutes())
	return group.Wait()
}
