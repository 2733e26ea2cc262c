package tracker

import (
	"bytes"
	"cmp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/text"
)

// markdown gathers a document's checklist and tables while goldmark parses its blocks. It drops each block that has been
// seen, since the tree of a large file would take hundreds of times its size. Inline Markdown is not parsed: unmatched
// brackets and emphasis can cost quadratic time.
type markdown struct {
	mdtext.Reader
	context parser.Context
	// steps counts each line once for each block that holds it, since goldmark keeps a record of every one.
	steps, maxSteps int
	// ended is the last block that met its own end, and not that of the file.
	ended ast.Node
	// unclosed is the line of a code fence or comment that runs to the end of the file and hides items, or 0.
	unclosed int
	// loose is the first line with a box that is no list item's, or 0.
	loose     int
	checklist checklist
	tables    markdownTables
	err       error
}

// readMarkdown takes text whose lines end in "\n".
func readMarkdown(text []byte, maxRows int) (*markdown, error) {
	maxRows = cmp.Or(maxRows, LocalMaxRows)
	m := &markdown{Reader: mdtext.NewReader(text), context: parser.NewContext(), maxSteps: max(50*maxRows, 500_000)}
	m.checklist.maxRows = maxRows
	if bytes.Count(text, []byte("\n")) > m.maxSteps {
		return nil, errTooManyLines(m.maxSteps)
	}
	var parsers []util.PrioritizedValue
	for priority, each := range []parser.BlockParser{
		rule{parser.NewThematicBreakParser()}, looseList{parser.NewListParser()}, looseItem{parser.NewListItemParser()},
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		parser.NewBlockquoteParser(), comment{parser.NewHTMLBlockParser()}, parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(visited{each, m}, priority))
	}
	parser.NewParser(parser.WithBlockParsers(parsers...)).Parse(m, parser.WithContext(m.context))
	return m, m.err
}

// AdvanceLine goes to the end of the text once that has been refused.
func (m *markdown) AdvanceLine() {
	m.steps += 1 + len(m.context.OpenedBlocks())
	if m.steps > m.maxSteps && m.err == nil {
		m.err = errTooManyLines(m.maxSteps)
	}
	if end := len(m.Source()); m.err != nil {
		m.SetPosition(0, mdtext.NewSegment(end, end))
	}
	m.Reader.AdvanceLine()
}

func errTooManyLines(limit int) error {
	return fault.At(fault.TooLarge, argument,
		"has more than the limit of %d lines of Markdown, counting a line once more for each level of its nesting; split the file", limit)
}

// looseBox matches a line that was meant as a task, and lacks a list's marker or the space after it.
var looseBox = text.Pattern(`(?m)^[ \t]*[-*+]?\[[ xX]\] +[^\s\[{]`)

// noteLooseBox looks at a paragraph's lines from one on.
func (m *markdown) noteLooseBox(lines *mdtext.Segments, from int) {
	for i := from; i < lines.Len() && m.loose == 0; i++ {
		at := lines.At(i)
		line := m.Source()[at.Start:min(at.Stop, at.Start+maxBox)]
		if bytes.IndexByte(line, '[') >= 0 && looseBox().Match(line) {
			m.loose = m.lineOf(at.Start)
		}
	}
}

func (m *markdown) lineOf(offset int) int { return 1 + bytes.Count(m.Source()[:offset], []byte("\n")) }

// visit takes what a finished block holds.
func (m *markdown) visit(node ast.Node) {
	switch node.Kind() {
	case ast.KindParagraph:
		if node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
			m.err = m.checklist.add(node.Parent(), node.Lines().Value(m.Source()))
			m.noteLooseBox(node.Lines(), 1)
		} else {
			m.noteLooseBox(node.Lines(), 0)
		}
		m.tables.add(node.Lines(), m.Source())
		if table := m.tables.open; table != nil && table.rows > m.checklist.maxRows {
			m.err = errTooManyRows(m.checklist.maxRows)
		}
	case ast.KindFencedCodeBlock, ast.KindHTMLBlock:
		if rest, _ := m.PeekLine(); rest == nil && m.ended != node && firstBox(node.Lines().Value(m.Source())) >= 0 {
			m.unclosed = m.lineOf(node.Pos())
		}
	}
}

// visited shows each block of a parser to the markdown, and holds it to the limit of nesting.
type visited struct {
	parser.BlockParser
	*markdown
}

func (v visited) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	levels := 0
	for outer := parent; outer != nil; outer = outer.Parent() {
		if outer.Kind() == ast.KindListItem || outer.Kind() == ast.KindBlockquote {
			levels++
		}
	}
	if levels > args.MaxDepth {
		v.err = errTooDeep()
		return nil, parser.NoChildren
	}
	return v.BlockParser.Open(parent, reader, pc)
}

