//go:build !linux

package process

// Confined reports whether this process is known to be in a sandbox, which this system does not say.
func Confined() bool { return false }
