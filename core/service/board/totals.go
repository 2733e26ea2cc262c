package board

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"handoffwatch/core/ladder"
)

const (
	oneDay = 24 * time.Hour
	// lastMinute is the Last of a mark that has not been seen to end.
	lastMinute = 24*60 - 1
	// namedAgents leaves room for the gates' reasons among a day's maxNames.
	namedAgents, maxNames = 200, 255
	// exactCounters is how many counters a day keeps by the minute. Later ones are kept by the hour.
	exactCounters = 500
	// LatestStops is how many of the gates' refusals a day keeps, and a report shows.
	LatestStops = 20
)

// Day is the totals of one board on one UTC date. A report reads these, and not the log.
type Day struct {
	Board string    `json:"board"`
	Start time.Time `json:"start"`
	// Names holds the agents and the gates' reasons to which rows refer.
	Names []string `json:"names,omitempty"`
	Rows  Rows     `json:"rows"`
	Stops []Stop   `json:"stops,omitempty"`
	// Partial says that rows are missing: there were too many, or the record was damaged and begun again.
	Partial bool `json:"partial,omitzero"`
}

// Stop is a piece of work that a gate stopped.
type Stop struct {
	At        time.Time `json:"at"`
	Board     string    `json:"board"`
	TaskID    string    `json:"task_id,omitzero"`
	HandoffID string    `json:"handoff_id,omitzero"`
	Gate      string    `json:"gate"`
	Reasons   []string  `json:"reasons"`
}

// Fact is what a Row records. The numbers are stored, so add new ones at the end of their group.
type Fact uint8

// Marks. Value is a TaskHash, so that a period can count each task once.
// FactHeld, FactStalled and FactFailing last: until a list no longer shows them, or else to the end of the day.
const (
	FactWatched Fact = iota
	FactHeld
	FactStalled
	FactFailing
	FactRecovered
	FactCancelled
	FactLeft
)

// Counters. Value is a count. The Detail of a step is how it was carried.
const (
	FactNudge Fact = iota + firstCounter
	FactReassign
	FactQuestion
	FactUndelivered
	FactGatePassed
	FactGateStopped
	FactGateReason
	FactRevive
	// FactAided and FactRelapse count the ladder.Changes that are Aided, and those that are a Relapse.
	FactAided
	FactRelapse
)

const (
	firstCounter Fact = 32
	// FactRecovery is one recovery. Value is the seconds that it took, and Detail an index into RecoverySteps.
	FactRecovery Fact = 64
)

// How a step was carried.
const (
	CarriedByRoute uint8 = iota
	CarriedByCaller
	CarriedInShadow
)

// RecoverySteps are the steps that can come last before a recovery. Their order is stored.
var RecoverySteps = [...]string{"nothing", "nudge_1", "nudge_2", "reassign", "person", "revive"}

// Row is one line of a Day.
type Row struct {
	Fact   Fact
	Detail uint8
	// Name counts from 1 into the day's Names. Zero means none.
	Name uint8
	// First and Last are minutes of the day. A period is a day or longer, so they tell whether a mark lies in it.
	First, Last uint16
	Value       uint32
}

// Rows are stored packed, since a report decodes a great many.
type Rows []Row

const rowBytes = 11

// MarshalText packs the rows as base64.
func (r Rows) MarshalText() ([]byte, error) {
	packed := make([]byte, 0, len(r)*rowBytes)
	for _, row := range r {
		packed = append(packed, byte(row.Fact), row.Detail, row.Name)
		packed = binary.BigEndian.AppendUint16(packed, row.First)
		packed = binary.BigEndian.AppendUint16(packed, row.Last)
		packed = binary.BigEndian.AppendUint32(packed, row.Value)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText unpacks what MarshalText wrote.
func (r *Rows) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(packed)%rowBytes != 0 {
		return errors.New("the rows are not whole")
	}
	*r = make(Rows, 0, len(packed)/rowBytes)
	for b := range slices.Chunk(packed, rowBytes) {
		*r = append(*r, Row{
			Fact: Fact(b[0]), Detail: b[1], Name: b[2],
			First: binary.BigEndian.Uint16(b[3:]), Last: binary.BigEndian.Uint16(b[5:]), Value: binary.BigEndian.Uint32(b[7:]),
		})
	}
	return nil
}

// NameOf returns the agent or the reason that a row names, or "".
func (d *Day) NameOf(row Row) string {
	if row.Name == 0 || int(row.Name) > len(d.Names) {
		return ""
	}
	return d.Names[row.Name-1]
}

// TaskHash stands for a task among those of its board.
func TaskHash(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) }

// TroubleFact returns the mark of a state, if it is Stalled or Failing.
func TroubleFact(state ladder.State) (Fact, bool) {
	if state == ladder.Failing {
		return FactFailing, true
	}
	return FactStalled, state == ladder.Stalled
}
