package stored_test

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/stored"
)

var write = flag.String("write", "", "write a store with this release into stores/`NAME`")

// TestWrite tells the story. With -write it keeps the store, and else wants each of its kinds to be kept already.
func TestWrite(t *testing.T) {
	original := rand.Reader
	rand.Reader = &plainSecrets{rest: original}
	defer func() { rand.Reader = original }()

	dir := t.TempDir()
	items, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	told := tell(newWorld(t, items, nil))
	loop := tellLoop(told, items)
	splitInTwo(t, items, "list")
	must(t, items.Close())
	rows := compactAndRead(t, filepath.Join(dir, databaseFile))
	if *write == "" {
		for _, row := range rows {
			wantKept(t, row.Kind(), "the story")
		}
		return
	}

	rand.Reader = original
	database, err := os.ReadFile(filepath.Join(dir, databaseFile))
	must(t, err)
	kept := answers{Secrets: told.secrets, Pending: told.pending, Probes: decoded[[]probe](t, append(loop.probes(), told.probes()...))}
	// What differs between two runs, such as a new receipt's id, is left out.
	first, second := newWorld(t, openCopy(t, database), kept.Secrets), newWorld(t, openCopy(t, database), kept.Secrets)
	for i, p := range kept.Probes {
		// These two show what was stored, word for word.
		verbatim := p.Do == "actions" || p.Do == "find_contract"
		kept.Probes[i].Answer = lasting(first.do(p), second.do(p), verbatim)
	}
	var dump bytes.Buffer
	for _, row := range rows {
		dump.Write(append(encoded(t, row), '\n'))
	}
	folder := filepath.Join("stores", *write)
	must(t, os.MkdirAll(folder, 0o755))
	for name, data := range map[string][]byte{databaseFile: database, stored.ItemsFile: dump.Bytes(), answersFile: probeALine(t, kept)} {
		must(t, os.WriteFile(filepath.Join(folder, name), data, 0o644))
	}
}

// plainSecrets makes each key and signing secret, the only random values of 32 bytes, zeros and then its number.
type plainSecrets struct {
	rest io.Reader
	made byte
}

func (p *plainSecrets) Read(into []byte) (int, error) {
	if len(into) != 32 {
		return p.rest.Read(into)
	}
	clear(into)
	p.made++
	into[31] = p.made
	return len(into), nil
}

// splitInTwo stores a record as one of over 380 KiB would be, without its weight. A reader takes parts of any size.
func splitInTwo(t *testing.T, items store.Items, kind string) {
	found, err := items.Query(t.Context(), at(written), store.Query{Partition: store.AccountPartition("team"), Prefix: kind + "#", Limit: 1})
	must(t, err)
	head, part := found[0], found[0]
	half := len(head.Value) / 2
	head.Value, part.Value, part.Sort = slices.Clone(head.Value[:half]), head.Value[half:], store.PartKind+"#"+head.Sort+"#1"
	head.Value[1] = 1
	must(t, items.Commit(t.Context(), at(written), []store.Write{{Item: head, If: store.Always}, {Item: part, If: store.IfAbsent}}))
}

// compactAndRead lists every row of a SQLite file, which the stores' interface cannot.
func compactAndRead(t *testing.T, file string) (rows []stored.Row) {
	database, err := sql.Open("sqlite", file)
	must(t, err)
	defer database.Close()
	_, err = database.ExecContext(t.Context(), `VACUUM`)
	must(t, err)
	found, err := database.QueryContext(t.Context(),
		`SELECT partition, sort, version, count, coalesce(expires, 0), coalesce(due, 0), iif(version = '', NULL, value)
		FROM items ORDER BY 1, 2`)
	must(t, err)
	defer found.Close()
	for found.Next() {
		var row stored.Row
		must(t, found.Scan(&row.Partition, &row.Sort, &row.Version, &row.Count, &row.Expires, &row.Due, &row.Value))
		rows = append(rows, row)
	}
	must(t, found.Err())
	return rows
}

// prose names the members that a later release may reword, or price otherwise.
var prose = strings.Fields("message text summary note notes warnings problems markdown last_error budget")

// lasting returns what two answers share, less their prose.
func lasting(a, b any, verbatim bool) any {
	switch a := a.(type) {
	case object:
		other, _ := b.(object)
		shared := object{}
		for name, member := range a {
			isStored := verbatim && (name == "message" || name == "notes")
			if value := lasting(member, other[name], verbatim); value != nil && (isStored || !slices.Contains(prose, name)) {
				shared[name] = value
			}
		}
		return shared
	case []any:
		other, _ := b.([]any)
		if len(other) != len(a) {
			return nil
		}
		shared := make([]any, len(a))
		for i := range a {
			shared[i] = lasting(a[i], other[i], verbatim)
		}
		return shared
	}
	if a != b {
		return nil
	}
	return a
}

func probeALine(t *testing.T, kept answers) []byte {
	return append(bytes.ReplaceAll(encoded(t, kept), []byte(`{"minute":`), []byte("\n"+`{"minute":`)), '\n')
}
