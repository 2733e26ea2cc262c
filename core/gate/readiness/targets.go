package readiness

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"handoffwatch/core/text"
)

// target is a file, a folder or a function that a request names.
type target struct {
	text string
	call bool
	// folder is where a file lies, or the folder itself. It is empty for a call and at the root.
	folder string
}

const (
	extensions vocabulary = "|go|mod|sum|py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|rs|java|kt|kts|scala|swift|c|h|cc|cpp|hpp|cs|" +
		"rb|php|ex|exs|erl|hs|lua|dart|zig|sh|bash|ps1|sql|proto|graphql|tf|html|css|scss|md|mdx|rst|txt|json|jsonl|yaml|yml|toml|" +
		"ini|cfg|conf|xml|csv|tsv|lock|gradle|log|svg|png|pdf|diff|patch|"
	bareFiles vocabulary = "|Makefile|Dockerfile|Gemfile|Jenkinsfile|.gitignore|.env|.editorconfig|.dockerignore|"
	// productNames look like files.
	productNames vocabulary = "|node.js|next.js|vue.js|react.js|nuxt.js|express.js|three.js|d3.js|chart.js|"
	// sourceRoots tell "src/billing" from "and/or".
	sourceRoots vocabulary = "|src|lib|core|cmd|pkg|internal|app|apps|packages|services|crates|scripts|docs|test|tests|infra|.github|"
	testFolders vocabulary = "|test|tests|__tests__|spec|specs|e2e|testdata|fixtures|"
)

// nameLike matches a URL, or a run of the characters of paths and identifiers with any call's brackets.
var nameLike = text.Pattern(`[a-zA-Z]+://\S+|[\pL\pN_./\\@~-]+(?:\(\))?`)

// findTargets fills in the passage's targets. It returns where they and its URLs lie, in order.
func (p *passage) findTargets() [][2]int {
	var names [][2]int
	for _, at := range nameLike().FindAllStringIndex(p.text, -1) {
		name := strings.TrimRight(p.text[at[0]:at[1]], ".-")
		if strings.HasPrefix(p.text[at[1]:], "|") {
			name = strings.TrimSuffix(name, `\`) // In a table, "A\|B" is one cell with a bar in it, and no Windows folder.
		}
		if len(name) > 2 && name[0] == '_' && name[len(name)-1] == '_' {
			name = strings.Trim(name, "_") // Emphasis.
		}
		inCode := strings.HasSuffix(p.text[:at[0]], "`")
		switch {
		case strings.Contains(name, "://"):
		case strings.HasSuffix(name, "()") && strings.ContainsFunc(name, unicode.IsLetter),
			inCode && name != "" && strings.HasPrefix(p.text[at[1]:], "("):
			p.targets = append(p.targets, target{text: name, call: true})
		default:
			folder, ok := folderOf(name, inCode)
			if !ok {
				continue
			}
			p.targets = append(p.targets, target{text: name, folder: folder})
		}
		names = append(names, [2]int{at[0], at[1]})
	}
	return names
}

// folderOf reports whether a name is a path, and of which folder.
func folderOf(name string, inCode bool) (string, bool) {
	name = strings.ReplaceAll(name, `\`, "/")
	if !strings.ContainsFunc(name, unicode.IsLetter) {
		return "", false
	}
	folder, file := path.Split(name)
	first, _, _ := strings.Cut(name, "/")
	extension := strings.TrimPrefix(path.Ext(file), ".")
	known := extensions.has(extension) && len(file) > len(extension)+1 && !productNames.has(strings.ToLower(file))
	switch {
	case known || bareFiles.has(file):
	case folder == "" || slices.Contains([]string{".com", ".org", ".net", ".io"}, path.Ext(first)):
		return "", false
	case len(extension) > 1 && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz") == "" && !productNames.has(strings.ToLower(file)):
	case first == "":
		return "", false // A route, such as /v1/orders.
	case file == "" || inCode || first == "." || sourceRoots.has(first):
		folder = name
	default:
		return "", false
	}
	return strings.TrimPrefix(path.Clean("/"+folder), "/"), true
}

func (t target) inTestFolder() bool {
	return slices.ContainsFunc(strings.Split(t.folder, "/"), testFolders.has)
}

func (t target) isTest() bool {
	file := path.Base(t.text)
	stem := strings.TrimSuffix(file, path.Ext(file))
	ends := func(suffix string) bool { return strings.HasSuffix(stem, suffix) }
	return !t.call && (t.inTestFolder() || strings.HasPrefix(stem, "test_") ||
		slices.ContainsFunc([]string{"_test", ".test", "_spec", ".spec", "Test", "Tests"}, ends))
}

// targets quotes each target that keep accepts.
func (ps passages) targets(keep func(target) bool) []string {
	var found []string
	for _, p := range ps {
		for _, t := range p.targets {
			if keep(t) {
				found = append(found, t.text)
			}
		}
	}
	return found
}

func anyTarget(target) bool { return true }

// subsystems quotes one name for each subsystem: each folder of a named file, but for
// folders of tests. Where no file is named, it goes by words such as "backend".
func (ps passages) subsystems() []string {
	seen := map[string]bool{"": true}
	first := func(name string) bool {
		known := seen[name]
		seen[name] = true
		return !known
	}
	if folders := ps.targets(func(t target) bool { return !t.inTestFolder() && first(t.folder) }); len(folders) > 0 {
		return folders
	}
	if named := ps.targets(anyTarget); len(named) > 0 {
		return named[:1] // All at the root.
	}
	return ps.find(areas, func(p *passage, i int) bool { return !p.words[i].inName && first(p.at(i)) })
}
