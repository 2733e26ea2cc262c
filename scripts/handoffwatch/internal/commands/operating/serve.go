package operating

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/api"
	"handoffwatch/core/app"
	"handoffwatch/core/app/server"
	"handoffwatch/core/app/settings"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/sweep/allowance"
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
	flags.BoolVar(&f.Accounts.Public, "public", false, "Take calls with no key, and issue free keys (default: only on a loopback address)")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "`NAME` by which a proxy or tunnel reaches a server on loopback")
	flags.IntVar(&f.Accounts.FreeLimit, "free-limit", accounts.DefaultFreeLimit, "Allow `N` calls a UTC day on the free plan")
	flags.IntVar(&f.Accounts.ProLimit, "pro-limit", accounts.DefaultProLimit, "Allow `N` calls a UTC day on Pro")
	flags.Int64Var(&f.Accounts.FreeStoredBytes, "free-stored-bytes", accounts.DefaultFreeStoredBytes, "Let a free account keep `N` bytes")
	flags.Int64Var(&f.Accounts.ProStoredBytes, "pro-stored-bytes", accounts.DefaultProStoredBytes, "Let a Pro account keep `N` bytes")
	flags.IntVar(&f.Accounts.SweepAllowance, "sweep-allowance", allowance.DefaultDaily, "Allow an account's sweeps `N` units a day")
	flags.StringVar(&f.Accounts.PageURL, "page-url", "", "`URL` of the page, where keyless callers are sent for a key")
	flags.StringVar(&f.Accounts.PaymentLink, "stripe-payment-link", "", "`URL` of the Stripe payment link for Pro")
	flags.StringVar(&f.Billing.PaymentLinkID, "stripe-payment-link-id", "", "`ID` of that link (plink_...)")
	flags.StringVar(&f.stripeSecret, "stripe-webhook-secret", "", "`SECRET` of Stripe's webhook (whsec_...); prefer the variable")
	return cmd
}

// check finishes the settings, and names the flag or variable of a bad one.
func (f *serveFlags) check(s *frame.Session) error {
	checkGiven := func(value string, check func(string) error) error {
		if value == "" {
			return nil
		}
		return check(value)
	}
	for _, setting := range []struct {
		flag string
		err  error
	}{
		{"free-limit", settings.CheckLimit(f.Accounts.FreeLimit)},
		{"pro-limit", settings.CheckLimit(f.Accounts.ProLimit)},
		{"free-stored-bytes", settings.CheckStoredBytes(f.Accounts.FreeStoredBytes)},
		{"pro-stored-bytes", settings.CheckStoredBytes(f.Accounts.ProStoredBytes)},
		{"sweep-allowance", settings.CheckLimit(f.Accounts.SweepAllowance)},
		{"page-url", checkGiven(f.Accounts.PageURL, settings.CheckURL)},
		{"stripe-payment-link", checkGiven(f.Accounts.PaymentLink, settings.CheckPaymentLink)},
		{"stripe-payment-link-id", checkGiven(f.Billing.PaymentLinkID, settings.CheckPaymentLinkID)},
	} {
		if setting.err != nil {
			return fmt.Errorf("%s: %w", s.Origin(setting.flag), setting.err)
		}
	}
	switch {
	case strings.HasPrefix(f.stripeSecret, "whsec_"):
		f.Billing.Secret = func(context.Context) (string, error) { return f.stripeSecret, nil }
	case f.stripeSecret != "":
		return fmt.Errorf("%s: must start with whsec_", s.Origin("stripe-webhook-secret"))
	}
	// With only some of them, customers would pay and get nothing.
	unlinked := f.Accounts.PaymentLink == ""
	if unlinked != (f.Billing.PaymentLinkID == "") || unlinked != (f.stripeSecret == "") {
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
