// Package account serves the routes by which people get an account, sign in to it with OAuth and pay for it.
// Only the programs that mount them link Stripe's library.
package account

import (
	"net/http"
	"slices"
	"time"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/billing"
	"handoffwatch/core/service/oauth"
)

// Routes are all of them.
func Routes(people *accounts.Service, grants *oauth.Service, payments *billing.Service, clock func() time.Time) []rest.Route {
	return slices.Concat(oauthRoutes(grants, people, clock), keyRoutes(people, clock), []rest.Route{
		{Method: http.MethodPost, Path: KeysPath, Handler: SignUp(people, clock)},
		{Method: http.MethodPost, Path: StripePath, Handler: Stripe(payments, clock)},
	})
}
