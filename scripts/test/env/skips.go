package env

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// SkipsVariable names the file in which skipped tests are noted. `go test` prints a skip only with -v, so `make test`
// prints this file at its end.
const SkipsVariable = "HANDOFFWATCH_TEST_SKIPS"

// noteSkip records what a test lacks, if a file is named.
func noteSkip(what string) error {
	path := os.Getenv(SkipsVariable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(strings.Fields(what), " ") + "\n")
	return errors.Join(err, file.Close())
}

// ReportSkips has a line for each thing that was noted in a file.
func ReportSkips(path string) (string, error) {
	noted, err := os.ReadFile(path)
	var report strings.Builder
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(noted)))) {
		report.WriteString("SKIPPED some tests. Missing: " + line)
	}
	return report.String(), err
}
