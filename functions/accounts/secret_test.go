package main

import (
	"testing"
	"time"

	"handoffwatch/scripts/test/env"
	"handoffwatch/scripts/test/env/awsserver"
)

func TestTheSecretIsReadWhenNeededAndAgainWithinFiveMinutes(t *testing.T) {
	server, clock := awsserver.Start(t, ""), new(env.Clock)
	cache := newSecretCache(server.Config("accounts"), "stripe", clock.Now)
	expect := func(when, want string) {
		t.Helper()
		if got, err := cache.Get(t.Context()); got != want || (err != nil) != (want == "") {
			t.Fatalf("%s: got %q, %v; want %q", when, got, err, want)
		}
	}
	if len(server.Needs("accounts")) > 0 {
		t.Fatal("it was read before it was needed")
	}
	expect("before it exists", "")
	server.SetSecret("stripe", "whsec_first\n")
	expect("as soon as it exists", "whsec_first")

	server.SetSecret("stripe", "whsec_second")
	clock.Advance(time.Minute)
	expect("from the copy", "whsec_first")
	clock.Advance(4*time.Minute - time.Second)
	expect("within five minutes", "whsec_second")

	server.SetSecret("stripe", "")
	clock.Advance(5 * time.Minute)
	expect("once it is withdrawn", "")
}
