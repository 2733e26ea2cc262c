package frame

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoffwatch/core/machine/harness"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/settings"
)

// KeyVariable holds the key for --url. It has no flag, since other users can read a process's arguments.
const KeyVariable = "HANDOFFWATCH_KEY"

// shared holds the flags that every command takes.
type shared struct {
	data, table, url string
	publicURL        string
	allowLocalURLs   bool
	nowText          string
	fixed            time.Time // Zero means the wall clock.
}

func (s *Session) addSharedFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.data, "data", "", "Keep state in a SQLite file in `DIR` (default: your state folder)")
	flags.StringVar(&s.table, "table", "", "Keep state in the DynamoDB table `NAME`")
	flags.StringVar(&s.url, "url", "", "Call the deployment at `URL`, with the key in "+KeyVariable)
	flags.StringVar(&s.nowText, "now", "", "Fix the clock at `TIME`, such as 2026-03-02T12:00:00Z")
	flags.StringVar(&s.publicURL, "public-url", "", "`URL` at which people reach serve or up, for the answer links in questions")
	flags.BoolVar(&s.allowLocalURLs, "allow-local-urls", false, "Let webhooks and sources use http and private addresses")
	flags.BoolVar(&s.JSON, "json", false, "Print the result as JSON")
}

// normalize lets a flag be spelled as its tool's argument is, and a repeated one in the singular.
func normalize(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "_", "-")
	if name == "webhook" || name == "route" || name == "source-header" {
		name += "s"
	}
	return pflag.NormalizedName(name)
}

// Variable is the environment variable that stands for a flag.
func Variable(flag string) string {
	return "HANDOFFWATCH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Key is the key for --url.
func (s *Session) Key() string { return harness.Variable(s.getenv, KeyVariable) }

// Origin names the flag or the variable that gave a flag its value, for an error about that value.
func (s *Session) Origin(flag string) string {
	if origin, ok := s.origins[flag]; ok {
		return origin
	}
	return "--" + flag
}

// Typed reports whether a flag was given on the command line, and not by its variable.
func (s *Session) Typed(flag string) bool { return s.origins[flag] == "--"+flag }

// readVariables gives each flag that was not typed its variable's value. It runs after
// parsing and leaves the defaults alone, so help cannot show what a variable holds.
func (s *Session) readVariables(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) { s.origins[flag.Name] = "--" + flag.Name })
	// A typed choice of store beats the variables of all three.
	ignored := map[string]bool{"help": true, "version": true}
	if s.Typed("data") || s.Typed("table") || s.Typed("url") {
		ignored["data"], ignored["table"], ignored["url"] = true, true, true
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := Variable(flag.Name)
		value := strings.TrimSpace(harness.Variable(s.getenv, variable))
		if value == "" || flag.Changed || ignored[flag.Name] || err != nil {
			return
		}
		if flag.Value.Type() == "bool" {
			value = cmp.Or(booleanWords[strings.ToLower(value)], value)
		}
		s.origins[flag.Name] = variable
		if flags.Set(flag.Name, value) != nil {
			err = badValue(variable, flag)
		}
	})
	return err
}

// zoneFlag is the argument in which a command gives a tool this machine's zone. The commands call and mcp pass on only what they are given.
const zoneFlag = "default-timezone"

func hideZoneFlags(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if flag := cmd.Flags().Lookup(zoneFlag); flag != nil {
			flag.Hidden = true
			cmd.Flag("timezone").Usage = "IANA zone for hours, and times that name none. By default the board's saved one, else this machine's."
		}
	}
}

func (s *Session) useMachineZone(flags *pflag.FlagSet) error {
	if flags.Lookup(zoneFlag) == nil || flags.Changed(zoneFlag) || flags.Changed("timezone") {
		return nil
	}
	if zone := project.Timezone(s.getenv("TZ")); zone != "" {
		return flags.Set(zoneFlag, zone)
	}
	return nil
}

var booleanWords = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func (s *Session) checkShared() error {
	var chosen []string
	for _, place := range [][2]string{{"data", s.data}, {"table", s.table}, {"url", s.url}} {
		origin, given := s.origins[place[0]]
		if given && place[1] == "" {
			// Most likely an unset shell variable: the default store would be the wrong one.
			return fmt.Errorf("%s: must not be empty", origin)
		} else if given {
			chosen = append(chosen, origin)
		}
	}
	if len(chosen) > 1 {
		return fmt.Errorf("%s each choose a store: give only one", strings.Join(chosen, " and "))
	}
	if s.publicURL != "" && (settings.CheckURL(s.publicURL) != nil || strings.ContainsAny(s.publicURL, "?#@")) {
		return fmt.Errorf("%s: must be a URL with no query or user name, such as https://watch.example.com", s.Origin("public-url"))
	}
	origin, given := s.origins["now"]
	if !given {
		return nil
	}
	fixed, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(s.nowText)), " ", "T", 1))
	if err != nil || fixed.Unix() <= 0 || fixed.UTC().Year() > 9000 {
		return fmt.Errorf("%s: must be a time after 1970 with a zone, such as 2026-03-02T12:00:00Z", origin)
	}
	if s.Remote() {
		return fmt.Errorf("%s cannot be used with %s: a deployment keeps its own clock", origin, s.Origin("url"))
	}
	s.fixed = fixed.UTC()
	return nil
}

// Now reads the clock, which --now fixes.
func (s *Session) Now() time.Time {
	if s.ClockFixed() {
		return s.fixed
	}
	if s.clock != nil {
		return s.clock().UTC()
	}
	return time.Now().UTC()
}

// Minutes ticks once a minute from now.
func (s *Session) Minutes() <-chan time.Time {
	if s.minutes == nil {
		return time.Tick(time.Minute)
	}
	return s.minutes
}

// RealTime reports whether the minutes pass by themselves, and not at a test's word.
func (s *Session) RealTime() bool { return s.minutes == nil }

// ClockFixed reports whether --now was given.
func (s *Session) ClockFixed() bool { return !s.fixed.IsZero() }

// Remote reports whether tools are called on a deployment.
func (s *Session) Remote() bool { return s.url != "" }

// Table is the name of the DynamoDB table, or "" if the store is another.
func (s *Session) Table() string { return s.table }

// URL is the deployment's address, or "".
func (s *Session) URL() string { return s.url }

// PublicURL is the value of --public-url, with no slash at its end.
func (s *Session) PublicURL() string { return strings.TrimRight(s.publicURL, "/") }

// StoreFlags are the flags that lead another run, in any folder, to this session's store. The default store needs none.
func (s *Session) StoreFlags() ([]string, error) {
	switch {
	case s.Remote():
		_, err := s.Client() // It refuses a URL that holds a key.
		return []string{"--url", s.url}, err
	case s.table != "":
		return []string{"--table", s.table}, nil
	case s.data == "":
		return nil, nil
	}
	folder, err := s.DataFolder()
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
	return []string{"--data", folder}, err
}

// Project finds the project that a folder belongs to.
func (s *Session) Project(folder string) project.Project {
	return project.Of(folder, cmp.Or(s.getenv("HOME"), s.getenv("USERPROFILE")))
}

// Boards chooses the board of a command that was given none.
func (s *Session) Boards() *project.Boards {
	data, _ := s.DataFolder() // A deployment can be called from where there is no home folder.
	return &project.Boards{Data: data, Store: strings.TrimRight(s.url, "/") + s.table, Call: s.Call, Warn: s.Warn}
}

// DataFolder is --data, or where this system keeps a user's state.
func (s *Session) DataFolder() (string, error) { return project.DataFolder(s.data, s.getenv) }
