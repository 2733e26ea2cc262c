package tracker

// mcpTasks reads the result of MCP's tasks/list.
var mcpTasks = format{
	name:      "mcp-tasks",
	marks:     []string{"taskid"},
	provenBy:  func(o object) bool { return o.has("taskid") },
	refutedBy: func(o object) bool { return o.has("id", "title") && !o.has("lastupdatedat") },
	paths:     paths{partID: {"taskid"}, partTitle: {"statusmessage"}, partUpdated: {"lastupdatedat"}},

	omitsHolder: true,
}
