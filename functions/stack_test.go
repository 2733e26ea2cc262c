package functions_test

import (
	"maps"
	"slices"
	"testing"

	"handoffwatch/core/app"
	"handoffwatch/core/service/tool"
	"handoffwatch/infra/stack"
	"handoffwatch/infra/stack/stacktest"
	"handoffwatch/scripts/test/env/awsserver"
)

var mcpPaths = map[tool.Set]string{tool.Watch: "/mcp", tool.Gates: "/gates/mcp"}

// declaredTools are those of the local server, which has them all.
func declaredTools() map[string]tool.Tool {
	tools := map[string]tool.Tool{}
	for _, declared := range app.Declarations() {
		tools[declared.Name] = declared
	}
	return tools
}

func (d *deployment) checkRoutes(t *testing.T) {
	want := []string{
		"$default", "GET /", "GET /assets/{file+}", "GET /healthz", "GET /openapi.json", "POST /v1/keys", "POST /v1/billing/stripe",
		"ANY /mcp", "ANY /mcp/{key+}", "ANY /gates/mcp", "ANY /gates/mcp/{key+}", "GET /a/{token}", "POST /a/{token}",
		"GET /oauth/authorize", "POST /oauth/authorize", "POST /oauth/token", "POST /oauth/register", "POST /oauth/revoke",
		"GET /v1/account/keys", "POST /v1/account/keys", "DELETE /v1/account/keys/{id}",
		"GET /.well-known/oauth-authorization-server",
		"GET /.well-known/oauth-protected-resource", "GET /.well-known/oauth-protected-resource/{resource+}",
	}
	document := d.send(t, newRequest("GET", "/openapi.json", "", ""))
	for name, declared := range declaredTools() {
		document.expect(t, 200, `"/v1/`+name+`"`)
		want = append(want, "POST /v1/"+name)
		if declared.ReadOnly {
			want = append(want, "GET /v1/"+name)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(d.template.Routes())); !slices.Equal(got, want) {
		t.Errorf("the template has the routes\n%q, and the tools need\n%q", got, want)
	}
	d.send(t, newRequest("GET", "/nowhere", "", "")).expect(t, 404, `"code":"not_found"`)
	d.send(t, newRequest("GET", "/mcp", "", "")).expect(t, 405)
	d.send(t, newRequest("GET", "/assets/base.css", "", "")).expect(t, 200)
}

// denied returns the recorded needs of a function that these grants do not meet.
func (d *deployment) denied(function string, grants map[stacktest.Grant]bool) []awsserver.Need {
	needs := d.aws.Needs(function)
	for grant, allowed := range grants {
		if allowed {
			delete(needs, awsserver.Need{Action: grant.Action, Resource: d.deployed.Replace(grant.Resource)})
		}
	}
	return slices.Collect(maps.Keys(needs))
}

func (d *deployment) checkRoles(t *testing.T) {
	for name, declared := range declaredTools() {
		for _, path := range []string{"/v1/" + name, mcpPaths[declared.Set]} {
			if !d.called[d.route("POST", path)+" "+name] {
				t.Errorf("%s never succeeded at %s, so its permissions are unchecked", name, path)
			}
		}
	}
	for _, function := range stack.FunctionNames() {
		grants := d.template.Grants(function)
		if denied := d.denied(function, grants); len(denied) > 0 {
			t.Errorf("the role of %s does not allow %v", function, denied)
		}
		// The check can fail: it misses each permission in use when that one is taken away.
		missed := 0
		for grant := range grants {
			fewer := maps.Clone(grants)
			delete(fewer, grant)
			if len(d.denied(function, fewer)) > 0 {
				missed++
			} else {
				t.Logf("%s did not use %s", function, grant.Action)
			}
		}
		if used := len(d.aws.Needs(function)); used == 0 || missed != used {
			t.Errorf("%s used %d permissions, and the check missed %d when they were removed", function, used, missed)
		}
	}
}
