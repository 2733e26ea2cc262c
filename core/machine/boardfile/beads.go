package boardfile

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/text"
)

const beadsExport = "bd export"

// liveExport returns the export to read in place of a beads file that is not kept fresh. With Dolt, issues.jsonl is only written
// on request, and a worktree has whatever was last committed.
func liveExport(file string) (Found, bool) {
	beads := filepath.Dir(project.Real(file))
	if filepath.Base(beads) != ".beads" || !slices.Contains([]string{"issues.jsonl", "beads.jsonl"}, filepath.Base(file)) {
		return Found{}, false
	}
	in := project.Of(filepath.Dir(beads), "")
	// All worktrees share the database of the main checkout.
	if !usesDolt(beads) && !usesDolt(filepath.Join(in.Root, in.Subfolder(), ".beads")) {
		return Found{}, false
	}
	return Found{Kind: "beads", Command: beadsExport, Folder: in.Folder}, true
}

func usesDolt(beads string) bool {
	var metadata struct {
		Backend  string `json:"backend"`
		Database string `json:"database"`
		Mode     string `json:"dolt_mode"`
	}
	content, _ := os.ReadFile(filepath.Join(beads, "metadata.json"))
	_ = json.Unmarshal(content, &metadata) // Without it, the database's own folder may still tell.
	return metadata.Backend == "dolt" || metadata.Database == "dolt" || metadata.Mode != "" ||
		exists(filepath.Join(beads, "embeddeddolt")) || exists(filepath.Join(beads, "dolt"))
}

// beadsHost finds a server's name in the settings of beads, whether those are JSON, YAML or variables.
var (
	beadsHost   = text.Pattern(`(?i)(?:dolt_server_host|\bhost)["']?\s*[:=]\s*["']?([^\s"',}]*)`)
	commentLine = text.Pattern(`(?m)^\s*#.*`)
)

// checkBeadsHost refuses an export that would reach another machine on the word of the repository's files.
func checkBeadsHost(folder string, getenv func(string) string) error {
	if getenv("BEADS_DOLT_SERVER_HOST") != "" {
		return nil // It beats the files.
	}
	in := project.Of(folder, "")
	for _, beads := range []string{filepath.Join(folder, ".beads"), filepath.Join(in.Root, in.Subfolder(), ".beads")} {
		for _, name := range []string{"metadata.json", "config.yaml", "config.local.yaml", ".env"} {
			content, _ := os.ReadFile(filepath.Join(beads, name)) // What cannot be read names no server.
			for _, match := range beadsHost().FindAllSubmatch(commentLine().ReplaceAll(content, nil), -1) {
				host := string(match[1])
				if address, _ := netip.ParseAddr(host); host != "" && host != "localhost" && !address.IsLoopback() {
					return errors.New(".beads/" + name + " names a server on another machine, which the background watcher " +
						"does not call on a repository's word. Watch this project with up, or set BEADS_DOLT_SERVER_HOST for start")
				}
			}
		}
	}
	return nil
}
