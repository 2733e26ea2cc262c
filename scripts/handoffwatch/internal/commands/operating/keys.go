package operating

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoffwatch/core/fault"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/handoffwatch/internal/frame"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

func keysCommand(s *frame.Session) *cobra.Command {
	return frame.Group("keys", "Create, list and revoke keys, and set an account's plan",
		createKeyCommand(s), listKeysCommand(s), revokeKeyCommand(s), planCommand(s))
}

// operate makes a command that works on the store's accounts, and so not through --url.
func operate(s *frame.Session, cmd *cobra.Command, run func(service *accounts.Service, words []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		app, err := s.Operate(cmd)
		if err != nil {
			return err
		}
		return run(app.Accounts, words)
	}
	return cmd
}

func createKeyCommand(s *frame.Session) *cobra.Command {
	var request accounts.KeyRequest
	var plan, role string
	var days int
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a key, and its account if need be",
		Example: `  handoffwatch keys create --plan pro
  handoffwatch keys create --account acme --role worker --agent ada --label "ada's laptop"
  handoffwatch keys create --account local    # shows this command's own boards on the page`,
		Args: frame.Words(0, 0),
	}
	cmd.Flags().StringVar(&request.Account, "account", "", "`ID` of the account (default: a new one)")
	cmd.Flags().StringVar(&plan, "plan", "", "`PLAN` of a new account: free or pro (default free)")
	cmd.Flags().StringVar(&role, "role", string(tool.Supervisor), "`ROLE` of the key: supervisor or worker")
	cmd.Flags().StringVar(&request.Agent, "agent", "", "`NAME` of the one agent that a worker key may check in as")
	cmd.Flags().StringVar(&request.Label, "label", "", "`TEXT` by which keys list shows what the key is for")
	cmd.Flags().IntVar(&days, "expires-in-days", 0, "End the key after `N` days (default: never)")
	frame.Choices(cmd, "plan", string(tool.Free), string(tool.Pro))
	frame.Choices(cmd, "role", string(tool.Supervisor), string(tool.Worker))
	return holdKeys(s, cmd, func(keys keyring, _ []string) error {
		s.SpellAsFlags("account", "plan", "role", "agent", "label", "expires_in_days")
		request.Plan, request.Role = tool.Plan(strings.ToLower(plan)), tool.Role(strings.ToLower(role))
		if cmd.Flags().Changed("expires-in-days") {
			request.ExpiresInDays = &days
		}
		key, err := keys.create(cmd.Context(), request)
		if err != nil {
			return err
		}
		return s.Print(key, func() {
			s.Out.Fields(
				screen.Field{Label: "Key", Value: screen.Bold(key.Key)},
				screen.Field{Label: "Key id", Value: key.ID},
				screen.Field{Label: "Account", Value: key.Account},
				screen.Field{Label: "Plan", Value: key.Plan},
				screen.Field{Label: "Role", Value: key.Role},
				screen.Field{Label: "Agent", Value: key.Agent},
				screen.Field{Label: "Label", Value: key.Label},
				screen.Field{Label: "Expires", Value: expiry(key.Expires, s.Now())},
				screen.Field{Label: "Signing secret", Value: key.SigningSecret},
			)
			s.Out.Blank()
			s.Out.Say("Save the key now: only its hash is stored, so it cannot be shown again.")
		})
	})
}

func listKeysCommand(s *frame.Session) *cobra.Command {
	var account string
	cmd := &cobra.Command{Use: "list", Short: "List the keys, with their last use and the clients signed in with each",
		Args: frame.Words(0, 0)}
	cmd.Flags().StringVar(&account, "account", "", "List only the keys of the account with this `ID`")
	return holdKeys(s, cmd, func(keys keyring, _ []string) error {
		s.SpellAsFlags("account")
		list, err := keys.list(cmd.Context(), account)
		if err != nil {
			return err
		}
		return s.Print(list, func() {
			if len(list.Keys) == 0 {
				s.Out.Say("There are no keys. Make one with: handoffwatch keys create")
				return
			}
			showKeys(s, list.Keys)
		})
	})
}

