// Package tracker reads a board, as a team's tracker or spreadsheet wrote it, into tasks.
// It is pure: no I/O and no clock.
//
// Every form gives the result of the clean input or a message that names the
// cause. Bytes become text, and text becomes indexed JSON (document.go), by way of forms.go
// if it is a table, Markdown or YAML. The rows are found in that (listing.go, reply.go), their fields say
// which tracker wrote them (format.go), and each row becomes a task (row.go).
package tracker

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
	"handoffwatch/core/task"
	"handoffwatch/core/text"
)

const byteOrderMark = text.BOM

// argument is the name under which errors and warnings speak of the list.
const argument = "tasks"

// The local command's limits. It shares its memory with nobody, so they are larger than a deployment's.
const (
	LocalMaxBytes = 64 << 20
	LocalMaxRows  = 100_000
)

// Options say how to read a board.
type Options struct {
	// Now is what idle_minutes counts back from.
	Now time.Time
	// Zone is for times that name none. Nil means UTC, with a warning.
	Zone *time.Location
	// StatusMap holds the team's own status words. They match in any case and spacing, and beat ours.
	StatusMap map[string]task.Status
	// MaxRows and MaxUnfinished limit the list. Zero means no limit.
	MaxRows, MaxUnfinished int
	// PastUnfinished ends the refusal at MaxUnfinished, with what else the caller could do.
	PastUnfinished string
	// MaxBytes limits the input. Zero means args.MaxBytes.
	MaxBytes int
	// DefaultHolder is the team's default_holder. With one, a list that names no holder is not warned of.
	DefaultHolder string
	// Forgetful says that no earlier list is remembered, so a plan with no times is warned of.
	Forgetful bool
}

func (o Options) maxBytes() int { return cmp.Or(o.MaxBytes, args.MaxBytes) }

// Board is a list of tasks as it was read.
type Board struct {
	// Tasks are in the order of their rows. Ids are unique, but for "", which a row
	// with no usable id has. Times ahead of now are left as they are. The strings
	// share one copy of the input: clone those that are kept for long.
	Tasks []task.Task
	// Format names the shape that was recognised, such as "plain", "csv" or "beads".
	Format string
	// Skipped counts the rows that are not work, such as pull requests.
	Skipped int
	// Warnings name the rows and fields that could not be read.
	Warnings []fault.Field
	// MorePages says that the reply was not the last page. Warnings say so too.
	MorePages bool
	// MarkdownTable says that the rows are those of a table in a Markdown document, with a column for their status.
	MarkdownTable bool
}

// Timeless reports whether the board has tasks, and none has a time.
func (b *Board) Timeless() bool {
	for i := range b.Tasks {
		if !b.Tasks[i].UpdatedAt.IsZero() {
			return false
		}
	}
	return len(b.Tasks) > 0
}

// Date gives a timeless board the time of its file, which is the latest that any of its tasks can have moved.
func (b *Board) Date(fileTime time.Time) {
	if !fileTime.IsZero() && b.Timeless() {
		for i := range b.Tasks {
			b.Tasks[i].AsOf = fileTime.UTC()
		}
	}
}

// Read reads a file's bytes, a reply's body or the JSON of the tasks argument.
// Its errors are a *fault.Error, Invalid or TooLarge, at the path "tasks".
func Read(input []byte, o Options) (Board, error) {
	// The escapes that a file gained when it was put into a JSON string do not count against its size.
	if len(input) > o.maxBytes() && input[0] == '"' {
		if unquoted, err := jsontext.AppendUnquote(nil, input); err == nil {
			input = unquoted
		}
	}
	return ReadPages([][]byte{input}, o)
}

// ReadArgument is Read for a value from package args, which has checked its syntax. It does not check that again.
func ReadArgument(tasks jsontext.Value, o Options) (Board, error) {
	if tasks.Kind() == '"' {
		return Read(tasks, o)
	}
	return readPages([][]byte{tasks}, true, o)
}

// ReadPages reads a source's pages as one list, so links, duplicate ids, the order
// of day and month and the limits hold across them. MorePages is about the last page.
func ReadPages(pages [][]byte, o Options) (Board, error) { return readPages(pages, false, o) }

func readPages(pages [][]byte, checked bool, o Options) (Board, error) {
	size := 0
	for _, page := range pages {
		size += len(page)
	}
	switch {
	case size > o.maxBytes():
		return Board{}, atTasks(args.LargerThan(o.maxBytes()))
	case len(pages) == 0:
		return Board{}, errEmpty()
	}
	list, _ := listings.Get().(*listing)
	defer list.release()
	list.maxRows, list.paged, list.checked = o.MaxRows, len(pages) > 1, checked
	for _, page := range pages {
		list.more = list.leftOut
		if err := list.addText(page, 0); err != nil {
			return Board{}, err
		}
	}
	return readBoard(list, o)
}

// Text decodes a board's bytes, so that it can travel as a JSON string.
func Text(data []byte) (string, error) {
	decoded, err := decode(data)
	return string(decoded), err
}

func decode(data []byte) ([]byte, error) {
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, invalid("%v", err)
	}
	return decoded, nil
}

func invalid(format string, values ...any) error {
	return fault.At(fault.Invalid, argument, format, values...)
}

func errEmpty() error {
	return invalid("is empty; a board with no tasks is written []")
}

func errTooManyRows(limit int) error {
	return fault.At(fault.TooLarge, argument, "has more than the limit of %d rows; leave out finished tasks or split the board", limit)
}

func errTooDeep() error { return invalid("nests deeper than the limit of %d levels", args.MaxDepth) }

// atTasks moves a refusal from package args to the path "tasks".
func atTasks(err error) error {
	refusal := fault.From(err)
	return &fault.Error{Code: refusal.Code, Message: refusal.Message, Fields: []fault.Field{{Path: argument, Message: refusal.Message}}}
}
