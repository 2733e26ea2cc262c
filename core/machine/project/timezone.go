package project

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/thlib/go-timezone-local/tzlocal"
)

// Timezone is the IANA name of this machine's zone, or "" for UTC. tz is the variable TZ, which beats the system's setting.
func Timezone(tz string) string {
	name := strings.TrimPrefix(tz, ":")
	if name == "" || name == "/etc/localtime" {
		name, _ = tzlocal.LocalTZ() // A zone with no name is dealt with below.
	}
	if _, inFolder, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = strings.TrimPrefix(inFolder, "posix/")
	}
	if _, err := time.LoadLocation(cmp.Or(name, "none")); err != nil || name == "Local" {
		name = offsetZone(time.Now())
	}
	if strings.TrimPrefix(name, "Etc/") == "UTC" {
		return ""
	}
	return name
}

// offsetZone names a zone by its present offset. A container that is given a copy of /etc/localtime has no other name for it.
func offsetZone(now time.Time) string {
	_, seconds := now.Zone()
	if seconds == 0 || seconds%3600 != 0 {
		return "UTC"
	}
	return fmt.Sprintf("Etc/GMT%+d", -seconds/3600) // These names count westward.
}
