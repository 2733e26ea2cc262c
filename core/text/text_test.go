package text

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUTF8(t *testing.T) {
	long := strings.Repeat("é\xeb", 5000)
	for input, want := range map[string]string{
		"zo\xeb é": "zoë é", BOM + "zo\xeb": "zoë", BOM + BOM + "a": "a", "kept \ufffd": "kept \ufffd", "cut \xc3": "cut Ã",
		"\xfe\xff\xd8\x3d\xde\x00": "😀", "\xff\xfea\x00\xeb\x00": "aë",
		long: strings.Repeat("éë", 5000),
	} {
		if got := string(UTF8([]byte(input))); got != want {
			t.Errorf("%.40q: got %.40q", input, got)
		}
	}
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	for input, cause := range map[string]string{
		"a\x00b\x00": "save it as UTF-8", "\x00a\x00\xeb": "save it as UTF-8", "a\x00\x00\x00": "save it as UTF-8",
		"\x00\x00\xfe\xff\x00\x00\x00a": "save it as UTF-8", "\xff\xfe\x00\x00a\x00\x00\x00": "save it as UTF-8",
		"\xff\xfea\x00b": "cut off", "\xff\xfea\x00\x1a\x00": "Ctrl-Z",
	} {
		for _, read := range []func([]byte) ([]byte, error){Decode, Narrow} {
			if got, err := read([]byte(input)); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: got %q, %v", input, got, err)
			}
		}
	}
}

func TestStringEnd(t *testing.T) {
	for rest, want := range map[string]struct {
		end   int
		plain bool
	}{`é" "`: {2, true}, `a\"b\\" "`: {6, false}, "\t\"": {1, false}, `ab`: {2, true}, `ab\`: {4, false}} {
		for pad := range 20 {
			end, plain := StringEnd(strings.Repeat("x", pad)+rest, 0)
			if end != pad+want.end || plain != want.plain {
				t.Errorf("%q after %d bytes: got %d, %v", rest, pad, end, plain)
			}
		}
	}
}

func TestNestsDeeperAgreesWithCountingByteByByte(t *testing.T) {
	signs := []string{"[", "{", "]", "}", `"`, `"`, `\`, "a", "abcde", "|", "^", "_", "~", "z", "#", "\xfb", "\xa2", "\xdc", "\x02", ";"}
	rapid.Check(t, func(t *rapid.T) {
		json := strings.Join(rapid.SliceOfN(rapid.SampledFrom(signs), 100, 200).Draw(t, "json"), "")
		depth, deepest := 0, 0
		for at := 0; at < len(json); at++ {
			switch json[at] {
			case '"':
				at, _ = StringEnd(json, at+1)
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			}
			deepest = max(deepest, depth)
		}
		if NestsDeeper([]byte(json), deepest) || deepest > 0 && !NestsDeeper([]byte(json), deepest-1) {
			t.Fatalf("%q nests %d deep", json, deepest)
		}
	})
}

func TestLine(t *testing.T) {
	if got := Line("a\r\nb\u2028\x1b[1m\u202ezoë\xff"); got != "a  b \ufffd[1m\ufffdzoë\ufffd" {
		t.Errorf("got %q", got)
	}
}
