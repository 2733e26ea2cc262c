package readiness

import (
	"regexp"
	"strings"
	"unicode"
)

// passage is a paragraph, a heading or a bullet's text, as written.
type passage struct {
	text    string
	words   []word
	targets []target
	// bullet is the list item that holds it, or nil.
	bullet *bullet
}

// word is a run of letters and digits.
type word struct {
	lower      string
	start, end int
	// inName says that it is part of a path, a URL or a call, and so is not prose.
	inName bool
}

func newPassage(text string, item *bullet) *passage {
	p := &passage{text: text, bullet: item}
	names := p.findTargets()
	start := -1
	for offset, r := range text + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			if start < 0 {
				start = offset
			}
			continue
		}
		if start >= 0 {
			for len(names) > 0 && names[0][1] <= start {
				names = names[1:]
			}
			p.words = append(p.words, word{strings.ToLower(text[start:offset]), start, offset, len(names) > 0 && names[0][0] <= start})
			start = -1
		}
	}
	return p
}

// at returns the word at an index in lower case, or "" past either end.
func (p *passage) at(i int) string {
	if i < 0 || i >= len(p.words) {
		return ""
	}
	return p.words[i].lower
}

// gap returns what stands between a word and the one before it.
func (p *passage) gap(i int) string {
	if i == 0 {
		return p.text[:p.words[0].start]
	}
	return p.text[p.words[i-1].end:p.words[i].start]
}

// span returns the text from one word to another, both included.
func (p *passage) span(first, last int) string { return p.text[p.words[first].start:p.words[last].end] }

// startsSentence reports whether a word is the first of its sentence.
func (p *passage) startsSentence(i int) bool {
	gap := p.gap(i)
	return i == 0 || strings.ContainsAny(gap, ".!?:;") && strings.ContainsAny(gap, " \n") || strings.HasPrefix(gap, "] ")
}

// match returns how many words from an index on form an entry of a vocabulary: the most, or 0.
func (p *passage) match(i int, v vocabulary) int {
	if !v.begins(p.at(i)) {
		return 0
	}
	phrase, longest := "", 0
	for n := 1; n <= longestPhrase && i+n <= len(p.words); n++ {
		if n > 1 {
			if strings.Trim(p.gap(i+n-1), " \n-") != "" {
				break
			}
			phrase += " "
		}
		phrase += p.at(i + n - 1)
		if v.has(phrase) {
			longest = n
		}
	}
	return longest
}

// passages is a part of a request.
type passages []*passage

// find quotes each entry of a vocabulary that keep accepts.
func (ps passages) find(v vocabulary, keep func(p *passage, i int) bool) []string {
	var found []string
	for _, p := range ps {
		for i := range p.words {
			if n := p.match(i, v); n > 0 && keep(p, i) {
				found = append(found, p.span(i, i+n-1))
			}
		}
	}
	return found
}

// prose quotes each entry of a vocabulary that is not part of a name.
func (ps passages) prose(v vocabulary) []string {
	return ps.find(v, func(p *passage, i int) bool { return !p.words[i].inName })
}

// matches quotes each passage's first match of an expression.
func (ps passages) matches(expression *regexp.Regexp) []string {
	var found []string
	for _, p := range ps {
		if match := expression.FindString(p.text); match != "" {
			found = append(found, match)
		}
	}
	return found
}

// bullets returns each list item once.
func (ps passages) bullets() []*bullet {
	var bullets []*bullet
	seen := map[*bullet]bool{nil: true}
	for _, p := range ps {
		if !seen[p.bullet] {
			seen[p.bullet] = true
			bullets = append(bullets, p.bullet)
		}
	}
	return bullets
}