func showKeys(s *frame.Session, keys []accounts.KeyInfo) {
	var rows, grants [][]any
	for _, key := range keys {
		role := string(key.Role)
		if key.Agent != "" {
			role += " (" + key.Agent + ")"
		}
		rows = append(rows, []any{
			key.ID, key.Account, key.Plan, role, key.Created.Format(time.DateOnly), expiry(key.Expires, s.Now()), key.LastUsed, key.Label,
		})
		for _, grant := range key.Grants {
			grants = append(grants, []any{grant.ID, key.ID, grant.ClientName, grant.Resource, screen.Moment(grant.Created)})
		}
	}
	s.Out.Table([]screen.Column{
		{Name: "Id"}, {Name: "Account"}, {Name: "Plan"}, {Name: "Role"},
		{Name: "Created"}, {Name: "Expires"}, {Name: "Last used"}, {Name: "Label", Min: 10},
	}, rows)
	if len(grants) > 0 {
		s.Out.Blank()
		s.Out.Table([]screen.Column{{Name: "Grant"}, {Name: "Key"}, {Name: "Signed-in client", Min: 16}, {Name: "For"}, {Name: "Since"}}, grants)
	}
}

func expiry(expires, now time.Time) string {
	switch {
	case expires.IsZero():
		return ""
	case !now.Before(expires):
		return "expired"
	}
	return expires.Format(time.DateOnly)
}

func revokeKeyCommand(s *frame.Session) *cobra.Command {
	var sure bool
	cmd := &cobra.Command{Use: "revoke KEY-or-ID", Short: "End a key with its sign-ins, or one sign-in; the account and its history stay",
		Args: frame.Words(1, 1)}
	cmd.Flags().BoolVar(&sure, "yes", false, "Do not ask before an account's last supervisor key is revoked")
	return holdKeys(s, cmd, func(keys keyring, words []string) error {
		// An operator's script can make another key. A user who has none left cannot.
		if !sure && (s.Interactive() || s.Remote()) {
			list, err := keys.list(cmd.Context(), "")
			if err != nil {
				return err
			}
			if err := confirmLastKey(s, list.Keys, accounts.IDOf(words[0])); err != nil {
				return err
			}
		}
		ended, err := keys.revoke(cmd.Context(), words[0])
		if err != nil {
			return err
		}
		what := ended.ID
		if ended.Grant != nil {
			what = "the sign-in " + ended.Grant.ID
		}
		return s.Print(ended, func() {
			s.Out.Say("Revoked %s of account %s. Running servers stop accepting it within 30 seconds.", what, ended.Account)
		})
	})
}

// confirmLastKey asks before a key is revoked without which its account could make no other.
func confirmLastKey(s *frame.Session, keys []accounts.KeyInfo, id string) error {
	keys = slices.DeleteFunc(keys, func(key accounts.KeyInfo) bool {
		return key.Role != tool.Supervisor || !key.Expires.IsZero() && !s.Now().Before(key.Expires)
	})
	at := slices.IndexFunc(keys, func(key accounts.KeyInfo) bool { return key.ID == id })
	if at < 0 || slices.ContainsFunc(keys, func(key accounts.KeyInfo) bool { return key.Account == keys[at].Account && key.ID != id }) {
		return nil
	}
	warning := "This is the last supervisor key of account " + keys[at].Account + ", and only the operator can make another."
	if !s.Interactive() {
		return fault.New(fault.Conflict, "%s Make one first, or add --yes.", warning)
	}
	return confirm(s, warning)
}

func planCommand(s *frame.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "plan ACCOUNT free|pro", Short: "Move an account to the free plan or to Pro", Args: frame.Words(2, 2)}
	return operate(s, cmd, func(service *accounts.Service, words []string) error {
		info, err := service.SetPlan(cmd.Context(), s.Now(), words[0], tool.Plan(strings.ToLower(words[1])))
		if err != nil {
			return err
		}
		return s.Print(info, func() { s.Out.Say("Account %s is on the %s plan.", info.Account, info.Plan) })
	})
}
