package webhook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"handoffwatch/core/args"
	"handoffwatch/core/outbound"
	"handoffwatch/core/task"
)

const (
	// MaxRoutes is the most agents that a board has routes to.
	MaxRoutes = 50
	// maxHeaderBytes is for all of one route's headers. A schedule's routes are read with its board on every call.
	maxHeaderBytes = 4096
)

// Choices lists the kinds.
func (Kind) Choices() (names []string) {
	for _, kind := range slices.Sorted(maps.Keys(notifiers)) {
		names = append(names, string(kind))
	}
	return names
}

// Check notes the mistakes of a route that is an argument. With no kind, the URL's host picks one.
func (r *Route) Check(c *args.Checker) {
	outbound.CheckArgument(c, &r.URL)
	r.Kind = cmp.Or(r.Kind, RouteTo(r.URL).Kind)
	size := 0
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		size += len(name) + len(r.Headers[name])
		if slices.Contains([]string{"content-type", "webhook-id", "webhook-timestamp", "webhook-signature"}, strings.ToLower(name)) {
			c.Field(&r.Headers).Key(name).Fail("cannot be set")
		}
	}
	if size > maxHeaderBytes {
		c.Field(&r.Headers).Fail("must be at most %d bytes in all", maxHeaderBytes)
	}
	if len(c.Unknown) > 0 {
		c.Fail("takes only kind, url and headers")
	}
}

// Routes maps agents, or "*", to their routes.
type Routes map[string]Route

// Check makes each key a task.NameKey.
func (r *Routes) Check(c *args.Checker) {
	_, hasURL := (*r)["url"]
	_, hasKind := (*r)["kind"]
	if hasURL && hasKind {
		c.Overrule(`must map each agent, or "*", to its route, such as {"*": {"kind": ..., "url": ...}}`)
		return
	}
	*r = byAgent(c, *r, Route.Equal, "route")
}

// URLs is the short form of Routes.
type URLs map[string]string

// Check makes each key a task.NameKey.
func (u *URLs) Check(c *args.Checker) {
	for _, name := range slices.Sorted(maps.Keys(*u)) {
		(*u)[name] = strings.TrimSpace((*u)[name])
		if err := outbound.CheckURL((*u)[name], c.LocalURLs); err != nil {
			c.Key(name).Fail("%v", err)
		}
	}
	*u = byAgent(c, *u, func(a, b string) bool { return a == b }, "URL")
}

func byAgent[V any](c *args.Checker, written map[string]V, equal func(a, b V) bool, noun string) map[string]V {
	keyed := make(map[string]V, len(written))
	for _, name := range slices.Sorted(maps.Keys(written)) {
		agent := task.NameKey(name)
		if agent == "" || args.ShowKey(name) != name {
			c.Key(name).Overrule("must be named for an agent, in 1 to %d characters", task.MaxName)
		} else if earlier, twice := keyed[agent]; twice && !equal(earlier, written[name]) {
			c.Key(name).Fail("names the same agent as another entry, with another %s", noun)
		}
		keyed[agent] = written[name]
	}
	return keyed
}
