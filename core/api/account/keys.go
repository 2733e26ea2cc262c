package account

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/service/accounts"
)

// keyRoutes are those by which a user lists, makes and revokes their own keys.
func keyRoutes(people *accounts.Service, clock func() time.Time) []rest.Route {
	table := api.NewTable(api.Config{Accounts: people, Clock: clock}, people.KeyTools()...)
	idInPath := func(r *http.Request) ([]byte, error) {
		return json.Marshal(map[string]string{"id": r.PathValue("id")}, jsontext.AllowInvalidUTF8(true))
	}
	return []rest.Route{
		{Method: http.MethodGet, Path: rest.OwnKeysPath, Handler: calling(table, accounts.ListKeysTool, rest.ReadBody)},
		{Method: http.MethodPost, Path: rest.OwnKeysPath, Handler: calling(table, accounts.CreateKeyTool, rest.ReadBody)},
		{Method: http.MethodDelete, Path: rest.OwnKeysPath + "/{id}", Handler: calling(table, accounts.RevokeKeyTool, idInPath)},
	}
}

// calling serves one tool, with the arguments that it reads from the request.
func calling(table *api.Table, name string, arguments func(*http.Request) ([]byte, error)) http.HandlerFunc {
	call := func(r *http.Request) (any, error) {
		caller, err := rest.Identify(r, table, "")
		if err != nil {
			return nil, err
		}
		body, err := arguments(r)
		if err != nil {
			return nil, err
		}
		return table.Call(r.Context(), caller, name, body)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := call(r)
		if err != nil {
			rest.WriteError(w, r, err)
			return
		}
		rest.WriteJSON(w, r, http.StatusOK, result)
	}
}
