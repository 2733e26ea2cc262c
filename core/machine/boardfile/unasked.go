package boardfile

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"

	"handoffwatch/core/machine/project"
	"handoffwatch/core/text"
)

const askForIt = "Watch this project with up --source-command '" + beadsExport + "'"

var (
	// beadsHost finds a server's name in the settings of beads, whether those are JSON, YAML or variables.
	beadsHost = text.Pattern(`(?i)(?:dolt_server_host|\bhost)["']?\s*[:=]\s*["']?([^\s"',}]*)`)
	// beadsLogin matches the lines of a .env that only say how to sign in. bd takes on every variable of that file,
	// and many name a command: its own BEADS_DOLT_CREDENTIAL_COMMAND, and those of git, a shell or the loader.
	beadsLogin = text.Pattern(`^(?:export\s+)?(?:BEADS_DOLT_(?:PASSWORD|PORT|AUTO_START|SHARED_SERVER|` +
		`SERVER_(?:HOST|PORT|USER|MODE|DATABASE|TLS))|DOLT_REMOTE_(?:USER|PASSWORD)|(?:BEADS|BD)_ACTOR)\s*[=:]`)
)

// checkUnaskedExport refuses a bd export that would run a command, or reach another machine, on the word of the repository's files.
func checkUnaskedExport(folder string, getenv func(string) string) error {
	hostIsGiven := getenv("BEADS_DOLT_SERVER_HOST") != "" // It beats the files.
	for _, beads := range beadsFolders(folder) {
		for _, name := range []string{"metadata.json", "config.yaml", "config.local.yaml", ".env"} {
			lines, err := settingLines(filepath.Join(beads, name))
			if err != nil {
				return fmt.Errorf(".beads/%s cannot be read, so the background watcher does not run %s", name, beadsExport)
			}
			for _, line := range lines {
				if name == ".env" && !beadsLogin().MatchString(line) {
					return fmt.Errorf(".beads/.env sets more than a server's address and sign-in, and so could make %s run a command. "+
						"The background watcher does not take that on a repository's word. %s", beadsExport, askForIt)
				}
			}
			if !hostIsGiven && namesAnotherMachine(strings.Join(lines, "\n")) {
				return fmt.Errorf(".beads/%s names a server on another machine, which the background watcher does not call "+
					"on a repository's word. %s, or set BEADS_DOLT_SERVER_HOST for start", name, askForIt)
			}
		}
	}
	return nil
}

// beadsFolders lists those from which bd may take its settings, when it is run in a folder.
func beadsFolders(folder string) (all []string) {
	in := project.Of(folder, "")
	for _, above := range append(in.Folders(), filepath.Join(in.Root, in.Subfolder())) {
		all = append(all, filepath.Join(above, ".beads"))
		redirect, _ := settingLines(filepath.Join(above, ".beads", "redirect")) // bd does not follow one that it cannot read.
		switch {
		case len(redirect) == 0:
		case filepath.IsAbs(redirect[0]):
			all = append(all, redirect[0])
		default:
			all = append(all, filepath.Join(above, redirect[0]))
		}
	}
	return all
}

// settingLines leaves out blank lines and comments. A file that is not there has none.
func settingLines(path string) (lines []string, err error) {
	if !exists(path) {
		return nil, nil
	}
	content, err := readFile(path)
	plain := strings.TrimPrefix(string(content), text.BOM)
	for line := range strings.FieldsFuncSeq(plain, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines, err
}

func namesAnotherMachine(settings string) bool {
	for _, match := range beadsHost().FindAllStringSubmatch(settings, -1) {
		if address, _ := netip.ParseAddr(match[1]); match[1] != "" && match[1] != "localhost" && !address.IsLoopback() {
			return true
		}
	}
	return false
}
