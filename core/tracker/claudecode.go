package tracker

// claudeCode reads Claude Code's task files, which Files joins and gives their times.
var claudeCode = format{
	name:      "claude-code",
	marks:     []string{"subject"},
	provenBy:  func(o object) bool { return o.has("subject") },
	refutedBy: func(o object) bool { return o.has("title", "assignee") },
	paths:     paths{partTitle: {"subject"}, partHolder: {"owner"}},

	omitsHolder: true,
}
