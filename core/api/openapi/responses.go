package openapi

import (
	"strconv"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/fault"
)

// refusals say when each code is returned.
var refusals = map[fault.Code]string{
	fault.Invalid:       "An argument is bad, and fields names each one. Nothing was stored or metered.",
	fault.Unauthorized:  "The key is wrong or revoked, or a key is needed.",
	fault.ProRequired:   "The call needs the Pro plan.",
	fault.Forbidden:     "The key's role or the deployment's settings do not allow this, or the Origin is another site's.",
	fault.NotFound:      "What the call names is not there.",
	fault.Conflict:      "The call contradicts what is stored.",
	fault.TooLarge:      "The input is past a limit, which the message names. Nothing was stored.",
	fault.QuotaExceeded: "The daily calls or the daily budget are used up.",
	fault.Internal:      "A failure on our side. The operator's log has the cause.",
	fault.Unavailable:   "The store did not answer. Call again.",
}

func refusalResponses() object {
	described := object{}
	for code, when := range refusals {
		response := object{"description": when, "content": asJSON(reference("schemas", "Error"))}
		if code == fault.QuotaExceeded {
			wait := object{"description": "Seconds until the limit has room again.", "schema": object{"type": "integer"}}
			response["headers"] = object{"Retry-After": wait}
		}
		described[string(code)] = response
	}
	return described
}

// responses describes a result, these refusals, and those that any route can give.
func responses(result any, codes ...fault.Code) object {
	described := object{"200": object{"description": "The result.", "content": asJSON(result)}}
	for _, code := range append(codes, fault.Forbidden, fault.NotFound, fault.Internal) {
		described[strconv.Itoa(rest.Status(code))] = reference("responses", string(code))
	}
	return described
}
