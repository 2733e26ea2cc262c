package imports

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoffwatch/scripts/test/env"
)

// layers are in order from the top. The last takes all the rest of core, so a new package is pure until it is listed.
var layers = []struct {
	name  string
	trees []string
}{
	{"mains", []string{"functions", "infra", "scripts", "events", "docs"}},
	{"app", []string{"core/app"}},
	{"api", []string{"core/api"}},
	{"this machine", []string{"core/machine", "core/recheck", "core/replay"}},
	{"service", []string{"core/service"}},
	{"store and adapters", []string{"core/store", "core/outbound"}},
	{"pure", []string{"core"}},
}

// depth is a package's place in layers, or -1 for one that is not ours.
func depth(path string) int {
	for i, layer := range layers {
		if under(path, layer.trees...) {
			return i
		}
	}
	return -1
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t) {
		if depth(p.ImportPath) < 0 {
			t.Errorf("%s is in no layer", p.ImportPath)
		}
		for _, imported := range p.Imports {
			if above := depth(imported); above >= 0 && above < depth(p.ImportPath) {
				t.Errorf("%s imports %s, of the layer above: %s", p.ImportPath, imported, layers[above].name)
			}
		}
	}
}

func TestServicesKnowNoParticularStore(t *testing.T) {
	for _, p := range packages(t) {
		for _, dep := range p.Deps {
			if under(p.ImportPath, "core/service", "core/api", "core/app") &&
				under(dep, "core/store/dynamo", "core/store/sqlite", "github.com/aws") {
				t.Errorf("%s links %s; a main should pass it in", p.ImportPath, dep)
				break
			}
		}
	}
}

// impurities lists how a file reaches outside its arguments: I/O, chance or the clock.
func impurities(file *ast.File) (found []string) {
	timeName := ""
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		if under(path, "os", "net", "syscall", "log", "database", "io/ioutil", "crypto/rand", "math/rand") &&
			!under(path, "net/url", "net/netip", "net/mail") {
			found = append(found, "imports "+path)
		}
		if path == "time" {
			timeName = path
			if spec.Name != nil {
				timeName = spec.Name.Name
			}
		}
	}
	clock := []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker", "Local"}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && slices.Contains(clock, selector.Sel.Name) {
			if name, ok := selector.X.(*ast.Ident); ok && name.Name == timeName {
				found = append(found, "uses time."+selector.Sel.Name)
			}
		}
	}
	return found
}

func TestPurePackagesHaveNoIOClockOrAWS(t *testing.T) {
	var pure []string
	for _, p := range packages(t) {
		if depth(p.ImportPath) != len(layers)-1 {
			continue
		}
		pure = append(pure, p.ImportPath)
		impure := func(dep string) bool { return under(dep, "github.com/aws", "net/http", "database/sql", "os/exec") }
		if i := slices.IndexFunc(p.Deps, impure); i >= 0 {
			t.Errorf("%s links %s", p.ImportPath, p.Deps[i])
		}
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, impurity := range impurities(file) {
				t.Errorf("%s/%s %s", p.ImportPath, name, impurity)
			}
		}
	}
	if !slices.Contains(pure, "core/ladder") {
		t.Errorf("the ladder is not among %v", pure)
	}
}

func TestImpurityIsSeenUnderAnotherName(t *testing.T) {
	const planted = `package p; import (clock "time"; "net/url"; "os/exec"); var now, hour = clock.Now, clock.Hour`
	file, err := parser.ParseFile(token.NewFileSet(), "p.go", planted, 0)
	if err != nil {
		t.Fatal(err)
	}
	if got := impurities(file); !slices.Equal(got, []string{"imports os/exec", "uses time.Now"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheTopLevelIsFixed(t *testing.T) {
	tracked, err := exec.Command("git", "-C", root, "ls-files", "-z").Output()
	if err != nil || len(tracked) == 0 {
		env.Missing(t, "a git checkout")
	}
	fixed := []string{"functions", "core", "infra", "events", "scripts", "docs", "go.mod", "go.sum", "Makefile", "README.md"}
	for path := range strings.SplitSeq(strings.TrimSuffix(string(tracked), "\x00"), "\x00") {
		if !under(path, fixed...) && !strings.HasPrefix(path, ".") {
			t.Errorf("%s is outside %v", path, fixed)
		}
	}
}
