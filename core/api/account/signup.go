package account

import (
	"net/http"
	"time"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/service/accounts"
)

// KeysPath is where anyone gets a free key of a public deployment.
const KeysPath = "/v1/keys"

// SignUp replies with an accounts.NewKey. It reads no argument, so that nobody can choose a plan or an account.
func SignUp(service *accounts.Service, clock func() time.Time) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		made, err := service.SignUp(r.Context(), clock(), rest.Address(r), "")
		if err != nil {
			rest.WriteError(w, r, err)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		rest.WriteJSON(w, r, http.StatusOK, made)
	})
}
