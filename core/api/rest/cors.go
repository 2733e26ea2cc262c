package rest

import "net/http"

// allowEveryOrigin lets a client that runs in a browser read a reply. No route takes a cookie,
// so a page learns only what the key or token that it sent itself can show.
func allowEveryOrigin(w http.ResponseWriter) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
}

// preflight answers a browser that asks whether it may send a request.
func preflight(method string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Methods", method)
		// The wildcard does not cover Authorization.
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, MCP-Protocol-Version, *")
		w.Header().Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
	}
}
