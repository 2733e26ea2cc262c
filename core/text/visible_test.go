package text

import "testing"

func TestNoCommandLooksLikeAnother(t *testing.T) {
	for command, want := range map[string]string{
		"cat <in >out 'é 界'\n\tls":     "cat <in >out 'é 界'\n\tls",
		"rm x\rls\x1b[2K\x7f":          "rm x<U+000D>ls<U+001B>[2K<U+007F>",
		"a\u202eb\u2066c\u2028":        "a<U+202E>b<U+2066>c<U+2028>",
		"echo \u200b.bashrc":           "echo <U+200B>.bashrc",
		"echo <U+200B>.bashrc":         "echo <U+003C>U+200B>.bashrc",
		"ls\u2800# ; rm x\u00a0\u3164": "ls<U+2800># ; rm x<U+00A0><U+3164>",
		"echo \u02bc; rm x; \u2019":    "echo <U+02BC>; rm x; <U+2019>",
		"mv \u05d0 \u0628":             "mv <U+05D0> <U+0628>",
	} {
		if got := LeftToRight(Visible(command)); got != want {
			t.Errorf("%q is shown as %q, want %q", command, got, want)
		}
	}
}
