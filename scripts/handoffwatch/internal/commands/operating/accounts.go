package operating

import (
	"strings"

	"github.com/spf13/cobra"

	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func accountsCommand(s *frame.Session) *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List every account (also what accounts does alone)", Args: frame.Words(0, 0)}
	group := frame.Group("accounts", "List, export and delete accounts, and rotate signing secrets",
		listsAccounts(s, list), exportAccountCommand(s), deleteAccountCommand(s), rotateSecretCommand(s))
	return listsAccounts(s, group)
}

func listsAccounts(s *frame.Session, cmd *cobra.Command) *cobra.Command {
	return operate(s, cmd, func(service *accounts.Service, _ []string) error {
		list, err := service.ListAccounts(cmd.Context(), s.Now())
		if err != nil {
			return err
		}
		return s.Print(map[string]any{"accounts": list}, func() {
			if len(list) == 0 {
				s.Out.Say("There are no accounts. Make one with: handoffwatch keys create")
				return
			}
			var rows [][]any
			for _, info := range list {
				rows = append(rows, []any{info.Account, info.Plan, screen.Moment(info.Created), accountNote(info)})
			}
			s.Out.Table([]screen.Column{{Name: "Account"}, {Name: "Plan"}, {Name: "Created"}, {Name: "Note", Min: 20}}, rows)
		})
	})
}

func accountNote(info accounts.Info) screen.Styled {
	switch {
	case info.Deleting:
		return screen.Bad("its deletion was cut short: run accounts delete again")
	case info.Account == accounts.LocalID:
		return screen.Plain("the command line's own")
	case len(info.Subscriptions) > 0:
		return screen.Plain("paid by " + strings.Join(info.Subscriptions, ", "))
	case info.Granted:
		return screen.Plain("granted by the operator")
	}
	return screen.Plain("")
}

func exportAccountCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export ID",
		Short:   "Write all that an account stored, as JSON",
		Long:    "Write all that an account stored, as JSON. That includes its signing secret\nand webhook URLs, but no key.",
		Example: "  handoffwatch accounts export acme > acme.json",
		Args:    frame.Words(1, 1),
	}
	return operate(s, cmd, func(service *accounts.Service, words []string) error {
		return service.Export(cmd.Context(), s.Now(), words[0], s.Out.JSONStream())
	})
}

func deleteAccountCommand(s *frame.Session) *cobra.Command {
	var sure bool
	cmd := &cobra.Command{Use: "delete ID", Short: "Revoke an account's keys and remove all that it stored, for good",
		Args: frame.Words(1, 1)}
	cmd.Flags().BoolVar(&sure, "yes", false, "Do not ask first on a terminal")
	return operate(s, cmd, func(service *accounts.Service, words []string) error {
		if !sure && s.Interactive() {
			if err := confirm(s, "This deletes account "+words[0]+" and all that it stored, for good."); err != nil {
				return err
			}
		}
		deletion, err := service.Delete(cmd.Context(), s.Now(), words[0])
		if err != nil {
			return err
		}
		if len(deletion.Subscriptions) > 0 {
			s.Warn("Stripe goes on charging until you cancel %s there.", strings.Join(deletion.Subscriptions, " and "))
		}
		return s.Print(deletion, func() {
			s.Out.Say("Deleted account %s, with %s and %s.", deletion.Account, screen.Count(deletion.Keys, "key"),
				screen.Count(deletion.Items, "stored item"))
		})
	})
}

func rotateSecretCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "rotate-secret ID", Short: "Make a new webhook signing secret; both sign for 24 hours",
		Args: frame.Words(1, 1)}
	return operate(s, cmd, func(service *accounts.Service, words []string) error {
		rotation, err := service.RotateSecret(cmd.Context(), s.Now(), words[0])
		if err != nil {
			return err
		}
		return s.Print(rotation, func() {
			s.Out.Fields(
				screen.Field{Label: "Account", Value: rotation.Account},
				screen.Field{Label: "Signing secret", Value: screen.Bold(rotation.SigningSecret)},
			)
			s.Out.Blank()
			s.Out.Say("The old secret also signs until %s. Give receivers the new one before then.", screen.Moment(rotation.OldSecretUntil))
		})
	})
}
