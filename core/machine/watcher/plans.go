package watcher

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/fault"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/core/machine/project"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

// plan is one of the project's plans, with its file in each worktree that has it.
type plan struct {
	// place is its path from the top of a checkout.
	name, place string
	files       []string
}

// readPlans adds the live plans that lie beside the tracker. An old one is not even opened. Taken is what the tracker holds.
func (l *look) readPlans(ctx context.Context, taken []task.Task) {
	if !l.Source.WholeProject() {
		return
	}
	plans := l.findPlans()
	var files []string
	for _, p := range plans {
		files = append(files, p.files...)
	}
	l.paths = append(l.paths, files...)
	changed := boardfile.ChangedAfter(ctx, files, l.since)
	room := l.roomBeside(taken)
	for _, p := range plans {
		tasks, at := l.readPlan(ctx, p, changed)
		if at.IsZero() {
			l.addResting(p)
			continue
		}
		name := p.name
		if slices.ContainsFunc(tasks, func(t task.Task) bool { return l.ids[name+":"+t.ID] }) {
			name = p.place
		}
		tasks = renamed(tasks, func(id string) string { return name + ":" + id })
		// One plan that is too large must not have the whole board refused.
		if left := room.without(tasks); left.rows >= 0 && left.unfinished >= 0 {
			room = left
			l.add(task.List{Name: task.Cut(name, task.MaxName), Changed: at}, tasks)
		} else if len(tasks) > 0 {
			l.missed(p.place, fmt.Errorf("the plan %s has more tasks than the board has room for; split it", p.place))
		}
	}
}

// addResting names a plan that is not live, so that its tasks are not taken to have left the board.
func (l *look) addResting(p *plan) {
	if name := task.Cut(p.name, task.MaxName); task.NameKey(name) != "" && len(l.Machine.RestingPlans) < watch.MaxLists {
		l.Machine.RestingPlans = append(l.Machine.RestingPlans, name)
	}
}

// findPlans looks in the project's folders, and in the same folders of each worktree in which a session works.
// Old plans are named too, so that a name never passes from one plan to another.
func (l *look) findPlans() (plans []*plan) {
	byPlace, names := map[string]*plan{}, map[string]bool{}
	seen := map[string]bool{project.Real(l.Source.Path()): true}
	checkouts := append([]string{l.Project.Checkout, l.Project.Root}, l.checkouts()...)
	for _, folder := range l.Project.Folders() {
		home := l.projectOf(folder)
		if !l.Boards.SameBoard(l.Project, home) {
			continue
		}
		for _, checkout := range checkouts {
			for _, found := range boardfile.Plans(filepath.Join(checkout, home.Subfolder())) {
				place := filepath.ToSlash(filepath.Join(home.Subfolder(), found.Place))
				if seen[project.Real(found.Path)] {
					continue
				}
				seen[project.Real(found.Path)] = true
				if byPlace[place] == nil {
					// The first colon of an id ends its list's name.
					name := strings.ReplaceAll(strings.ToValidUTF8(found.Name(), "?"), ":", "-")
					if names[name] {
						name = strings.TrimSuffix(place, "/tasks.md")
					}
					byPlace[place], names[name] = &plan{name: name, place: place}, true
					plans = append(plans, byPlace[place])
				}
				byPlace[place].files = append(byPlace[place].files, found.Path)
			}
		}
	}
	return plans
}

// readPlan returns each task's newest row among the live copies of a plan, and when the last of those changed.
func (l *look) readPlan(ctx context.Context, p *plan, changed map[string]time.Time) (tasks []task.Task, at time.Time) {
	var copies []trackerCopy
	for _, file := range p.files {
		if !changed[file].IsZero() {
			read := trackerCopy{Board: l.readPlanFile(ctx, p, file), changed: changed[file]}
			read.Date(read.changed)
			copies = append(copies, read)
		}
	}
	if len(copies) == 0 {
		return nil, at
	}
	// The newest has the order in which the plan is worked.
	slices.SortStableFunc(copies, func(a, b trackerCopy) int { return b.changed.Compare(a.changed) })
	tasks, _ = newest(copies[0], copies[1:])
	return tasks, copies[0].changed
}

// readPlanFile tells a plan that is broken, of which the person is to hear, from a file that only has a plan's name:
// a TODO.md in prose, or the feature_list.json of a statistical model.
func (l *look) readPlanFile(ctx context.Context, p *plan, file string) tracker.Board {
	var read tracker.Board
	text, err := boardfile.Read(ctx, nil, file)
	if err == nil {
		read, err = tracker.Read(text, l.options)
	}
	isMarkdown := filepath.Ext(file) == ".md"
	switch {
	case err == nil && isMarkdown && read.Format != "checklist" && !read.MarkdownTable:
		l.note(p.place+" is not watched", "it has no checklist")
		return tracker.Board{}
	case err == nil:
		for _, warning := range read.Warnings {
			// What a whole list lacks is no fault here: the file has a time, and its sessions hold its tasks.
			if warning.Path != "tasks" || strings.Contains(warning.Message, " watched") {
				l.note(p.place, warning.Path+" "+warning.Message)
			}
		}
	case fault.Is(err, fault.Invalid) && (isMarkdown || isJSONOrEmpty(text)):
		l.note(p.place+" is not watched", "it "+withoutPath(err, file, p.place))
	default:
		l.missed(file, fmt.Errorf("the plan %s: %s", p.place, withoutPath(err, file, p.place)))
	}
	return read
}

func isJSONOrEmpty(text []byte) bool {
	tasks, _ := boardfile.Argument(text) // It is nil for an empty file, and for one that is not text.
	return tasks.Kind() != '"'
}

// note is for the terminal, and is shown once for as long as it holds.
type note struct{ what, cause string }

func (l *look) note(what, cause string) { l.notes = append(l.notes, note{what, cause}) }

// room is how many more tasks a board takes.
type room struct{ rows, unfinished int }

// roomBeside leaves plans a deployment's number of rows at most, since they travel in one call.
func (l *look) roomBeside(taken []task.Task) room {
	limits := board.LimitsOf(tool.Pro)
	left := room{l.options.MaxRows, limits.Unfinished}.without(taken)
	for _, list := range l.Machine.Lists {
		for i := range list.Rows {
			left = left.without([]task.Task{{Status: task.Status(list.Rows[i].Status)}})
		}
	}
	return room{min(left.rows, limits.Rows), left.unfinished}
}

func (r room) without(tasks []task.Task) room {
	r.rows -= len(tasks)
	for i := range tasks {
		if !tasks[i].Status.Finished() {
			r.unfinished--
		}
	}
	return r
}
