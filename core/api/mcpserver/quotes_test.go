package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/apitest"
)

func TestAProtocolErrorQuotesLittleAndKeepsItsID(t *testing.T) {
	s, long := newSite(t), strings.Repeat("x", 50_000)
	unknown := s.post("/mcp", call(7, long, "{}")).Body.Bytes()
	if got := apitest.Read[response](t, unknown); got.ID != 7 || got.Error.Code != -32602 || len(unknown) > 1200 {
		t.Errorf("%d bytes: %.200s", len(unknown), unknown)
	}
	batch := s.post("/mcp", "["+call(1, long, "{}")+","+call(2, "usage", "{}")+"]").Body.Bytes()
	for _, got := range apitest.Read[[]response](t, batch) {
		if (got.ID == 1) != (got.Error.Code != 0) || (got.ID == 2) != (len(got.Result.Content) == 1) || len(batch) > 3000 {
			t.Errorf("%d bytes: %.200s", len(batch), batch)
		}
	}
	for id, status := range map[string]int{long[:900]: 200, long: 400} {
		reply := s.post("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"ping"}`, id))
		if reply.Code != status || reply.Body.Len() > 1200 {
			t.Errorf("an id of %d bytes: %d %.200s", len(id), reply.Code, reply.Body)
		}
	}
}

func TestOnlyAKeyGetsALongReplyToABatch(t *testing.T) {
	s := newSite(t)
	batch := "[" + call(1, "long", `{"count": 1000}`) + "," + call(2, "long", `{"count": 1000}`) + "]"
	for path, code := range map[string]int{"/mcp": -32600, "/mcp/" + s.Key(t, tool.Free, tool.Supervisor): 0} {
		got := apitest.Read[[]response](t, s.post(path, batch).Body.Bytes())
		if len(got) != 2 || got[0].ID+got[1].ID != 3 || got[0].Error.Code != code || got[1].Error.Code != code {
			t.Errorf("%.8s: %.300s", path, fmt.Sprint(got))
		}
	}
}
