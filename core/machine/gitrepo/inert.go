package gitrepo

import (
	"context"
	"fmt"
	"os"
	"strconv"
)

// commandSettings matches the settings, under names of a repository's own choosing, that make git run a command as it reads.
const commandSettings = `^(filter\..*\.(clean|smudge|process|required)|diff\..*\.(textconv|command)|` +
	`diff\.external|hook\..*\.(command|event))$`

// InertVariables keep git, whoever runs it in a folder, from running a command or reaching a host that the repository's settings name.
// A folder that came as an archive has the settings of whoever made it.
func InertVariables(ctx context.Context, dir string) []string {
	settings := [][2]string{
		{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"log.showSignature", "false"}, {"diff.ignoreSubmodules", "all"},
	}
	// Git fails if nothing matches. Where it cannot read its settings, it does nothing else either.
	names, _ := Repo{Root: dir}.names(ctx, "config", "-z", "--name-only", "--get-regexp", commandSettings)
	for _, name := range names {
		settings = append(settings, [2]string{name, ""})
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // The user's own come first, if there are any.
	variables := []string{"GIT_ALLOW_PROTOCOL=none"}
	for _, setting := range settings {
		variables = append(variables,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(variables, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// Inert is the repository at a folder, for a watcher: nobody has asked it to trust that repository.
// Give status and diff --ignore-submodules=all, since a submodule has settings of its own.
func Inert(ctx context.Context, dir string) Repo {
	return Repo{Root: dir, variables: InertVariables(ctx, dir)}
}
