package stored_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoffwatch/core/store"
	"handoffwatch/scripts/test/stored"
)

const services = "../../../core/service"

// keyMakers are the functions that take a kind, with the place of that argument.
var keyMakers = map[string]int{"AccountKey": 1, "addressKey": 2}

func wantKept(t *testing.T, kind, where string) {
	t.Helper()
	for _, kept := range stored.Stores(t) {
		if slices.ContainsFunc(kept.Rows, func(row stored.Row) bool { return row.Kind() == kind }) {
			return
		}
	}
	t.Errorf("%s writes the kind %q, which no kept store has. Add it to the story, "+
		"and run: go test ./scripts/test/stored -run TestWrite -write=NAME", where, kind)
}

func TestEveryKindInTheSourceIsKept(t *testing.T) {
	found := map[string]string{store.ResumeKey("").Kind(): "core/store", store.PartKind: "core/store"}
	var decoders strings.Builder
	must(t, filepath.WalkDir(services, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			maps.Copy(found, kindsIn(t, dir))
			source, _ := os.ReadFile(filepath.Join(dir, "stored_test.go")) // Only owners have one.
			decoders.Write(source)
		}
		return err
	}))
	for kind, where := range found {
		wantKept(t, kind, where)
	}
	for owner, kinds := range stored.Owners {
		for _, kind := range kinds {
			if found[kind] == "" && !slices.Contains(stored.RetiredKinds, kind) {
				t.Errorf("the search missed the kind %q", kind)
			}
		}
		if !strings.Contains(decoders.String(), "CheckRecords(t, "+strconv.Quote(owner)) {
			t.Errorf("nothing decodes the records of %s", owner)
		}
	}
}

func TestEveryKeptRecordHasAnOwner(t *testing.T) {
	owned := slices.Concat(slices.Collect(maps.Values(stored.Owners))...)
	for _, kept := range stored.Stores(t) {
		for _, row := range kept.Rows {
			if isCounter := row.Version == ""; !isCounter && row.Kind() != store.PartKind && !slices.Contains(owned, row.Kind()) {
				t.Errorf("%s: stored.Owners lacks the kind %q", kept.Name, row.Kind())
			}
		}
	}
}

// kindsIn returns the kind of each key that a package makes, with its place.
func kindsIn(t *testing.T, dir string) map[string]string {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(t, err)
	places, constants, kinds := token.NewFileSet(), map[string]ast.Expr{}, map[string]string{}
	var sorts []ast.Expr
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(places, name, nil, parser.SkipObjectResolution)
		must(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return keyMakers[node.Name.Name] == 0 // Its callers name the kind.
			case *ast.ValueSpec:
				for i, value := range node.Values {
					constants[node.Names[i].Name] = value
				}
			case *ast.CallExpr:
				if place := keyMakers[lastName(node.Fun)]; place > 0 {
					sorts = append(sorts, node.Args[place])
				}
			case *ast.KeyValueExpr:
				if lastName(node.Key) == "Sort" {
					sorts = append(sorts, node.Value)
				}
			}
			return true
		})
	}
	for _, sort := range sorts {
		kind, _, _ := strings.Cut(firstText(sort, constants), "#")
		kinds[kind] = places.Position(sort.Pos()).String()
		if kind == "" {
			t.Fatalf("%s: a key's kind is not a constant of its package", kinds[kind])
		}
	}
	return kinds
}

func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return expression.Sel.Name
	}
	return ""
}

// firstText returns the constant text with which an expression begins, or "".
func firstText(expression ast.Expr, constants map[string]ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(expression.Value) // A number gives "".
		return text
	case *ast.BinaryExpr:
		return firstText(expression.X, constants)
	case *ast.Ident:
		return firstText(constants[expression.Name], constants)
	}
	return ""
}
