package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// ClaudePastLists finds, by session id, the lists that the sessions which have run in a folder may have had of their own.
// Only the names of their transcripts are read.
func ClaudePastLists(getenv func(string) string, folder string) map[string][]TaskList {
	if ClaudeFolder(getenv) == "" {
		return nil
	}
	project := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(folder, "-")
	files, _ := os.ReadDir(filepath.Join(ClaudeFolder(getenv), "projects", project)) // Most folders have none.
	lists := map[string][]TaskList{}
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".jsonl"); ok && id != "" {
			lists[id] = claudeOwnLists(getenv, id)
		}
	}
	return lists
}

func claudeOwnLists(getenv func(string) string, session string) []TaskList {
	own := ClaudeList(getenv, session)
	own.Prefix = ShortID(session)
	return []TaskList{own, claudeTeamList(getenv, claudeTeamPrefix+own.Prefix)}
}

func claudeTeamList(getenv func(string) string, team string) TaskList {
	list := ClaudeList(getenv, team)
	list.Prefix = strings.TrimPrefix(team, claudeTeamPrefix)
	return list
}

// BoardID is the id that up gives the event's task. Each session numbers its own tasks from 1, so their verdicts would otherwise mix.
func (c Completion) BoardID(getenv func(string) string) string {
	id, lists := c.TaskID(), ClaudeLists(getenv, c.Session)
	// A teammate may be a session of its own, as under tmux. Only TaskCompleted names its team.
	if c.Team != "" && getenv(claudeListVariable) == "" {
		lists = append(lists, claudeTeamList(getenv, c.Team))
	}
	for _, list := range lists {
		if _, err := os.Stat(filepath.Join(list.Folder, filepath.Base(id)+".json")); err == nil {
			return list.TaskID(id)
		}
	}
	return id
}
