// Package openapi makes the OpenAPI 3.1 document from the tools' declarations.
package openapi

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"sync"

	"handoffwatch/core/api/rest"
	"handoffwatch/core/api/schema"
	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
)

type object = map[string]any

const overview = "A watchdog for teams of AI agents. Each tool takes and returns the same JSON here as over MCP, at /mcp and /gates/mcp. " +
	"A private deployment needs a key for every tool. A body is at most 4 MiB, and nests at most 64 levels."

// Route is GET /openapi.json for these tools. The document is made at the first request.
func Route(tools []tool.Tool, version string) rest.Route {
	document := sync.OnceValue(func() object { return Document(tools, version) })
	serve := func(w http.ResponseWriter, r *http.Request) { rest.WriteJSON(w, r, http.StatusOK, document()) }
	return rest.Route{Method: http.MethodGet, Path: "/openapi.json", Handler: http.HandlerFunc(serve)}
}

// Document describes the routes of these tools, and those for keys and health.
func Document(tools []tool.Tool, version string) map[string]any {
	paths := object{
		"/healthz": object{"get": open("health", "Check that the service is up",
			"A deployment reads no store for it. The local command also checks its store.", rest.Health{}, fault.Unavailable)},
		"/v1/keys": object{"post": open("create_key", "Get a free key",
			"On a public deployment only, a few times a day for each address. The key is shown once.",
			accounts.NewKey{}, fault.QuotaExceeded, fault.Unavailable)},
	}
	maps.Copy(paths, keyPaths())
	schemas := object{"Error": schema.OfResult(struct {
		Error fault.Error `json:"error"`
	}{})}
	for _, declared := range tools {
		schemas[declared.Name+"_arguments"] = schema.OfParams(declared.Params())
		schemas[declared.Name+"_result"] = schema.OfResult(declared.Result)
		methods := object{"post": post(&declared)}
		if declared.ReadOnly {
			methods["get"] = get(&declared)
		}
		paths[rest.ToolPath(declared.Name)] = methods
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": "Handoff Watch", "version": cmp.Or(version, "dev"), "description": overview},
		"servers": []object{{"url": "/"}},
		"paths":   paths,
		"components": object{
			"schemas":   schemas,
			"responses": refusalResponses(),
			"securitySchemes": object{
				"bearer": object{"type": "http", "scheme": "bearer",
					"description": "A key, or an OAuth access token for the whole service."},
				"apiKey": object{"type": "apiKey", "in": "header", "name": "X-API-Key"},
			},
		},
	}
}

// open describes a route that takes no key and no arguments.
func open(id, summary, description string, result any, codes ...fault.Code) object {
	return object{
		"operationId": id, "summary": summary, "description": description, "tags": []string{"service"},
		"security": []object{}, "responses": responses(schema.OfResult(result), codes...),
	}
}

// keyPaths describes the routes by which a user holds their own keys.
func keyPaths() object {
	held := func(id, summary string, result any) object {
		described := open(id, summary, "With a supervisor key, and never an OAuth token.", result,
			fault.Invalid, fault.Unauthorized, fault.TooLarge, fault.QuotaExceeded, fault.Unavailable)
		described["security"] = []object{{"bearer": []string{}}, {"apiKey": []string{}}}
		return described
	}
	create := held("make_key", "Make another key of your account", accounts.NewKey{})
	create["requestBody"] = object{"content": asJSON(schema.OfParams(args.Params[accounts.KeyArgs]()))}
	revoke := held("revoke_key", "Revoke a key or a grant", accounts.Revoked{})
	revoke["parameters"] = []object{{"name": "id", "in": "path", "required": true, "schema": object{"type": "string"}}}
	return object{
		rest.OwnKeysPath:           object{"get": held("list_keys", "List your keys and their grants", accounts.KeyList{}), "post": create},
		rest.OwnKeysPath + "/{id}": object{"delete": revoke},
	}
}

func operation(declared *tool.Tool, id string) object {
	security := []object{{"bearer": []string{}}, {"apiKey": []string{}}}
	if !declared.NeedsKey {
		security = append(security, object{})
	}
	codes := []fault.Code{fault.Invalid, fault.Unauthorized, fault.TooLarge, fault.Unavailable}
	// A tool that needs a key may need Pro for only some of its calls, as schedule does.
	if declared.NeedsKey {
		codes = append(codes, fault.ProRequired)
	}
	if !declared.Unmetered {
		codes = append(codes, fault.QuotaExceeded)
	}
	if !declared.ReadOnly {
		codes = append(codes, fault.Conflict)
	}
	return object{
		"operationId": id, "summary": declared.Title, "description": declared.Description, "tags": []tool.Set{declared.Set},
		"security": security, "responses": responses(reference("schemas", declared.Name+"_result"), codes...),
	}
}

func post(declared *tool.Tool) object {
	described := operation(declared, declared.Name)
	body := object{
		"required": slices.ContainsFunc(declared.Params(), func(p args.Param) bool { return p.Required }),
		"content":  asJSON(reference("schemas", declared.Name+"_arguments")),
	}
	if rest.TakesBareList(declared) {
		body["description"] = "The body may also be the task list alone: an array, a tracker's whole reply, JSON Lines or CSV. " +
			"The other arguments then go in the query."
		optional := slices.DeleteFunc(slices.Clone(declared.Params()), func(p args.Param) bool { return p.Required })
		described["parameters"] = inQuery(optional)
	}
	described["requestBody"] = body
	return described
}

func get(declared *tool.Tool) object {
	described := operation(declared, declared.Name+"_by_query")
	described["parameters"] = inQuery(declared.Params())
	return described
}

// inQuery describes arguments as a query's. A list or an object travels there as its JSON.
func inQuery(params []args.Param) []object {
	parameters := make([]object, len(params))
	for i, param := range params {
		parameters[i] = object{"name": param.Name, "in": "query", "required": param.Required, "description": param.Description}
		if param.Kind == args.List || param.Kind == args.Map || param.Kind == args.Any {
			parameters[i]["content"] = asJSON(schema.OfParam(param))
		} else {
			parameters[i]["schema"] = schema.OfParam(param)
		}
	}
	return parameters
}

func asJSON(described any) object { return object{"application/json": object{"schema": described}} }

func reference(kind, name string) object { return object{"$ref": "#/components/" + kind + "/" + name} }
