package boardfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnUnaskedExportTakesOnlyASignInFromTheRepository(t *testing.T) {
	const command, runs, calls = "BEADS_DOLT_CREDENTIAL_COMMAND=./login\n", "run a command", "another machine"
	for name, c := range map[string]struct {
		files      map[string]string
		host, want string
	}{
		"no settings": {},
		"a sign-in": {files: map[string]string{
			"api/.beads/.env": "\ufeff# Local.\r\n\r\nexport BEADS_DOLT_PASSWORD='a b'\r\nBEADS_DOLT_SERVER_HOST = 127.0.0.1\r\n",
		}},
		"bd's own command":    {files: map[string]string{"api/.beads/.env": command}, want: runs},
		"a shell's":           {files: map[string]string{"api/.beads/.env": "BEADS_DOLT_PORT=1\rBASH_ENV: ./login"}, want: runs},
		"beside a given host": {files: map[string]string{"api/.beads/.env": command}, host: "db.example", want: runs},
		"in a folder above":   {files: map[string]string{".beads/.env": command}, want: runs},
		"behind a redirect":   {files: map[string]string{"api/.beads/redirect": "# Moved.\nthere\n", "api/there/.env": command}, want: runs},
		"another host":        {files: map[string]string{"api/.beads/metadata.json": "{\"dolt_server_host\":\n\"db.example\"}"}, want: calls},
		"the user's host":     {files: map[string]string{"api/.beads/config.yaml": "dolt:\n  host: db.example"}, host: "db.example"},
	} {
		top := t.TempDir()
		write := func(file, content string) {
			path := filepath.Join(top, file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		write(".git/HEAD", "ref: refs/heads/main\n")
		write("api/.beads/README.md", "")
		for file, content := range c.files {
			write(file, content)
		}
		err := checkUnaskedExport(filepath.Join(top, "api"), func(string) string { return c.host })
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
