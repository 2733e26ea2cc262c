package tracker

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

// File is one file of a folder that keeps a task a file, as Claude Code and Backlog.md do.
type File struct {
	Name string
	Data []byte
	// ModTime is the task's last activity, unless the task names its own.
	ModTime time.Time
}

// MayHoldTask reports whether a file of such a folder is to be opened.
func MayHoldTask(name string) bool {
	return !strings.HasPrefix(name, ".") && (isMarkdownFile(name) || strings.EqualFold(path.Ext(name), ".json"))
}

func isMarkdownFile(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Files joins a folder's *.json files, or the tasks of Backlog.md, into one list for Read. Hidden and other files
// are passed over. A JSON file that cannot be read refuses the folder: without its task,
// those that wait for it would seem stuck.
func Files(files []File) ([]byte, error) {
	visible := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return strings.HasPrefix(f.Name, ".") })
	// Shorter names first, so that 2.json comes before 10.json. Backlog.md's have a title after the id.
	idOf := func(f File) string {
		id, _, _ := strings.Cut(f.Name, " - ")
		return id
	}
	slices.SortFunc(visible, func(a, b File) int { return cmp.Or(len(idOf(a))-len(idOf(b)), strings.Compare(a.Name, b.Name)) })
	list := []byte{'['}
	for _, file := range visible {
		row, err := FileRow(file)
		switch {
		case err != nil:
			return nil, err
		case row != "" && len(list) > 1:
			list = append(list, ',')
		}
		list = append(list, row...)
		if len(list) >= LocalMaxBytes {
			return nil, atTasks(args.LargerThan(LocalMaxBytes))
		}
	}
	if len(list) == 1 && len(visible) > 0 {
		return nil, invalid("the folder has no .json files, and no Markdown files with a task in their front matter; " +
			"pass a folder with one file a task, or the board's own file")
	}
	return append(list, ']'), nil
}

// FileRow returns the task of a folder's file as JSON, with the file's time unless it names its own. It is "" for other files.
func FileRow(file File) (string, error) {
	if !MayHoldTask(file.Name) {
		return "", nil
	}
	row, err := fileRow(file)
	if err != nil {
		refusal := fault.From(err)
		return "", fault.At(refusal.Code, argument, "the file %s %s", quote(file.Name), refusal.Fields[0].Message)
	}
	return row, nil
}

func fileRow(file File) (string, error) {
	text, err := decode(file.Data)
	if isMarkdownFile(file.Name) {
		if text, err = []byte(backlogFileRow(file.Name, text)), nil; len(text) == 0 {
			return "", nil
		}
	}
	if err != nil {
		return "", err
	}
	values, err := parse(text, nil)
	if err != nil {
		return "", err
	}
	fields := values.first().object()
	row := fields.json()
	switch {
	case row == "":
		return "", invalid("is empty")
	case values.count() > 1 || !fields.isObject() || isReply(fields.value) || len(taskMasterTags(fields)) > 0:
		return "", invalid("does not hold one task; if it is a whole board, pass the file and not its folder")
	case fields.keys == 0, file.ModTime.IsZero(),
		fields.has("updatedat", "idleminutes", "lastupdatedat", "status.timestamp", "fields.updated", "updateddate", "createddate"):
		return row, nil
	}
	return row[:len(row)-1] + `,"updatedAt":"` + file.ModTime.UTC().Format(time.RFC3339Nano) + `"}`, nil
}
