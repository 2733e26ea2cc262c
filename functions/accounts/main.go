// Command accounts is the Lambda of free keys, OAuth, Stripe, the page, health and the OpenAPI document.
package main

import (
	"net/http"

	"handoffwatch/core/api/account"
	"handoffwatch/core/api/openapi"
	"handoffwatch/core/api/page"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/outbound"
	"handoffwatch/core/service/billing"
	"handoffwatch/core/service/gates"
	"handoffwatch/core/service/oauth"
	"handoffwatch/functions/internal/host"
	"handoffwatch/functions/internal/web"
)

func main() {
	web.Start(func(s web.Site) (host.Handler, error) {
		var stripe billing.Secret
		if id := s.Settings.StripeSecretID; id != "" {
			stripe = newSecretCache(s.AWS, id, s.Clock).Get
		}
		payments := billing.New(s.Records, s.Accounts, stripe)
		// The tools are only described here, so they need no way out.
		all := s.Services(nil, nil)
		tools := append(all.Tools(), gates.New(all.Records, all.Accounts, all.Boards).Tools()...)
		home := page.Handler(s.Settings.Public)
		signIn := oauth.New(s.Records, s.Accounts, outbound.NewClient(false))
		return s.Serve(append(account.Routes(s.Accounts, signIn, payments, s.Clock),
			rest.HealthRoute(), openapi.Route(tools, web.Version),
			rest.Route{Method: http.MethodGet, Path: "/{$}", Handler: home},
			rest.Route{Method: http.MethodGet, Path: "/assets/", Handler: home},
		)...), s.Settings.CheckBilling()
	})
}
