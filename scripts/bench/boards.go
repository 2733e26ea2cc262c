package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// usualTasks is the size of a board in every row but that of scale.
	usualTasks = 200
	// One task in stalledEvery has been silent for too long.
	stalledEvery = 10
	agents       = 20
)

type object = map[string]any

// listed is a task as a caller sends it.
type listed struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Status    string    `json:"status"`
	Holder    string    `json:"assignedTo"`
	UpdatedAt time.Time `json:"updatedAt"`
	BlockedBy []string  `json:"blocked_by,omitempty"`
	Parent    string    `json:"parent,omitempty"`
}

func agentName(number int) string { return fmt.Sprintf("agent-%02d", number%agents) }

// team lists tasks that are all under way. One in every has been silent since two hours before began; the others were just updated.
func team(size, every int, began, now time.Time) []listed {
	tasks := make([]listed, size)
	for i := range tasks {
		updated := now.Add(-time.Duration(i%60) * time.Second)
		if i%every == 0 {
			updated = began.Add(-2 * time.Hour)
		}
		tasks[i] = listed{
			ID: fmt.Sprintf("T-%04d", i), Title: fmt.Sprintf("Move part %04d of the importer to the new queue", i),
			Status: "in_progress", Holder: agentName(i / every), UpdatedAt: updated.UTC().Truncate(time.Second),
		}
	}
	return tasks
}

// beadsOf is the same list as `bd list --json` writes it.
func beadsOf(tasks []listed) []object {
	rows := make([]object, len(tasks))
	for i, t := range tasks {
		rows[i] = object{
			"id": t.ID, "title": t.Title, "status": t.Status, "priority": 2, "issue_type": "task", "assignee": t.Holder,
			"owner": "owner@example.com", "created_at": t.UpdatedAt.Add(-time.Hour), "updated_at": t.UpdatedAt,
		}
	}
	return rows
}

// gitHubReplyOf is the same list as GitHub answers the query in docs/boards.md.
func gitHubReplyOf(tasks []listed) object {
	issues := make([]object, len(tasks))
	for i, t := range tasks {
		issues[i] = object{
			"number": i + 1, "url": fmt.Sprintf("https://github.com/acme/importer/issues/%d", i+1), "title": t.Title, "state": "OPEN",
			"updatedAt": t.UpdatedAt, "assignees": object{"nodes": []object{{"login": t.Holder}}},
			"labels": object{"nodes": []object{{"name": "enhancement"}}}, "closedByPullRequestsReferences": object{"nodes": []object{}},
		}
	}
	page := object{"pageInfo": object{"hasNextPage": false, "endCursor": "last"}, "nodes": issues}
	return object{"data": object{"repository": object{"issues": page}}}
}

// alertsOf is the same list as Alertmanager takes it: what identifies a task is a label, and the rest annotations.
func alertsOf(board string, tasks []listed) []byte {
	alerts := make([]object, len(tasks))
	for i, t := range tasks {
		alerts[i] = object{
			"labels":      object{"alertname": board, "task": t.ID, "agent": t.Holder},
			"annotations": object{"title": t.Title, "status": t.Status},
			"startsAt":    t.UpdatedAt,
		}
	}
	return encode(alerts)
}

// encode is for the bench's own values, which always encode.
func encode(value any) []byte {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return text
}

// expect checks a reply by its text, since decoding each would load the cores that the servers run on.
func expect(reply []byte, text string, occurrences int) error {
	if found := bytes.Count(reply, []byte(text)); found != occurrences {
		return fmt.Errorf("a reply has %s %d times, not %d: %.400s", text, found, occurrences, reply)
	}
	return nil
}

func contains(reply []byte, text string) error {
	if !bytes.Contains(reply, []byte(text)) {
		return fmt.Errorf("a reply lacks %s: %.600s", text, reply)
	}
	return nil
}

// What a finding holds when its task gets a nudge, and on the calls after that.
const (
	nudged     = `"action":"nudge"`
	inCooldown = `"why":"cooldown"`
)
