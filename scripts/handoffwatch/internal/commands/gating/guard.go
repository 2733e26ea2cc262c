package gating

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"handoffwatch/core/gate/dispatch"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/harness"
	"handoffwatch/core/service/gates"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// neverMeasured stands for the time of a measurement that does not exist, which the tool then finds stale.
const neverMeasured = "1970-01-01T00:00:00Z"

func guardCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard [FILE or -]",
		Short: "Block a dispatch that is over budget or below its tier (a harness hook)",
		Long: `Run check_dispatch as a hook. The input is a JSON object: the tool's arguments, or a
Claude Code hook event, of which only the subagent's model is read. Flags give the rest.

Exit 0 allows, and prints nothing on standard output. Exit 2 blocks, with the reason on
standard error. Bad input and a store that fails also exit 2, so they block too.`,
		Example: `  handoffwatch guard dispatch.json
  handoffwatch guard --usage-file status.json --tier routing --tiers judgment=opus,routing=sonnet,mechanical=haiku`,
		Args: frame.Words(0, 1),
	}
	arguments := s.Arguments(cmd, "check_dispatch")
	usageFile := cmd.Flags().String("usage-file", "",
		"Read the usage from `FILE`: the input of Claude Code's status line, or an object with usage and measured_at")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		unmeasured, err := readDispatch(s, cmd, arguments, words, *usageFile)
		if err != nil {
			return err
		}
		decision, err := frame.Show(cmd.Context(), arguments, func(*gates.Dispatch) {})
		if err != nil {
			return err
		}
		for _, finding := range decision.Findings {
			if finding.Blocks {
				s.Err.Say("%s %s", screen.Bad("Blocked:"), finding.Message)
			} else if !unmeasured {
				s.Warn("%s", finding.Message)
			}
		}
		if decision.Tier == dispatch.FitUnbound {
			s.Err.Say("To allow it, bind it to a tier with --tiers, as in judgment=opus. A fork inherits its model (%q): "+
				"name the session's model with --model.", harness.InheritedModel)
		}
		showIgnored(s, decision.Warned)
		if !decision.Allow {
			return frame.Failed
		}
		return nil
	}
	return cmd
}

// readDispatch gathers the tool's arguments, and reports whether they hold no measurement of usage.
func readDispatch(s *frame.Session, cmd *cobra.Command, arguments *frame.Arguments, words []string, usageFile string) (bool, error) {
	var unmeasured bool
	var err error
	var members map[string]jsontext.Value
	name, given := s.Input(words)
	if given {
		if members, err = readMembers(s, name); err != nil {
			return false, err
		}
	}
	usageFlags := cmd.Flags().Changed("usage") || cmd.Flags().Changed("measured-at")
	if usageFile != "" && (usageFlags || members["usage"] != nil || members["measured_at"] != nil) {
		return false, fmt.Errorf("the usage is given twice: leave out %s, or usage and measured_at", s.Origin("usage-file"))
	}
	if members["hook_event_name"] != nil || members["tool_input"] != nil {
		// A hook event carries no usage, so without a source of it only the tier is judged.
		unmeasured, err = !usageFlags, setHookModel(cmd, arguments, members["tool_input"])
	} else {
		err = setMembers(s, arguments, name, members)
	}
	if err == nil && usageFile != "" {
		unmeasured, err = setUsageFile(s, arguments, usageFile)
		if unmeasured {
			s.Warn("%s has no usage yet, so the budget was not judged.", usageFile)
		}
	}
	if unmeasured {
		arguments.Set("usage", []any{})
		arguments.Set("measured_at", neverMeasured)
	}
	return unmeasured, err
}

// setHookModel takes the model that the agent asked for, in place of --model. Only --model can say which one is inherited.
func setHookModel(cmd *cobra.Command, arguments *frame.Arguments, toolInput jsontext.Value) error {
	model, err := harness.SubagentModel(toolInput)
	if model != "" && (model != harness.InheritedModel || !cmd.Flags().Changed("model")) {
		arguments.SetFrom("tool_input.model", "model", model)
	}
	return err
}

// setUsageFile reads a meter's file. Before a session's first reply there is none, or it has no limits in it; that is no error.
func setUsageFile(s *frame.Session, arguments *frame.Arguments, name string) (unmeasured bool, err error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, boardfile.Unreadable(name, err)
	}
	members, err := readMembers(s, name)
	if err != nil {
		return false, err
	}
	var usage any = members["usage"]
	if members["usage"] == nil {
		windows, err := harness.UsageWindows(members["rate_limits"])
		if err != nil {
			return false, fmt.Errorf("%s: %w", name, err)
		}
		if len(windows) == 0 {
			return true, nil
		}
		usage = windows
	}
	var measuredAt any = info.ModTime().UTC().Truncate(time.Millisecond)
	if given := members["measured_at"]; given != nil {
		measuredAt = given
	}
	arguments.SetFrom(name+": usage", "usage", usage)
	arguments.SetFrom(name+": measured_at", "measured_at", measuredAt)
	return false, nil
}
