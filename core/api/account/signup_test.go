package account_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/api/account"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env"
)

func ask(t *testing.T, handler http.Handler, from string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, account.KeysPath,
		strings.NewReader(`{"plan":"pro","account":"local"}`))
	request.RemoteAddr = from
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

func TestAnAddressGetsFiveFreeKeysADay(t *testing.T) {
	var clock env.Clock
	service := accounts.New(store.Records{Items: env.SQLite(t)}, accounts.Settings{Public: true})
	handler := account.SignUp(service, clock.Now)
	for range 5 {
		reply := ask(t, handler, "192.0.2.1:1000")
		var made accounts.NewKey
		if err := json.Unmarshal(reply.Body.Bytes(), &made); err != nil || reply.Header().Get("Cache-Control") != "no-store" {
			t.Fatalf("%v: %v %s", err, reply.Header(), reply.Body)
		}
		caller, err := service.Identify(t.Context(), clock.Now(), made.Key, "")
		if err != nil || caller.Plan != tool.Free || caller.Account == accounts.LocalID || caller.SigningSecrets[0] != made.SigningSecret {
			t.Fatalf("the key gives %+v, %v", caller, err)
		}
	}
	reply := ask(t, handler, "192.0.2.1:2000")
	if reply.Code != http.StatusTooManyRequests || reply.Header().Get("Retry-After") != "54000" {
		t.Errorf("the sixth: %d %v", reply.Code, reply.Header())
	}
	if reply := ask(t, handler, "192.0.2.2:1000"); reply.Code != http.StatusOK {
		t.Errorf("another address: %s", reply.Body)
	}
	clock.Advance(15 * time.Hour)
	if reply := ask(t, handler, "192.0.2.1:1000"); reply.Code != http.StatusOK {
		t.Errorf("the next day: %s", reply.Body)
	}
}

func TestAPrivateDeploymentGivesNone(t *testing.T) {
	service := accounts.New(store.Records{Items: env.SQLite(t)}, accounts.Settings{})
	if reply := ask(t, account.SignUp(service, new(env.Clock).Now), "192.0.2.1:1000"); reply.Code != http.StatusForbidden {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
}
