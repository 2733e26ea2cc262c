package operating

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"handoffwatch/core/api/client"
	"handoffwatch/core/api/rest"
	"handoffwatch/core/service/accounts"
	"handoffwatch/scripts/handoffwatch/internal/frame"
)

// keyring is where the keys command works: on the store as its operator, or through --url as one account's user.
type keyring interface {
	create(ctx context.Context, request accounts.KeyRequest) (accounts.NewKey, error)
	list(ctx context.Context, account string) (accounts.KeyList, error)
	revoke(ctx context.Context, keyOrID string) (*accounts.Revoked, error)
}

// holdKeys makes a command that works on a keyring.
func holdKeys(s *frame.Session, cmd *cobra.Command, run func(keys keyring, words []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if !s.Remote() {
			app, err := s.Operate(cmd)
			if err != nil {
				return err
			}
			return run(stored{s, app.Accounts}, words)
		}
		if cmd.Flags().Changed("account") || cmd.Flags().Changed("plan") {
			return fmt.Errorf("%s reaches only the keys of your own account, so leave out --account and --plan", s.Origin("url"))
		}
		deployment, err := s.Client()
		if err != nil {
			return err
		}
		return run(deployed{deployment}, words)
	}
	return cmd
}

type stored struct {
	session *frame.Session
	service *accounts.Service
}

func (k stored) create(ctx context.Context, request accounts.KeyRequest) (accounts.NewKey, error) {
	return k.service.CreateKey(ctx, k.session.Now(), request)
}

func (k stored) list(ctx context.Context, account string) (accounts.KeyList, error) {
	keys, err := k.service.ListKeys(ctx, k.session.Now(), account)
	return accounts.KeyList{Keys: keys}, err
}

func (k stored) revoke(ctx context.Context, keyOrID string) (*accounts.Revoked, error) {
	return k.service.Revoke(ctx, k.session.Now(), "", keyOrID)
}

type deployed struct{ *client.Client }

func (k deployed) create(ctx context.Context, r accounts.KeyRequest) (accounts.NewKey, error) {
	body, err := json.Marshal(accounts.KeyArgs{Role: r.Role, Agent: r.Agent, Label: r.Label, ExpiresInDays: r.ExpiresInDays})
	if err != nil {
		return accounts.NewKey{}, err
	}
	return ask[accounts.NewKey](ctx, k, http.MethodPost, "", body)
}

func (k deployed) list(ctx context.Context, _ string) (accounts.KeyList, error) {
	return ask[accounts.KeyList](ctx, k, http.MethodGet, "", nil)
}

// revoke sends the id, so that no key is ever in a path.
func (k deployed) revoke(ctx context.Context, keyOrID string) (*accounts.Revoked, error) {
	return ask[*accounts.Revoked](ctx, k, http.MethodDelete, "/"+url.PathEscape(accounts.IDOf(keyOrID)), nil)
}

func ask[Result any](ctx context.Context, k deployed, method, suffix string, body []byte) (result Result, err error) {
	reply, err := k.Send(ctx, method, rest.OwnKeysPath+suffix, body)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(reply, &result)
	return result, err
}

// confirm asks the person at the terminal before something that cannot be undone.
func confirm(s *frame.Session, question string) error {
	s.Err.Say("%s Go on? [y/N]", question)
	answer, _ := bufio.NewReader(s.In).ReadString('\n') // The end of input is a no.
	if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}
