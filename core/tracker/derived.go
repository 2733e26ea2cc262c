package tracker

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// derivedKey names, beside a list that Fit has written again, the format that its rows were derived from.
const derivedKey = "readas"

// derivedFormats are those whose files have no rows, so that we write them.
var derivedFormats = []*format{&checklistFormat, &bmad}

// appendRow appends a JSON object of names and their texts. It leaves out the empty ones.
func appendRow(rows []byte, namesAndTexts ...string) []byte {
	separator := byte('{')
	for i := 0; i < len(namesAndTexts); i += 2 {
		if namesAndTexts[i+1] != "" || i == 0 {
			// Both are valid UTF-8, which is all that AppendQuote checks.
			rows, _ = jsontext.AppendQuote(append(rows, separator), namesAndTexts[i])
			rows, _ = jsontext.AppendQuote(append(rows, ':'), namesAndTexts[i+1])
			separator = ','
		}
	}
	return append(rows, '}')
}

// addDerived adds the rows that appendRow wrote.
func (l *listing) addDerived(f *format, rows []byte) error {
	values, err := l.parse(rows, true)
	if err != nil {
		return err
	}
	l.format = f
	return l.addParts(values, false, 0)
}

// idOfText makes an id that a person can type, such as fix-the-login. Emphasis, punctuation and emoji make no difference to it.
func idOfText(words string) string {
	const maxWords = 40 // In characters.
	slug := strings.Join(strings.FieldsFunc(strings.Map(unicode.ToLower, words), func(char rune) bool {
		return !isWordy(char) && char != '+' && char != '#' || char == '\ufe0f'
	}), "-")
	if !longer(slug, maxWords) {
		return cmp.Or(slug, "item")
	}
	start := fmt.Sprintf("%.*s", maxWords, slug)
	if lastWord := strings.LastIndexByte(start, '-'); lastWord > 0 {
		start = start[:lastWord]
	}
	return start + "-" + shortSum(slug)
}

func shortSum(words string) string {
	return fmt.Sprintf("%06x", crc32.ChecksumIEEE([]byte(words))>>8)
}

// uniqueIDs keeps tasks with equal ids apart. It counts the uses of each.
type uniqueIDs map[string]int

// take returns the id itself for its first task. Later ones are told apart by their titles and parents, and only then by their order.
func (u *uniqueIDs) take(id, title, parent string) string {
	if (*u)[id] > 0 {
		id += "~" + shortSum(idOfText(title)+" "+parent)
	}
	uses := (*u)[id] + 1
	put((*map[string]int)(u), id, uses)
	if uses > 1 {
		id += "~" + strconv.Itoa(uses)
	}
	return id
}
