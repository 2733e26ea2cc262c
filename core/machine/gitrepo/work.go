package gitrepo

import "context"

// Uncommitted lists the paths that differ from the last commit, from the top of the work tree. A new folder is one path.
func (r Repo) Uncommitted(ctx context.Context) ([]string, error) {
	// An agent may be running git at this moment, so its index is not locked.
	entries, err := r.names(ctx, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=normal", "--ignore-submodules=all")
	for i, entry := range entries {
		entries[i] = entry[min(len(entry), len("XY ")):]
	}
	return entries, err
}
