package tracker

import (
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

var spellingsOfOneTime = []string{
	"2027-03-02T07:30:00Z", "2027-03-02t07:30:00z", "2027-03-02 07:30", "2027-03-02T07:30Z", "2027-03-02T09:30:00.000+0200",
	"2027-03-02 13:00:00 +05:30", "2027-03-02 02:30:00-05", "2027-03-02 07:30:00,000", "2027-03-02 08:30:00 +0100 CET",
	"2027-03-02T08:30:00+01:00[Europe/Paris]", "2027-03-02 07:30 (UTC)", "2027-03-02 09:30 UTC+2", "2027-03-02 09:30 GMT +02:00",
	"2027/3/2 7:30",
	"Tue, 02 Mar 2027 07:30:00 GMT", "Mon, 01 Mar 2027 23:30:00 PST", "Tue Mar  2 07:30:00 UTC 2027", "Tue Mar 2 07:30:00 +0000 2027",
	"Tue Mar 02 2027 08:30:00 GMT+0100 (Central European Time)", "2 March 2027 07:30", "Mar 2, 2027 7:30 AM", "Mar 2, 2027, 7:30\u202fa.m.",
	"Tuesday, March 2nd, 2027 at 12:30 AM -0700", "March 2, 2027 12:30 PM +0500", "7:30, 2 Mar. 2027", "02/Mar/27 7:30 AM",
	"02-Mar-2027 07:30", "7:30,2 Mar 2027", "2027-03-02 07:29:60", "2027-03-01 24:00 -07:30", "2027-Mar-02 13:00 +5:30",
	"02.03.2027 07:30", "2.3.27 7:30", "20270302T073000Z", "20270302073000", "1803972600", "1803972600000", "1803972600.000", "1.8039726e9",
}

func TestSpellingsOfOneTime(t *testing.T) {
	for _, text := range spellingsOfOneTime {
		board := read(t, `[{"id":1,"updatedAt":`+strconv.Quote(text)+`}]`, Options{Zone: time.UTC})
		same(t, text, describe(board), []string{"1 open idle=90"})
	}
}

func TestWhatIsNoTimeIsNotGuessed(t *testing.T) {
	for _, text := range []string{
		"07:30", "2027", "March 2027", "Mar 2 07:30", "2027-02-30", "2027-13-01", "2027-03-02 25:00", "2027-03-02 07:60",
		"2027-03-02 13:00 PM", "2027-03-02 24:01", "2027-03-02 07:30 +24", "2 Mar +1",
		"2027-03-02 07:3", "2027-03-02T07", "2027-03-02 07:30 IST", "2027-03-02 07:30 +25:00", "2027-03-02 07:30 +01:",
		"2027-03-02 07:30 tomorrow",
		"27-03-02", "12.25.2026", "13/13/2026", "03/04/2026", "10000-01-01T00:00:00Z", "-2027-03-02", "46448", "-1803972600",
		"1803972600000000", "2 hours ago",
	} {
		if got, err := new(timeReader).read(text); err == nil {
			t.Errorf("%q is read as %v", text, got.at)
		}
	}
}

func TestATimeWithNoZone(t *testing.T) {
	const list = `[{"id":1,"updatedAt":"$old"},{"id":2,"updatedAt":"2027-03-02 08:30"},{"id":3,"updatedAt":"2027-03-02 08:00"}]`
	board := read(t, list, Options{})
	wantTasks(t, board, "plain", "1 open idle=90", "2 open idle=30", "3 open idle=60")
	wantWarnings(t, board, "tasks[1].updatedAt")

	shanghai, err := time.LoadLocation("Asia/Shanghai")
	if err != nil {
		t.Fatal(err)
	}
	board = read(t, list, Options{Zone: shanghai})
	wantTasks(t, board, "plain", "1 open idle=90", "2 open idle=510", "3 open idle=540")
	wantWarnings(t, board)
	wantTasks(t, read(t, `[{"id":1,"updatedAt":"2027-03-02 15:30 CST"}]`, Options{Zone: shanghai}), "plain", "1 open idle=90")
}

func TestADateAlone(t *testing.T) {
	board := read(t, "id,updated_at,defer_until\n1,2027-03-01,2027-03-05\n2,2 March 2027,\n3,2027-03-03,\n4,46448.3125,46451\n",
		Options{Zone: time.UTC})
	var got []string
	for _, each := range board.Tasks {
		got = append(got, each.UpdatedAt.Format(time.DateTime))
	}
	same(t, "activity", got, []string{"2027-03-01 23:59:59", "2027-03-02 09:00:00", "2027-03-03 00:00:00", "2027-03-02 07:30:00"})
	start := time.Date(2027, time.March, 5, 0, 0, 0, 0, time.UTC)
	same(t, "defer_until", [2]time.Time{board.Tasks[0].DeferUntil, board.Tasks[3].DeferUntil}, [2]time.Time{start, start})
}

func TestAnotherRowSettlesTheOrderOfDayAndMonth(t *testing.T) {
	for others, want := range map[string]string{
		"25/02/2027": "2027-04-03", "2/25/27": "2027-03-04", "02/02/2027": "", "25/02/2027 02/25/2027": "", "31/02/2027": "",
		"2027-02-25": "",
	} {
		input := "id,defer_until\n0,03/04/2027\n"
		for i, date := range strings.Fields(others) {
			input += strconv.Itoa(i+1) + "," + date + "\n"
		}
		first, got := read(t, input, Options{}).Tasks[0], ""
		if !first.Unreadable {
			got = first.DeferUntil.Format(time.DateOnly)
		}
		same(t, others, got, want)
	}
}

// FuzzTimes checks that any text is refused or is a time that survives being written in other spellings.
func FuzzTimes(f *testing.F) {
	for _, text := range spellingsOfOneTime {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader := timeReader{serials: true, order: convention{assumed: monthFirst}}
		got, err := reader.read(text)
		if err != nil {
			return
		}
		at := got.at.UTC().Truncate(time.Second)
		for _, layout := range []string{time.RFC3339, time.RFC1123, time.UnixDate, time.DateTime, "02.01.2006 15:04:05",
			"01/02/2006 3:04:05 PM"} {
			if again, err := reader.read(at.Format(layout)); err != nil || !again.at.Equal(at) {
				t.Fatalf("%q is %v, but %q is %v, %v", text, at, at.Format(layout), again.at, err)
			}
		}
	})
}

