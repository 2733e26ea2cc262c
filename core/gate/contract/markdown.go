package contract

import (
	"fmt"
	"strings"

	"handoffwatch/core/gate/readiness"
	"handoffwatch/core/text"
)

// Marker is the name of the file that an export writes last. A folder without it is not a whole contract.
const Marker = "COMPLETE"

const maxSlug = 40

// File is one file of an export. Its name has no separator.
type File struct {
	Name, Text string
}

// Files returns the contract as Markdown, in the order in which to write it.
func (s Sealed) Files() []File {
	leaves := s.Leaves()
	var files []File
	var index strings.Builder
	for i, leaf := range leaves {
		// The position keeps apart ids that differ only in case or punctuation, and shields names such as CON.
		stem := fmt.Sprintf("%02d-%s", i+1, slug(leaf.ID))
		criteria := File{stem + ".done.md", lines(leaf.DoneCriteria)}
		files = append(files, File{stem + ".md", leafPage(leaf, criteria.Name)}, criteria)
		fmt.Fprintf(&index, "%d. [%s](%s.md)\n", i+1, plain(leaf.Title), stem)
	}
	files = append([]File{{"request.md", s.requestPage(index.String())}}, files...)
	marker := "sha256 " + s.SHA256 + "\n"
	for _, file := range files {
		marker += file.Name + "\n"
	}
	return append(files, File{Marker, marker})
}

func (s Sealed) requestPage(index string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Request %s\n\n", plain(s.RequestID))
	fact(&page, "Source", s.Source.Kind)
	fact(&page, "Repository", s.Source.Repo)
	if s.Source.IssueNumber != 0 {
		fact(&page, "Issue", fmt.Sprint(s.Source.IssueNumber))
	}
	fact(&page, "URL", s.Source.IssueURL)
	fact(&page, "Readiness", summary(s.Readiness))
	fact(&page, "SHA-256", s.SHA256)
	// The request comes last, so that a fence left open in it swallows nothing of ours.
	fmt.Fprintf(&page, "\n## Leaves\n\n%s\n## Request\n\n%s", index, lines(s.RequestText))
	return page.String()
}

func leafPage(leaf Leaf, criteriaFile string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n", plain(leaf.Title))
	fact(&page, "Leaf", leaf.ID)
	fact(&page, "Order", fmt.Sprint(leaf.Order))
	fact(&page, "Depends on", strings.Join(leaf.DependsOn, ", "))
	fact(&page, "Task", leaf.TaskID)
	fact(&page, "Board", leaf.Board)
	fact(&page, "Readiness", summary(leaf.Readiness))
	fmt.Fprintf(&page, "- Done criteria: [%s](%[1]s)\n\n## Goal\n\n%s", criteriaFile, paragraph(leaf.Goal))
	list := func(title string, entries []string, show func(string) string) {
		if len(entries) > 0 {
			fmt.Fprintf(&page, "\n## %s\n\n", title)
		}
		for _, entry := range entries {
			fmt.Fprintf(&page, "- %s\n", show(entry))
		}
	}
	list("In scope", leaf.InScope, plain)
	list("Out of scope", leaf.OutOfScope, plain)
	list("Assumptions", leaf.Assumptions, plain)
	list("Stop and ask when", leaf.EscalationConditions, plain)
	list("Cases that must pass", leaf.MustPass, code)
	list("Paths that must not be touched", leaf.MustNotTouch, code)
	return page.String()
}

func fact(page *strings.Builder, name, value string) {
	if value != "" {
		fmt.Fprintf(page, "- %s: %s\n", name, plain(value))
	}
}

func summary(r *readiness.Summary) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("clarity %s, granularity %s, verifiability %s, risk %s, dependency %s",
		r.Clarity, r.Granularity, r.Verifiability, r.Risk, r.Dependency)
}

var (
	escaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "<", `\<`, "```", "\\`\\`\\`", "~~~", `\~\~\~`)
	// blockMark matches what would make a line a heading, a quote, a list or a rule.
	blockMark = text.Pattern(`^[-#>+*=_|]`)
)

// plain keeps users' text on one line, and keeps it from becoming a link, a tag, a fence or a heading.
func plain(value string) string {
	line := strings.Join(strings.Fields(text.Line(value)), " ")
	return blockMark().ReplaceAllString(escaper.Replace(line), `\$0`)
}

// code shows a glob as inline code, where its stars stay stars.
func code(glob string) string {
	if strings.Contains(glob, "`") {
		return strings.ReplaceAll(plain(glob), "`", "'")
	}
	return "`" + text.Line(glob) + "`"
}

// paragraph shows users' text of several lines as a quotation, so that none can pass for a line of the page.
func paragraph(value string) string {
	split := strings.Split(strings.TrimSpace(lines(value)), "\n")
	if len(split) == 1 {
		return plain(value) + "\n"
	}
	var quoted strings.Builder
	for _, line := range split {
		quoted.WriteString(strings.TrimSpace("> "+plain(line)) + "\n")
	}
	return quoted.String()
}

// lines is for Markdown that has a file, or the end of one, to itself. Only characters that could hide or reorder text are replaced.
func lines(markdown string) string {
	visible := strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && text.Unsafe(r) {
			return '\ufffd'
		}
		return r
	}, strings.ReplaceAll(markdown, "\r\n", "\n"))
	return strings.TrimSuffix(visible, "\n") + "\n"
}

// slug is the part of an id that is safe in a file name on every system.
func slug(id string) string {
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if name := strings.Join(words, "-"); name != "" {
		return name[:min(len(name), maxSlug)]
	}
	return "leaf"
}
