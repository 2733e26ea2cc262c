package tracker

// beads reads `bd list --json`, `bd show --json` and .beads/issues.jsonl.
// Its "owner" is the human behind an issue, and so not a holder.
var beads = format{
	name:  "beads",
	marks: []string{"issuetype", "istemplate", "_type", "dependencies", "pinned"},
	provenBy: func(o object) bool {
		return o.has("issuetype", "istemplate", "dependencies.0.dependsonid", "dependencies.0.dependencytype") ||
			isOneOf(o.find("_type").word(), "issue", "memory") ||
			o.has("_type") && !o.has("id") && !o.has(otherIDs...) ||
			o.find("pinned").isTrue() && o.find("updatedat").name() == "updated_at" // Other lists pin tasks that are work.
	},
	hints:        func(o object) bool { return spells(o.find("status").word(), "pinned") },
	refutedBy:    func(o object) bool { return o.find("dependencies.0").word() != "" },
	paths:        paths{partUpdated: {"heartbeatat"}},
	uses:         []string{"dependsonid", "dependencytype", "type", "dependencycount", "comments", "createdat"},
	omitsHolder:  true,
	nameBlockers: "pass the output of `bd export`, which names them",
	skips: func(r *row) bool {
		status, kind := r.find(partStatus).word(), r.fields.find("_type").word()
		_, mapped := r.statuses.own(status)
		return r.fields.find("pinned").isTrue() || spells(status, "pinned") && !mapped ||
			r.fields.find("istemplate").isTrue() || kind != "" && !spells(kind, "issue") ||
			isOneOf(r.fields.find("issuetype").word(), "agent", "role", "rig", "message", "event")
	},
	finish: func(r *row) {
		for comment := range r.fields.find("comments").items() {
			r.takeActivity(field{value: comment}.descend("createdat"))
		}
		r.unnamedBlockers = isPositive(r.fields.find("dependencycount").value) && !r.fields.has("dependencies.0")
		for link := range r.linksAt("dependencies") {
			target, kind := link.descend("dependsonid"), link.get("type").word()
			if !target.exists() { // `bd show` gives the other issue whole.
				target, kind = link, link.get("dependencytype").word()
			}
			if isOneOf(kind, "blocks", "blockedby", "conditionalblocks", "waitsfor") {
				r.waitFor(target)
			} else if spells(kind, "parentchild") && r.task.Parent == "" {
				r.task.Parent = r.idOf(target)
			}
		}
	},
}
