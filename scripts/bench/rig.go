package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"handoffwatch/core/store"
	"handoffwatch/core/store/sqlite"
	"handoffwatch/scripts/test/env"
)

// rig gives the benchmarks their parts: folders, programs, stores and servers. It ends them when each benchmark does.
type rig struct {
	// dir is in the checkout, because the system's temporary folder may be in memory.
	dir string
	// dynamoDB is started for the first table, and serves all the others.
	dynamoDB *env.DynamoDBLocal
	running  []func()
}

func newRig() (*rig, error) {
	if _, err := os.Stat(filepath.Join("scripts", "bench")); err != nil {
		return nil, errors.New("run it from the root of the checkout, as `make bench` does")
	}
	cache, err := filepath.Abs(".cache")
	if err := errors.Join(err, os.MkdirAll(cache, 0o700)); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(cache, "bench-")
	return &rig{dir: dir}, err
}

// atEnd has a part stopped when the benchmark ends.
func (r *rig) atEnd(stop func()) { r.running = append(r.running, stop) }

func (r *rig) stopParts() {
	for _, stop := range slices.Backward(r.running) {
		stop()
	}
	r.running = nil
}

func (r *rig) close() (err error) {
	if r.dynamoDB != nil {
		err = r.dynamoDB.Stop()
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

func (r *rig) newDir() (string, error) { return os.MkdirTemp(r.dir, "") }

// build compiles a program, stripped and tagged as a release is, and returns its path.
func (r *rig) build(ctx context.Context, program string) (string, error) {
	path := filepath.Join(r.dir, filepath.Base(program))
	return path, env.Run(ctx, "", "env", "CGO_ENABLED=0",
		"go", "build", "-buildvcs=false", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", path, program)
}

func (r *rig) newSQLite(ctx context.Context) (store.Items, error) {
	dir, err := r.newDir()
	if err != nil {
		return nil, err
	}
	items, err := sqlite.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	r.atEnd(func() { _ = items.Close() }) // Nothing in it is kept.
	return items, nil
}

// table is a table of DynamoDB Local, with two ways in: straight to url, and through the meter.
type table struct {
	name, url string
	direct    store.Items
	meter     *env.Meter
}

func (r *rig) newTable(ctx context.Context) (t table, err error) {
	if r.dynamoDB == nil {
		if r.dynamoDB, err = env.StartDynamoDB(ctx, env.DynamoDBOptions{}); err != nil {
			return t, err
		}
	}
	t = table{name: rand.Text(), url: r.dynamoDB.URL, meter: env.StartMeter(r.dynamoDB.URL)}
	r.atEnd(t.meter.Close)
	items := env.DynamoDBStore(t.url, t.name)
	t.direct = items
	return t, items.CreateTable(ctx)
}
