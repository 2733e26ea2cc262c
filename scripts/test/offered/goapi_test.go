package offered

import (
	"compress/gzip"
	"errors"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

var offeredPackages = []string{"core/task", "core/ladder", "core/fault", "infra/stack"}

func TestTheOfferedGoPackagesStayCompatible(t *testing.T) {
	// go test keeps a result until a file that the test opened changes, and does not see what `go list` opens.
	for _, dir := range offeredPackages {
		_, err := os.ReadDir(filepath.Join(root, dir))
		must(t, err)
	}
	for _, pkg := range load(t, root) {
		for _, release := range releases(t) {
			for _, change := range apidiff.Changes(readAPI(t, apiFile(release, pkg), pkg.PkgPath), pkg.Types).Changes {
				if !change.Compatible && !withdrawn(t, change.Message) {
					t.Errorf("%s: %s: %s", release, pkg.PkgPath, change.Message)
				}
			}
		}
	}
}

func load(t *testing.T, dir string) []*packages.Package {
	var patterns []string
	for _, path := range offeredPackages {
		patterns = append(patterns, "./"+path)
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, patterns...)
	must(t, err)
	if packages.PrintErrors(loaded) > 0 || len(loaded) != len(offeredPackages) {
		t.Fatalf("loaded %v", loaded)
	}
	return loaded
}

// apiFile holds a package's export data, gzipped.
func apiFile(release string, pkg *packages.Package) string {
	return filepath.Join(release, pkg.Name+".api.gz")
}

func writeAPI(t *testing.T, name string, pkg *packages.Package) {
	file, err := os.Create(name)
	must(t, err)
	packed := gzip.NewWriter(file)
	// With no file set, no path of this machine is recorded.
	must(t, errors.Join(gcexportdata.Write(packed, nil, pkg.Types), packed.Close(), file.Close()))
}

func readAPI(t *testing.T, name, path string) *types.Package {
	file, err := os.Open(name)
	must(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	must(t, err)
	pkg, err := gcexportdata.Read(unpacked, token.NewFileSet(), map[string]*types.Package{}, path)
	must(t, err)
	return pkg
}
