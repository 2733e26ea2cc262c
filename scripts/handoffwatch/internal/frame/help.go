package frame

import (
	"cmp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// wrapHelp makes flags' descriptions fit the screen. Those of a tool's arguments are whole sentences.
func (s *Session) wrapHelp(root *cobra.Command) {
	const (
		usualWidth = 100
		leastRoom  = 30
		// pflag indents a flag by 6, adds "--" and a space, and leaves 3 before its description.
		margins = 12
	)
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, words []string) {
		for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
			widest := 0
			flags.VisitAll(func(flag *pflag.Flag) {
				value, _ := pflag.UnquoteUsage(flag)
				widest = max(widest, len(flag.Name)+len(value))
			})
			room := max(cmp.Or(s.Out.Width(), usualWidth)-widest-margins, leastRoom)
			flags.VisitAll(func(flag *pflag.Flag) {
				lines := strings.Split(text.WrapSoft(flag.Usage, room-defaultWidth(flag)), "\n")
				for i := range lines {
					lines[i] = strings.TrimRight(lines[i], " ")
				}
				flag.Usage = strings.Join(lines, "\n")
			})
		}
		moveLeadingFlags(cmd)
		help(cmd, words)
	})
}

// defaultWidth is the room to leave for the default, which pflag adds after the description.
func defaultWidth(flag *pflag.Flag) int {
	if flag.DefValue == "" || flag.DefValue == "false" {
		return 0
	}
	return min(len(" (default )"+flag.DefValue), 15)
}

// leadingFlags is the annotation that LeadWith leaves on a command.
const leadingFlags = "leading flags"

// LeadWith makes a command's help show the few flags that most people need, before all else.
func LeadWith(cmd *cobra.Command, flags ...string) {
	cmd.Annotations = map[string]string{leadingFlags: strings.Join(flags, " ")}
}

// moveLeadingFlags takes those flags out of the long list, and puts them under the command's description.
func moveLeadingFlags(cmd *cobra.Command) {
	var leading pflag.FlagSet
	for name := range strings.FieldsSeq(cmd.Annotations[leadingFlags]) {
		shown := *cmd.Flag(name)
		leading.AddFlag(&shown)
		cmd.Flag(name).Hidden = true
	}
	if leading.HasFlags() {
		cmd.Long += "\n\nMost people need only these flags:\n" + leading.FlagUsages()
	}
}
