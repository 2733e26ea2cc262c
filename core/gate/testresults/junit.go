package testresults

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"handoffwatch/core/gate/verify"
	"handoffwatch/core/text"
)

const maxXMLDepth = 100

// node is an open XML element. Only a testcase has an outcome.
type node struct {
	tag string
	// name is the testcase's, or else that of the nearest testsuite.
	name    string
	outcome verify.Outcome
	// groups names the testsuites around it, each followed by " > ".
	groups string
	// fromNode marks a testcase of Node's own runner, and file is the test file that the testcase may stand for.
	fromNode bool
	file     string
	// todo marks a test that Node runs but does not count.
	todo bool
}

// JUnit reads a JUnit XML file into cases named "classname.name", or "suite.name" where there is no class.
// An error counts as a failure. A file that is cut off, or is other XML, is an error.
func JUnit(file []byte) (verify.Cases, error) {
	content, err := text.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(legalXML, content)))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	cases, open, rooted := verify.Cases{}, []node{{}}, false
	namesakes := namesakes{}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && rooted {
			namesakes.addTo(cases)
			return cases, nil
		} else if err != nil {
			line, _ := decoder.InputPos()
			return nil, fmt.Errorf("it is not whole XML, at line %d", line)
		}
		top := &open[len(open)-1]
		switch element := token.(type) {
		case xml.StartElement:
			otherRoot := len(open) == 1 && element.Name.Local != "testsuites" && element.Name.Local != "testsuite"
			if otherRoot || len(open) > maxXMLDepth {
				return nil, errors.New("it is XML, but not a JUnit report")
			}
			open, rooted = append(open, enter(cases, top, element)), true
		case xml.EndElement:
			top.leave(cases, namesakes)
			open = open[:len(open)-1]
		}
	}
}

// leave notes a testcase's outcome.
func (n *node) leave(cases verify.Cases, namesakes namesakes) {
	switch {
	case n.outcome == "":
	case n.fromNode && n.outcome == verify.Pass && path.IsAbs(n.file):
		// Node reports a file with no tests in it, such as a helper, as a passing test.
	case n.fromNode:
		namesakes.note(n.name, n.outcome)
	default:
		Add(cases, n.name, n.outcome)
	}
}

// legalXML drops the control characters that runners copy from coloured output, and that XML forbids.
func legalXML(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return -1
	}
	return r
}

// enter returns the node of an element, and notes what the element says about its parent.
func enter(cases verify.Cases, parent *node, element xml.StartElement) node {
	attribute := func(name string) string {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return element.Attr[i].Value
		}
		return ""
	}
	child := node{tag: element.Name.Local, name: parent.name, groups: parent.groups}
	name, class := attribute("name"), attribute("classname")
	switch child.tag {
	case "testsuite":
		child.name = cmp.Or(name, parent.name)
		child.groups += name + " > "
	case "testcase":
		child.name = strings.TrimPrefix(cmp.Or(class, parent.name)+"."+name, ".")
		child.outcome = statusOutcome(attribute("status"))
		// Node gives every test the class "test", so only its groups and, in recent releases, its file tell it apart.
		child.fromNode = class == "test"
		if child.fromNode {
			child.name = "test." + parent.groups + name
		}
		if file := attribute("file"); child.fromNode && file != "" {
			child.name = file + " > " + parent.groups + name
		}
		if class == "" || scriptFile().MatchString(name) {
			child.file = name
		}
	case "failure", "error":
		parent.fail(cases, attribute("message"))
	case "skipped":
		parent.todo = attribute("type") == "todo"
		if parent.outcome == verify.Pass || parent.todo && parent.tag == "testcase" {
			parent.outcome = verify.Skip
		}
	}
	return child
}

var scriptFile = text.Pattern(`^(/.*|\S*)\.[cm]?[jt]sx?$`)

// fail notes a failure element. A test file that cannot be loaded is reported as a testcase named after the file:
// by pytest as a "collection failure", by Node as "test failed", and by Vitest with the file as its class too.
func (n *node) fail(cases verify.Cases, message string) {
	switch {
	case n.tag == "testsuite" || n.tag == "testsuites":
		Add(cases, n.name+verify.SuiteFailed, verify.Fail)
	case n.tag == "testcase" && !n.todo:
		n.outcome = verify.Fail
		unloadable := message == "collection failure" || n.fromNode && message == "test failed" || n.name == n.file+"."+n.file
		if unloadable && n.file != "" {
			n.name = n.file + verify.BuildFailed
		}
	}
}

// statusOutcome reads the attribute with which some runners mark a case, in place of a child element.
func statusOutcome(status string) verify.Outcome {
	switch strings.ToLower(status) {
	case "fail", "failed", "failure", "error":
		return verify.Fail
	case "notrun", "skip", "skipped", "disabled":
		return verify.Skip
	}
	return verify.Pass
}
