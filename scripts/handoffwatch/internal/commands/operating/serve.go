package operating

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoffwatch/core/api"
	"handoffwatch/core/app"
	"handoffwatch/core/app/server"
	"handoffwatch/core/fault"
	"handoffwatch/core/settings"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// serveFlags are the settings of a server.
type serveFlags struct {
	app.Config
	address, stripeSecret string
}

func serveCommand(s *frame.Session) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve every route, and sweep each minute",
		Long: `Serve REST, MCP, the OpenAPI document and the page, and sweep each minute (not
under --now). Callers are identified by key, as on a deployment. Logs go to
standard error as JSON. SIGINT or SIGTERM stops it once the calls under way end.`,
		Args: frame.Words(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(s, cmd, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "addr", "127.0.0.1:8080", "`HOST:PORT` to listen on; port 0 picks a free one")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "`NAME` by which a proxy or tunnel reaches a server on loopback")
	flags.StringVar(&f.stripeSecret, "stripe-webhook-secret", "", "`SECRET` of Stripe's webhook (whsec_...); prefer the variable")
	f.Accounts = f.Accounts.WithDefaults()
	addSettings(flags, f.Accounts.ServiceFields())
	return cmd
}

// addSettings gives each setting a flag.
func addSettings(flags *pflag.FlagSet, fields []settings.Field) {
	for _, field := range fields {
		switch value := field.Pointer().(type) {
		case *bool:
			flags.BoolVar(value, field.Flag(), *value, field.Help())
		case *string:
			flags.StringVar(value, field.Flag(), *value, field.Help())
		case *int:
			flags.IntVar(value, field.Flag(), *value, field.Help())
		case *int64:
			flags.Int64Var(value, field.Flag(), *value, field.Help())
		}
	}
}

// checkSettings names the flag or variable of a bad setting.
func checkSettings(s *frame.Session, fields []settings.Field) error {
	for _, field := range fields {
		if err := field.Check(); err != nil {
			return settings.Named(s.Origin(field.Flag()), err)
		}
	}
	return nil
}

// check finishes the settings.
func (f *serveFlags) check(s *frame.Session) error {
	if err := checkSettings(s, f.Accounts.ServiceFields()); err != nil {
		return err
	}
	switch {
	case strings.HasPrefix(f.stripeSecret, "whsec_"):
		f.StripeSecret = func(context.Context) (string, error) { return f.stripeSecret, nil }
	case f.stripeSecret != "":
		return fmt.Errorf("%s: must start with whsec_", s.Origin("stripe-webhook-secret"))
	}
	if !f.Accounts.BillingIsWhole(f.stripeSecret) {
		return errors.New("give --stripe-payment-link, --stripe-payment-link-id and --stripe-webhook-secret together, or none of them")
	}
	return nil
}

func serve(s *frame.Session, cmd *cobra.Command, f serveFlags) error {
	if err := s.NeedStore(cmd); err != nil {
		return err
	}
	if err := f.check(s); err != nil {
		return err
	}
	ctx, stop := frame.UntilSignal(cmd.Context())
	defer stop()
	listener, err := server.Listen(f.address)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Origin("addr"), err)
	}
	defer func() { _ = listener.Close() }() // The server has closed it, unless it never ran.

	address := listener.Addr().(*net.TCPAddr) //nolint:errcheck // A TCP listener has a TCP address.
	if !cmd.Flags().Changed("public") {
		f.Accounts.Public = onlyLocal(address.IP, f.Hosts)
	}
	url := "http://" + address.String()
	if f.Accounts.PageURL == "" && !address.IP.IsUnspecified() && len(f.Hosts) == 0 {
		f.Accounts.PageURL = url + "/"
	}
	f.Log, f.Version = s.Log(), frame.Release()
	service, err := s.OperateWith(cmd, f.Config)
	if err != nil {
		return err
	}
	// A missing table should stop the start, and not fail each call.
	if err := s.ReachStore(ctx); err != nil {
		return err
	}

	running := server.Server{Handler: service.Handler(), Log: f.Log}
	if !s.ClockFixed() {
		sweep := server.LoggedSweep(service.Sweeps, f.Log)
		running.Sweep = func(ctx context.Context) {
			if err := service.Lookout.Check(ctx, s.Now()); err != nil {
				f.Log.Error("the store cannot be used", "cause", api.CauseOf(fault.From(err)))
			}
			sweep(ctx)
		}
	}
	f.Log.Info("listening", "url", url, "public", f.Accounts.Public, "sweeps", running.Sweep != nil, "version", f.Version)
	err = s.Print(map[string]any{"url": url, "public": f.Accounts.Public}, func() { announce(s, url, f.Accounts.Public) })
	if err != nil {
		return err
	}
	return running.Run(ctx, listener)
}

// onlyLocal reports whether only this machine can call. A proxy or tunnel to loopback lets strangers in.
func onlyLocal(address net.IP, hosts []string) bool { return address.IsLoopback() && len(hosts) == 0 }

func announce(s *frame.Session, url string, public bool) {
	s.Out.Line("Listening on %s", url)
	if public {
		s.Out.Say("The page is at /, MCP at /mcp. Calls need no key.")
	} else {
		s.Out.Say("The page is at /, MCP at /mcp. Every call needs a key: handoffwatch keys create")
	}
}
