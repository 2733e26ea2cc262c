package env

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const motoVersion = "5.1.22"

// Moto returns the URL of Moto's server, an SQS that others wrote. It ends with the test.
func Moto(t testing.TB) string {
	t.Helper()
	command := motoCommand(t)
	addresses, err := FreeAddresses(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := strings.Cut(addresses[0], ":")
	command = append(command, "--host", host, "--port", port)
	server, err := Launch(t.Context(), t.TempDir(), []string{"AWS_EC2_METADATA_DISABLED=true"}, addresses, command...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return "http://" + addresses[0]
}

// motoCommand finds the server on PATH, or else installs it from conda-forge.
func motoCommand(t testing.TB) []string {
	t.Helper()
	if path, err := exec.LookPath("moto_server"); err == nil {
		return []string{path}
	}
	bin := fromConda(t, "moto_server", "moto", motoVersion)
	// The script's first line names the folder as it was during the install, so Python is started by its own path.
	return []string{filepath.Join(bin, "python"), filepath.Join(bin, "moto_server")}
}
