package boardfile

import (
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/machine/project"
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
	content, _ := readFile(filepath.Join(beads, "metadata.json"))
	_ = json.Unmarshal(content, &metadata) // Without it, the database's own folder may still tell.
	return metadata.Backend == "dolt" || metadata.Database == "dolt" || metadata.Mode != "" ||
		exists(filepath.Join(beads, "embeddeddolt")) || exists(filepath.Join(beads, "dolt"))
}
