package tracker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/args"
	"handoffwatch/core/fault"
)

// File is one file of a folder that keeps a task a file, as Claude Code does.
type File struct {
	Name string
	Data []byte
	// ModTime is the task's last activity, unless the task names its own.
	ModTime time.Time
}

// Files joins a folder's *.json files into one list for Read. Hidden and other files
// are passed over. A file that cannot be read refuses the folder: without its task,
// those that wait for it would seem stuck.
func Files(files []File) ([]byte, error) {
	visible := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return strings.HasPrefix(f.Name, ".") })
	// Shorter names first, so that 2.json comes before 10.json.
	slices.SortFunc(visible, func(a, b File) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	list := []byte{'['}
	for _, file := range visible {
		if !strings.HasSuffix(strings.ToLower(file.Name), ".json") {
			continue
		}
		row, err := fileRow(file)
		if err != nil {
			refusal := fault.From(err)
			return nil, fault.At(refusal.Code, argument, "the file %s %s", quote(file.Name), refusal.Fields[0].Message)
		}
		if len(list) > 1 {
			list = append(list, ',')
		}
		list = append(list, row...)
		if len(list) >= LocalMaxBytes {
			return nil, atTasks(args.LargerThan(LocalMaxBytes))
		}
	}
	if len(list) == 1 && slices.ContainsFunc(visible, isBacklogFile) {
		return nil, errBacklogFiles()
	}
	if len(list) == 1 && len(visible) > 0 {
		return nil, invalid("the folder has no .json files; pass a folder with one JSON file a task, or the board's own file")
	}
	return append(list, ']'), nil
}

// fileRow returns a file's task as JSON, with the file's time unless it names its own.
func fileRow(file File) (string, error) {
	text, err := decode(file.Data)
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
		fields.has("updatedat", "idleminutes", "lastupdatedat", "status.timestamp", "fields.updated"):
		return row, nil
	}
	return row[:len(row)-1] + `,"updatedAt":"` + file.ModTime.UTC().Format(time.RFC3339Nano) + `"}`, nil
}
