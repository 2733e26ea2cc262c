package delivery

import (
	"context"
	"slices"

	"handoffwatch/core/outbound/webhook"
	"handoffwatch/core/service/board"
)

// routes is the channel of webhooks. One call makes one POST to each route, however many steps that has.
type routes struct{}

func routeOf(settings *board.Settings, to board.Recipient) webhook.Route {
	switch {
	case to.Role == board.RolePerson:
		return settings.RouteOfPerson()
	case to.Role == board.RoleAgent && to.Agent != "":
		return settings.RouteOf(to.Agent)
	}
	return webhook.Route{}
}

func (routes) reaches(ways Ways, to board.Recipient) bool {
	return routeOf(ways.settings, to).URL != ""
}

func (routes) accept(out *outbox, index int, to board.Recipient) int {
	route := routeOf(out.settings, to)
	p := out.push(index, board.ByRoute, route)
	if step := &out.entry.Steps[index]; to.Copy && step.Via == p.number() {
		step.OneRoute = true
	}
	if to.Role == board.RolePerson {
		p.Shared = sharedWithAgent(out.settings, route)
	}
	return p.number()
}

// sharedWithAgent reports whether the person's route is an agent's too. A chat channel is read by people, whoever it is named for.
func sharedWithAgent(settings *board.Settings, route webhook.Route) bool {
	if slices.Contains([]webhook.Kind{webhook.Slack, webhook.Discord, webhook.Ntfy, webhook.Teams}, route.Kind) {
		return false
	}
	return slices.ContainsFunc(settings.RoutedAgents(), func(agent string) bool { return settings.RouteOf(agent).URL == route.URL })
}

func (routes) ready(*Service, *parcel) bool { return true }

func (routes) send(ctx context.Context, s *Service, p *parcel) error {
	message, err := s.compose(ctx, p)
	if err != nil {
		return err
	}
	return s.record(ctx, p, s.Sender.Send(ctx, p.now, message))
}