func (v visited) Continue(node ast.Node, reader mdtext.Reader, pc parser.Context) parser.State {
	if isStrayCode(node, reader, pc) {
		return parser.Continue | parser.HasChildren
	}
	state := v.BlockParser.Continue(node, reader, pc)
	if state&parser.Continue == 0 {
		v.ended = node
	}
	// A table is one paragraph, which is not seen until it ends.
	const otherLines = 1000
	if maxRows := v.checklist.maxRows; v.err == nil && ast.IsParagraph(node) && node.Lines().Len() > maxRows+otherLines {
		v.err = errTooManyRows(maxRows)
	}
	return state
}

// isStrayCode reports whether a line belongs to an item's code fence, although it is indented less than the item.
// CommonMark ends the fence there, so that its closing line opens another, which hides the next items.
func isStrayCode(node ast.Node, reader mdtext.Reader, pc parser.Context) bool {
	if node.Kind() == ast.KindList {
		node = node.LastChild()
	}
	item, isItem := node.(*ast.ListItem)
	if !isItem || pc.LastOpenedBlock().Node.Kind() != ast.KindFencedCodeBlock {
		return false
	}
	line, _ := reader.PeekLine()
	indent, _ := util.IndentWidth(line, reader.LineOffset())
	return indent < item.Offset && !util.IsBlank(line) && firstBox(line[:min(len(line), maxItem)]) < 0
}

func (v visited) Close(node ast.Node, reader mdtext.Reader, pc parser.Context) {
	if v.err == nil {
		v.visit(node)
	}
	node.RemoveChildren(node)
	v.BlockParser.Close(node, reader, pc)
	if before := node.PreviousSibling(); before != nil {
		node.Parent().RemoveChild(node.Parent(), before)
	}
}

// looseList also begins a list at an item with a box that CommonMark takes for text or code:
// one that is indented too far, or that has a number other than 1 right below a line of text.
type looseList struct{ parser.BlockParser }

func (looseList) CanAcceptIndentedLine() bool { return true }

func (l looseList) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	node, state := l.BlockParser.Open(parent, reader, pc)
	if node != nil || parent.Kind() == ast.KindList {
		return node, state
	}
	line, _ := reader.PeekLine()
	marker, rest := cutListMarker(line)
	// What is indented below a paragraph of prose and a blank line is an example.
	last := parent.LastChild()
	isExample := parent.Kind() == ast.KindDocument && last != nil && ast.IsParagraph(last) && pc.LastOpenedBlock().Node != last
	if marker == 0 || isExample || !startsWithBox(rest) {
		return nil, parser.NoChildren
	}
	return ast.NewList(marker), parser.HasChildren
}

// looseItem opens the first item of such a list.
type looseItem struct{ parser.BlockParser }

func (looseItem) CanAcceptIndentedLine() bool { return true }

func (l looseItem) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	if parent.Kind() != ast.KindList || parent.HasChildren() {
		return l.BlockParser.Open(parent, reader, pc)
	}
	line, _ := reader.PeekLine()
	indent, length := util.IndentWidth(line, reader.LineOffset())
	reader.Advance(length)
	node, state := l.BlockParser.Open(parent, reader, pc)
	if item, ok := node.(*ast.ListItem); ok {
		item.Offset += indent
	}
	return node, state
}

// rule is a thematic break of a sensible length. Each level of a list would search a long line of dashes again.
type rule struct{ parser.BlockParser }

func (r rule) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); len(line) > maxItem {
		return nil, parser.NoChildren
	}
	return r.BlockParser.Open(parent, reader, pc)
}

// comment opens no other HTML block, so that a list right below <details> is still a list.
type comment struct{ parser.BlockParser }

func (c comment) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); !hasPrefix(bytes.TrimLeft(line, " "), "<!--") {
		return nil, parser.NoChildren
	}
	return c.BlockParser.Open(parent, reader, pc)
}

// cutListMarker returns the last character of the marker with which a line begins, or 0, and the text after it.
func cutListMarker(line []byte) (marker byte, rest []byte) {
	const maxDigits = 9
	line = bytes.TrimLeft(line, " \t")
	digits := leadingDigits(string(line[:min(len(line), maxDigits)]))
	markers := "-*+"
	if digits > 0 {
		markers = ".)"
	}
	if len(line) < digits+2 || bytes.IndexByte([]byte(markers), line[digits]) < 0 || !util.IsSpace(line[digits+1]) || line[digits+1] == '\n' {
		return 0, line
	}
	return line[digits], bytes.TrimLeft(line[digits+1:], " \t")
}

// firstBox returns the offset of the first line that looks like an item with a box, or -1. Other text need not be parsed.
func firstBox(text []byte) int {
	offset := 0
	for line := range bytes.Lines(text) {
		marker, rest := cutListMarker(bytes.TrimLeft(line, " \t>"))
		for levels := 1; marker != 0; levels++ {
			// Too many levels are the parser's to refuse, with no search to the end of the line.
			if startsWithBox(rest) || levels > maxItem {
				return offset
			}
			marker, rest = cutListMarker(rest)
		}
		offset += len(line)
	}
	return -1
}
