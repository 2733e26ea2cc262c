package watching

import (
	"fmt"

	"github.com/spf13/cobra"

	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func usageCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "usage", Short: "Show your plan and today's calls"}
	return front(s, cmd, func(usage *accounts.Usage) { showUsage(s, usage) })
}

func showUsage(s *frame.Session, usage *accounts.Usage) {
	account := usage.Account
	if account == "" {
		account = "none: calls are counted by address. Set " + frame.KeyVariable + " to use a key."
	}
	today := screen.Plain(fmt.Sprintf("%d of %d calls used, %d left", usage.Used, usage.Limit, usage.Remaining))
	if usage.Used >= usage.Limit {
		today = screen.Bad(fmt.Sprintf("all %d calls used", usage.Limit))
	}
	fields := []screen.Field{
		{Label: "Account", Value: account},
		{Label: "Plan", Value: usage.Plan},
		{Label: "Today", Value: today},
		{Label: "Resets", Value: screen.Moment(usage.ResetsAt) + ", " + screen.Relative(usage.ResetsAt, s.Now())},
	}
	if usage.StoredLimit > 0 {
		stored := fmt.Sprintf("%.1f of %.1f MB", float64(usage.StoredBytes)/1e6, float64(usage.StoredLimit)/1e6)
		fields = append(fields, screen.Field{Label: "Stored", Value: stored})
	}
	if b := usage.Budget; b != nil {
		budget := screen.Plain(fmt.Sprintf("%d of a day's %d units used, %d left", b.Used, b.Limit, b.Remaining))
		if b.Remaining == 0 {
			budget = screen.Bad(fmt.Sprintf("%d of a day's %d units used: calls are refused, and sweeps are slow", b.Used, b.Limit))
		}
		fields = append(fields, screen.Field{Label: "Budget", Value: budget})
	}
	if usage.Plan != tool.Pro {
		fields = append(fields,
			screen.Field{Label: "Pro", Value: usage.Upgrade.Price + ". " + usage.Upgrade.Note},
			screen.Field{Label: "Upgrade", Value: usage.Upgrade.URL})
	}
	fields = append(fields, screen.Field{Label: "Subscription", Value: usage.Upgrade.Cancel})
	s.Out.Fields(fields...)
	if !s.Remote() {
		s.Out.Blank()
		s.Out.Say("This command's own calls are not metered.")
	}
}
