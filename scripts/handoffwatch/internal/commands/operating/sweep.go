package operating

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/app"
	"handoffwatch/core/service/sweep"
	"handoffwatch/core/settings"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func sweepCommand(s *frame.Session) *cobra.Command {
	config := app.Config{Accounts: settings.Settings{}.WithDefaults()}
	budgets := slices.DeleteFunc(config.Accounts.ServiceFields(), func(f settings.Field) bool { return !strings.HasSuffix(f.Name, "_budget") })
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Do the sweeps and webhook retries that are due, once",
		Long: `Do the sweeps and webhook retries that are due, once, for every account.
A source or receiver that is down is a warning, and not a failure of the command.`,
		Example: "  * * * * * handoffwatch sweep > /dev/null    # in a crontab",
		Args:    frame.Words(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkSettings(s, budgets); err != nil {
				return err
			}
			service, err := s.OperateWith(cmd, config)
			if err != nil {
				return err
			}
			summary, failure := service.Sweeps.RunDue(cmd.Context())
			for _, problem := range summary.Problems {
				s.Warn("%s", problem)
			}
			// After a failure, "nothing was due" would be a guess.
			work := describeWork(summary)
			if work != "" || failure == nil {
				err = s.Print(summary, func() { s.Out.Say("%s", cmp.Or(work, "Nothing was due.")) })
			}
			return cmp.Or(failure, err)
		},
	}
	addSettings(cmd.Flags(), budgets)
	return cmd
}

// describeWork is "" if nothing was done.
func describeWork(summary sweep.Summary) string {
	var sentences []string
	if summary.Swept > 0 {
		sentences = append(sentences, "Swept "+screen.Count(summary.Swept, "board")+" and took "+screen.Count(summary.Steps, "step")+".")
	}
	if summary.Delivered+summary.Retrying+summary.Failed+summary.Dropped > 0 {
		sentences = append(sentences, fmt.Sprintf("Webhook retries: %d delivered, %d still to retry, %d failed, %d dropped.",
			summary.Delivered, summary.Retrying, summary.Failed, summary.Dropped))
	}
	return strings.Join(sentences, " ")
}
