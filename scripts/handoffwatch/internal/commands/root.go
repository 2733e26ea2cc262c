// Package commands puts the command tree together.
package commands

import (
	"sync"

	"github.com/spf13/cobra"

	"handoffwatch/scripts/handoffwatch/internal/commands/gating"
	"handoffwatch/scripts/handoffwatch/internal/commands/hooking"
	"handoffwatch/scripts/handoffwatch/internal/commands/operating"
	"handoffwatch/scripts/handoffwatch/internal/commands/replaying"
	"handoffwatch/scripts/handoffwatch/internal/commands/watching"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// keepOrder makes the help list commands as they were added.
var keepOrder = sync.OnceFunc(func() { cobra.EnableCommandSorting = false })

// Root builds the whole tree.
func Root(s *frame.Session) *cobra.Command {
	root := frame.Group("handoffwatch", "A watchdog for tasks that AI agents hand each other")
	root.Long = `Handoff Watch finds the tasks that AI agents have left stuck, and takes one step
on each: nudge, nudge again, then offer it to a backup or ask you.

Every flag has a variable: --person-webhook is HANDOFFWATCH_PERSON_WEBHOOK.
Use the variable for a secret. A flag beats its variable.`
	root.Example = `  handoffwatch start --keep-going
  handoffwatch answer T-1 nudge --note "Use the staging database."
  handoffwatch watch tasks.json --dry-run`
	root.Version = frame.Release()

	// A hook runs after each of an agent's tool calls, so it does not pay for building the other commands.
	if len(s.Args) > 0 && s.Args[0] == "hook" {
		root.AddCommand(hooking.Command(s))
		return root
	}
	keepOrder()
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	up, answer, report, watch := watching.Main(s)
	frame.LeadWith(up, "default-holder", "backup-agent", "person-webhook", "person-hours", "stall-minutes", "source-command", "once")
	start, status, stop, background := watching.Machine(s)
	frame.LeadWith(start, "keep-going", "phone", "person-webhook", "person-hours", "stall-minutes", "addr")
	root.AddCommand(background, watching.KeepCommand(s))
	add("Start here", start, status, stop, hooking.Command(s), up, answer, report, watch, replaying.Command(s))
	add("More about boards", watching.More(s)...)
	add("Gate a handoff before it starts", gating.Before(s)...)
	add("Gate a handoff when it is called done", gating.After(s)...)
	add("Serve and operate", operating.Commands(s)...)
	return root
}
