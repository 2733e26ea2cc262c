package tracker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestASeriesReadsEachVersionAsReadDoes(t *testing.T) {
	rows := []string{
		`{"id":"1","status":"doing","assignee":"ada","updatedAt":"$old"}`, `{"id":"1","status":"done","updatedAt":"$new"}`,
		`{"id":"2","issue_type":"bug","heartbeat_at":"$new","dependencies":[{"depends_on_id":"1","type":"blocks"}]}`,
		`{"id":"3","idle_minutes":5,"blocked_by":"1 2"}`, `{"id":"4","updatedAt":"03/02/2027 07:30"}`,
		`{"id":"5","updatedAt":"25/02/2027 07:30"}`,
		`{"id":"6","updatedAt":"2027-03-02"}`, `{"id":"7","status":"odd"}`, `{"id":"8","stall_minutes":"1,440"}`,
		`{"id":"9","failures":"2,0"}`,
		`{"id":"u","identifier":"E-1","state":{"type":"started"}}`,
		`{"id":"v","identifier":"E-2","state":{"type":"started"},"blockedBy":["u"]}`,
		`{"id":"10","dependencies":[1],"subtasks":[{"id":1}]}`, `{"key":"K","state":"done"}`, `{"id":"11","title":"zo` + "\xeb" + `"}`,
		`{"id":"12"`, `{"tasks":[{"id":"13"}]}`, `{"id":"14","updatedAt":"2027-03-02T09:30:00Z"}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		series := NewSeries(Options{})
		for hour, picked := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(rows), 0, 6), 8, 8).Draw(t, "versions") {
			data := []byte(dated(strings.Join(picked, "\n")))
			if rapid.Bool().Draw(t, "array") {
				data = []byte(dated("[" + strings.Join(picked, ",") + "]"))
			}
			at := now.Add(time.Duration(hour) * time.Hour)
			want, wantErr := Read(data, Options{Now: at})
			want.Date(at)
			got, err := series.Read(data, at)
			clear(data)
			if diff := cmp.Diff(want.Tasks, got.Tasks, cmpopts.EquateEmpty()); diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("version %d: got %v, want %v (-want +got):\n%s", hour, err, wantErr, diff)
			}
		}
	})
}

func TestASeriesParsesOnlyTheRowsThatChanged(t *testing.T) {
	data := []byte(dated(numbered(1000, `{"id":"b-%d","issue_type":"bug","status":"closed","updated_at":"$old"}`, "\n")))
	series := NewSeries(Options{})
	if allocations := testing.AllocsPerRun(2, func() { _, _ = series.Read(data, now) }); allocations > 50 {
		t.Errorf("1,000 known rows take %v allocations", allocations)
	}
}
