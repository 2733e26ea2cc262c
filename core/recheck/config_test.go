package recheck

import (
	"strings"
	"testing"
)

func TestTheConfigurationInEachEncoding(t *testing.T) {
	const text = `{"suites": [{"name": "unité", "run": "true", "format": "exit-status"}]}`
	wide := []byte{0xff, 0xfe}
	for _, char := range text {
		wide = append(append(wide, strings.ReplaceAll(string(char), "é", "\xe9")...), 0)
	}
	for _, file := range []string{text, "\ufeff" + text, string(wide), strings.ReplaceAll(text, "é", "\xe9")} {
		if config, err := ParseConfig([]byte(file)); err != nil || config.Suites[0].Name != "unité" {
			t.Errorf("%q: %+v, %v", file, config, err)
		}
	}
}
