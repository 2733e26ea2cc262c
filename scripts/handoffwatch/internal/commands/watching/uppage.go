package watching

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"

	"golang.org/x/sync/errgroup"

	"handoffwatch/core/app"
	"handoffwatch/core/app/server"
)

const usualAddress = "127.0.0.1:8080"

// listen prefers one port, so that answer links outlive a restart.
func (h *host) listen() (net.Listener, error) {
	listener, err := server.Listen(cmp.Or(h.address, usualAddress))
	if err != nil && h.address == "" {
		listener, err = server.Listen("127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.s.Origin("addr"), err)
	}
	return listener, nil
}

// openAt is open for a host that serves the page.
func (h *host) openAt(listener net.Listener) error {
	s := h.s
	h.url = server.URLOf(listener)
	config := app.Config{PublicURL: cmp.Or(s.PublicURL(), h.url), Log: h.log()}
	if public, err := url.Parse(s.PublicURL()); err == nil && public.Host != "" {
		config.Hosts = append(config.Hosts, public.Hostname())
	}
	return h.open(config)
}

func (h *host) log() *slog.Logger {
	return slog.New(slog.NewJSONHandler(h.s.Err.JSONStream(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// useKey makes the signed-in link.
func (h *host) useKey(key string) {
	h.key, h.link = key, cmp.Or(h.s.PublicURL(), h.url)+"/#key="+key
}

// serve runs the page, the sweeps, the features and watch, until ctx ends or one of them fails. The end of watch ends them all.
func (h *host) serve(ctx context.Context, listener net.Listener, watch func(context.Context)) error {
	site := server.Server{Handler: h.service.HandlerWith(h.local()), Log: h.log()}
	if !h.s.ClockFixed() && !h.dryRun {
		site.Sweep = server.LoggedSweep(h.service.Sweeps, site.Log)
	}
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return site.Run(ctx, listener) })
	for _, f := range h.features {
		if f.serve != nil {
			group.Go(func() error { return f.serve(ctx) })
		}
	}
	watch(ctx)
	cancel()
	return group.Wait()
}
