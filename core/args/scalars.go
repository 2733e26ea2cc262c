package args

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// unquote returns a JSON string's text, with U+FFFD for bytes that are not UTF-8.
func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value) // The syntax was checked; only bad UTF-8 is left, and that is replaced.
	return string(text)
}

// scalar returns the text of a string or number.
func scalar(value jsontext.Value) (string, bool) {
	switch value.Kind() {
	case '"':
		return unquote(value), true
	case '0':
		return string(value), true
	default:
		return "", false
	}
}

func (d decoder) text(at Place, raw jsontext.Value, r *rule) string {
	text, ok := scalar(raw)
	if !ok || d.Strict && raw.Kind() != '"' && !r.id {
		at.Fail("must be text")
		return ""
	}
	if d.Strict || !r.verbatim {
		text = strings.TrimSpace(text)
	}
	length := float64(utf8.RuneCountInString(text))
	switch {
	case d.Strict && text == "":
		at.Fail("must not be blank")
	case r.sha256 && !isDigest(text):
		at.Fail("must be 64 hexadecimal digits")
	case r.min > 0 && (length < r.min || length > r.max):
		at.Fail("must be %.0f to %.0f characters", r.min, r.max)
	case length > r.max:
		at.Fail("must be at most %.0f characters", r.max)
		return ""
	}
	if r.lower {
		return strings.ToLower(text)
	}
	return text
}

func isDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

// choice returns the choice that a text spells. With no choices, any text is good.
func (decoder) choice(at Place, text string, choices []string) string {
	if len(choices) == 0 || slices.Contains(choices, text) {
		return text
	}
	folded := Fold(strings.TrimSpace(text))
	if index := slices.IndexFunc(choices, func(choice string) bool { return Fold(choice) == folded }); index >= 0 {
		return choices[index]
	}
	at.Fail("must be one of %s", strings.Join(choices, ", "))
	return ""
}

func (d decoder) number(at Place, raw jsontext.Value, r *rule, whole bool) float64 {
	text, _ := scalar(raw)
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	inRange := err == nil && value >= r.min && value <= r.max
	if inRange && (!whole || value == math.Trunc(value)) && (!d.Strict || raw.Kind() == '0') {
		return value
	}
	kind := "number"
	if whole {
		kind = "whole number"
	}
	at.Fail("must be a %s from %s to %s", kind, strconv.FormatFloat(r.min, 'f', -1, 64), strconv.FormatFloat(r.max, 'f', -1, 64))
	return 0
}

func (d decoder) boolean(at Place, raw jsontext.Value) bool {
	text, ok := scalar(raw)
	if !ok {
		text = string(raw)
	}
	word := strings.ToLower(strings.TrimSpace(text))
	yes := slices.Contains([]string{"true", "yes", "1"}, word)
	if !yes && !slices.Contains([]string{"false", "no", "0", ""}, word) || d.Strict && ok {
		at.Fail("must be true or false")
	}
	return yes
}

// time reads what ParseTime does, or Unix seconds or milliseconds.
func (d decoder) time(at Place, raw jsontext.Value) time.Time {
	text, _ := scalar(raw)
	text = strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 1e8 && number < 1e14 && !d.Strict {
		if number < 1e11 {
			number *= 1000
		}
		return time.UnixMilli(int64(number)).UTC()
	}
	parsed, ok := ParseTime(text)
	if !ok {
		at.Fail("must be a time with a zone, such as 2026-03-02T12:00:00Z")
	}
	return parsed
}

// ParseTime reads a time that names its zone, in UTC: RFC 3339, also with a space for the T,
// no seconds or an offset such as +0100, or RFC 1123 with GMT or an offset.
func ParseTime(text string) (time.Time, bool) {
	iso := strings.ReplaceAll(strings.ToUpper(text), " ", "T")
	for _, try := range [...]struct{ layout, text string }{
		{time.RFC3339, iso},
		{"2006-01-02T15:04:05Z0700", iso},
		{"2006-01-02T15:04Z07:00", iso},
		{"2006-01-02T15:04Z0700", iso},
		{"Mon, 2 Jan 2006 15:04:05 -0700", strings.Replace(text, " GMT", " +0000", 1)},
	} {
		parsed, err := time.Parse(try.layout, try.text)
		parsed = parsed.UTC()
		if err == nil && parsed.Year() >= 1 && parsed.Year() <= 9999 {
			return parsed, true
		}
	}
	return time.Time{}, false
}
