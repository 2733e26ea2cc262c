package args_test

import (
	"testing"
	"time"

	"handoffwatch/core/args"
)

func TestWindows1252IsReadBesideUTF8(t *testing.T) {
	a, err := args.Parse([]byte("{\"backup\": \"zo\xeb\", \"hooks\": {\"zo\xeb\": \"é\"}}"))
	if err != nil {
		t.Fatal(err)
	}
	got, _ := args.Decode[struct {
		Backup string            `json:"backup"`
		Hooks  map[string]string `json:"hooks"`
	}](a, args.Options{})
	if got.Backup != "zoë" || got.Hooks["zoë"] != "é" {
		t.Errorf("got %q", *got)
	}
}

func TestATimeNeedsOnlyItsZone(t *testing.T) {
	for text, good := range map[string]bool{
		"2027-03-02t09:00:00z": true, "2027-03-02 10:00:00.000+0100": true, "2027-03-02 09:00Z": true, "2027-03-02T10:00+0100": true,
		"Tue, 02 Mar 2027 09:00:00 GMT": true, "Tue, 2 Mar 2027 04:00:00 -0500": true,
		"2027-03-02 09:00:00": false, "2027-03-02": false, "Tue, 02 Mar 2027 09:00:00 IST": false,
	} {
		if got, ok := args.ParseTime(text); ok != good || ok && !got.Equal(time.Date(2027, 3, 2, 9, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: %v, %v", text, got, ok)
		}
	}
}