func TestAnHourThatDaylightSavingRepeatsOrSkipsTakesTheLaterReading(t *testing.T) {
	for _, c := range []struct{ zone, written, want string }{
		{"America/New_York", "2026-11-01 01:30", "2026-11-01T06:30:00Z"},
		{"America/New_York", "2026-11-01 01:30 EDT", "2026-11-01T05:30:00Z"},
		{"America/New_York", "2026-11-01 00:59", "2026-11-01T04:59:00Z"},
		{"America/New_York", "2026-03-08 02:30", "2026-03-08T07:30:00Z"},
		{"America/New_York", "2026-03-08 03:00", "2026-03-08T07:00:00Z"},
		{"Europe/Berlin", "2026-10-25 02:30", "2026-10-25T01:30:00Z"},
		{"Europe/Berlin", "2026-03-29 02:30", "2026-03-29T01:30:00Z"},
		{"Europe/Berlin", "2026-10-25", "2026-10-25T22:59:59Z"},
		{"Australia/Lord_Howe", "2026-04-05 01:45", "2026-04-04T15:15:00Z"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		board := read(t, "id,updated\n1,"+c.written+"\n", Options{Zone: zone})
		same(t, c.zone+" "+c.written, board.Tasks[0].UpdatedAt.Format(time.RFC3339), c.want)
	}
}
