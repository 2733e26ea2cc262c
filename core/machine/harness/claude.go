package harness

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/args"
	"handoffwatch/core/ladder"
	"handoffwatch/core/machine/process"
	"handoffwatch/core/text"
)

// Claude is Claude Code, the one harness whose hooks can wake an idle agent and verify a completed task.
var Claude = &Harness{
	Name: "claude", Title: "Claude Code", ProjectVariable: "CLAUDE_PROJECT_DIR",
	SettingsFile: ".claude/settings.local.json", TeamFile: ".claude/settings.json",
	Advice:  "Restart Claude Code if it is running.",
	timeout: 5,
	events: []eventKind{
		{name: "SessionStart", kind: Started, carrier: asContext},
		{name: "UserPromptSubmit", kind: Prompted, carrier: asContext},
		{name: "PostToolUse", kind: UsedTool, carrier: asContext},
		{name: "PostToolUseFailure", kind: UsedTool, carrier: asContext},
		{name: "Stop", kind: Stopped, carrier: asBlock, waits: true},
		{name: "SubagentStop", kind: Stopped, carrier: asBlock, recent: true},
		{name: "TeammateIdle", kind: Stopped, recent: true},
		{name: "PermissionRequest", kind: Asked, waits: true, decides: true, recent: true},
		{name: "Notification", kind: Announced},
		{name: "StopFailure", kind: Failed, waits: true},
		{name: "SessionEnd", kind: Closed},
	},
	read:  readClaude,
	look:  lookAtClaude,
	limit: claudeLimit,
	flags: claudeFlags, revival: claudeRevival, user: claudeUser,
}

// claudePrompts has the types of Notification that mean that the agent cannot go on without a person.
var claudePrompts = map[string]string{
	"permission_prompt":        permissionNote,
	"worker_permission_prompt": permissionNote,
	"elicitation_dialog":       questionNote,
	"elicitation_url_dialog":   questionNote,
}

func readClaude(event *Event, sent object, getenv func(string) string) {
	id, _ := strconv.Atoi(getenv("CLAUDE_PID")) // No process has the id 0.
	event.Process = process.Find(id)
	if folder := ClaudeFolder(getenv); folder != "" && id > 0 {
		event.StatusFile = filepath.Join(folder, "sessions", strconv.Itoa(id)+".json")
	}
	event.PermissionMode = sent.text("permission_mode")
	event.Headless = getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" || strings.HasPrefix(getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
	if slices.Contains([]string{"sdk-ts", "sdk-py"}, getenv("CLAUDE_CODE_ENTRYPOINT")) {
		event.doubt = "a program ran it through the Agent SDK, and may have refused some of its calls"
	}
	event.Lists = ClaudeLists(getenv, event.Session)
	readClaudeTeam(event, sent, getenv)

	switch event.name {
	case "SessionStart":
		if sent.text("source") == "compact" {
			event.Kind = Continued
		}
		event.Succeeds = sent.text("source") == "clear"
	case "PostToolUse", "PostToolUseFailure":
		readClaudeCall(event, sent)
	case "Stop":
		readClaudeWaits(event, sent)
	case "SubagentStop":
		if event.Subagent == "" {
			event.Kind = Nothing
		}
	case "PermissionRequest":
		readClaudeRequest(event, sent, getenv)
	case "Notification":
		event.announce(claudePrompts[sent.text("notification_type")])
	case "StopFailure":
		event.Failure = claudeFailure(event, sent.text("error"), sent.text("last_assistant_message"))
	case "SessionEnd":
		event.ByPerson = sent.text("reason") != "" && sent.text("reason") != "other"
		event.Failure = claudeLastFailure(event)
	}
}

// readClaudeTeam tells a teammate from a plain subagent, and names a teammate that is a session of its own, as under tmux.
func readClaudeTeam(event *Event, sent object, getenv func(string) string) {
	name, team := sent.text("teammate_name"), sent.text("team_name")
	if event.Subagent != "" {
		// Both have an agent_type. A teammate's is its name, which is in its id too, and which it gives as a task's owner.
		name = cmp.Or(name, sent.text("agent_type"))
		if event.name == "TeammateIdle" || strings.HasPrefix(event.Subagent, "a"+name+"-") || sent.object("tool_input").text("owner") == name {
			event.Teammate = name
		}
		return
	}
	if name == "" && getenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS") != "" {
		// No event names it until it is idle, but each line of its transcript does.
		line := lastLine(event.Transcript, nearEnd, `"agentName"`)
		name, team = line.text("agentName"), line.text("teamName")
	}
	if name == "" || team == "" {
		return
	}
	event.Name = name
	event.Headless = false // It is marked as unattended, but it has a terminal, and can be woken.
	if getenv(claudeListVariable) == "" {
		event.Lists = []TaskList{claudeTeamList(getenv, team)}
	}
}

func readClaudeCall(event *Event, sent object) {
	tool, input := sent.text("tool_name"), sent.object("tool_input")
	failed := event.name == "PostToolUseFailure"
	if failed && sent.flag("is_interrupt") {
		event.Kind = Interrupted
		event.carrier = none
		return
	}
	if tool == "TaskUpdate" && !failed && string(sent.object("tool_response")["success"]) != "false" {
		status := input.text("status")
		event.Claim = Claim{Task: input.id("taskId"), Owner: input.text("owner"), Takes: status == "in_progress"}
		event.Claim.Drops = status != "" && !event.Claim.Takes
		event.Claim.AsLead = event.Claim.Owner == "team-lead"
	}
	asked := newCall(tool, input, false).Digest
	if tool == "Bash" {
		delete(input, "description") // The model words it anew each time.
	}
	event.Call = newCall(tool, input, failed, sent["tool_response"], sent["error"])
	event.Call.Asked = asked
}

// readClaudeWaits finds what a turn has left running. A teammate is listed as running while it is idle too.
func readClaudeWaits(event *Event, sent object) {
	event.Waits = len(sent.list("session_crons")) > 0
	for _, job := range sent.list("background_tasks") {
		switch {
		case slices.Contains([]string{"completed", "failed", "killed"}, job.text("status")):
		case job.text("type") == "teammate":
			event.TeamSize++
		default:
			event.Waits = true
		}
	}
}

func readClaudeRequest(event *Event, sent object, getenv func(string) string) {
	// With nobody to ask, the request is refused at once. A host that does ask somebody sends a Notification.
	if asks := event.Session != "" && getenv(claudeAsksVariable) == event.Session; event.Headless && !asks {
		event.Kind = Nothing
		return
	}
	tool, input := sent.text("tool_name"), sent.object("tool_input")
	event.Prompt = permissionPrompt(tool, input)
	switch questions := input.list("questions"); {
	case len(questions) > 0:
		event.Prompt = Prompt{Note: questionNote, Command: text.Line(questions[0].text("question"))}
	// The dialog of a subagent or a teammate opens only once every hook has ended. That of a plan takes more than a yes.
	case event.Subagent == "" && event.Name == "" && tool != "ExitPlanMode":
		event.Request = wholeRequest(tool, input)
	}
	event.Prompt.OnTask = event.Teammate != "" && slices.ContainsFunc(event.Lists, func(list TaskList) bool {
		return claudeHolds(list, event.Teammate)
	})
}

// claudeHolds reports whether a teammate has a task in progress. An idle one is handed the next with no call of TaskUpdate.
func claudeHolds(list TaskList, teammate string) bool {
	files, _ := os.ReadDir(list.Folder) // What cannot be read is held by nobody.
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		content, _ := os.ReadFile(filepath.Join(list.Folder, file.Name()))
		row := parse(content)
		return row.text("owner") == teammate && row.text("status") == "in_progress"
	})
}

// claudeNeeds has the errors that no further try can mend.
var claudeNeeds = map[string]string{
	"authentication_failed":  signInNote,
	"oauth_org_not_allowed":  signInNote,
	"cloud_credential_error": signInNote,
	"verification_required":  refusedNote,
	"billing_error":          billingNote,
	"account_on_hold":        billingNote,
	"invalid_request":        refusedNote,
	"model_not_found":        refusedNote,
}

// claudeLastFailure reads the error on which a headless run is ending, if it is.
// As it exits, Claude Code ends a hook of StopFailure that is still running, so on a busy machine that event is lost.
func claudeLastFailure(event *Event) Failure {
	if !event.Headless {
		return Failure{}
	}
	line := lastLine(event.Transcript, nearEnd, `"type":"assistant"`, `"type":"user"`)
	content := line.object("message").list("content")
	if !line.flag("isApiErrorMessage") || len(content) == 0 {
		return Failure{}
	}
	return claudeFailure(event, line.text("error"), content[0].text("text"))
}

func claudeFailure(event *Event, code, words string) Failure {
	cause := errorCode(code)
	// A request that the API refuses in words that Claude Code does not know has no code of its own.
	if cause == unknownError && strings.HasPrefix(words, "API Error: 400 ") {
		cause = "invalid_request"
	}
	switch {
	case cause == "rate_limit" && event.Subagent != "":
		return claudeLimit(filepath.Join(strings.TrimSuffix(event.Transcript, ".jsonl"), "subagents", "agent-"+event.Subagent+".jsonl"))
	case cause == "rate_limit":
		return claudeLimit(event.Transcript)
	case claudeNeeds[cause] != "":
		return Failure{State: ladder.AgentNeedsPerson, Cause: cause, Note: claudeNeeds[cause]}
	default:
		return Failure{State: ladder.AgentErrored, Cause: cause}
	}
}

// claudeLimit reads which limit was hit, and when it ends, from the transcript's last answer. The event has neither.
func claudeLimit(transcript string) Failure {
	limits := lastLine(transcript, nearEnd, `"quotaLimits"`, `"type":"assistant"`).object("quotaLimits")
	failure := Failure{State: ladder.AgentLimited, Cause: "rate_limit"}
	if window := errorCode(limits.text("rateLimitType")); window != unknownError {
		failure.Cause = window + " limit"
	}
	if seconds := limits.number("resetsAt"); seconds > 0 {
		failure.Until = time.Unix(seconds, 0).UTC()
	}
	return failure
}

// lookAtClaude reads the status that Claude Code keeps for each process. It has no event for Esc, or for a prompt's answer.
func lookAtClaude(at Whereabouts, session string) Sighting {
	content, _ := os.ReadFile(at.StatusFile) // With no status, nothing is known.
	status := parse(content)
	if at.Headless || status.text("sessionId") != session {
		return Sighting{}
	}
	return Sighting{
		Busy: status.text("status") == "busy", Idle: status.text("status") == "idle", AtDialog: status.text("status") == "waiting",
		Since: time.UnixMilli(status.number("statusUpdatedAt")),
	}
}

const (
	claudeListVariable = "CLAUDE_CODE_TASK_LIST_ID"
	claudeTeamPrefix   = "session-"
)

// Claude Code writes a dash for each of these characters in the name of a task list.
var notInListName = text.Pattern(`[^A-Za-z0-9_-]`)

// ClaudeFolder is where Claude Code keeps a user's settings, transcripts and tasks, or "".
func ClaudeFolder(getenv func(string) string) string {
	folder, home := getenv("CLAUDE_CONFIG_DIR"), cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	if folder == "" && home != "" {
		return filepath.Join(home, ".claude")
	}
	return folder
}

// ClaudeList is the list of a name, with bare ids.
func ClaudeList(getenv func(string) string, name string) TaskList {
	return TaskList{Folder: filepath.Join(ClaudeFolder(getenv), "tasks", notInListName().ReplaceAllString(name, "-"))}
}

// ClaudeLists returns where a session keeps its tasks: in the list that the user named, else in its own or its team's.
func ClaudeLists(getenv func(string) string, session string) []TaskList {
	switch named := getenv(claudeListVariable); {
	case ClaudeFolder(getenv) == "":
		return nil
	// A team's lead that was resumed is told the name of its own list.
	case named != "" && named != claudeTeamPrefix+ShortID(session):
		return []TaskList{ClaudeList(getenv, named)}
	case session == "":
		return nil
	}
	return claudeOwnLists(getenv, session)
}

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

// Completion is an event of Claude Code on the way to completing a task: the PreToolUse of TaskUpdate, or TaskCompleted.
//
// TaskCompleted also fires for each task that a teammate still holds when its turn ends. The event is then just the same,
// and so is the task's file, which says in_progress either way. Only the call of TaskUpdate before it tells the two apart.
type Completion struct {
	Name     string `json:"hook_event_name"`
	Folder   string `json:"cwd"`
	Session  string `json:"session_id"`
	Task     any    `json:"task_id"`
	Teammate string `json:"teammate_name"`
	Team     string `json:"team_name"`
	Tool     string `json:"tool_name"`
	Input    struct {
		Task   any `json:"taskId"`
		Status any `json:"status"`
	} `json:"tool_input"`
}

// ReadCompletion reads the JSON that Claude Code gives the hook.
func ReadCompletion(data []byte) (event Completion, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return event, nil
	}
	if err := json.Unmarshal(text.UTF8(data), &event, jsontext.AllowInvalidUTF8(true)); err != nil {
		return event, fmt.Errorf("standard input is not an event of %s: %s", Claude.Title, args.SyntaxCause(err))
	}
	return event, nil
}

// TaskID returns the id of the task that the event is about, or "". It may be sent as a number.
func (c Completion) TaskID() string {
	for _, id := range []any{c.Task, c.Input.Task} {
		switch id := id.(type) {
		case string:
			return id
		case float64:
			return strconv.FormatFloat(id, 'f', -1, 64)
		}
	}
	return ""
}

// Irrelevant reports whether the event is a tool call that completes no task.
func (c Completion) Irrelevant() bool {
	return c.Name == "PreToolUse" && (c.Tool != "TaskUpdate" || c.Input.Status != "completed")
}

// CalledDone reports whether this is the TaskCompleted of a task that an agent has called done.
// The call of TaskUpdate leaves a mark in dir, which that event takes away.
func (c Completion) CalledDone(dir string) (bool, error) {
	mark := filepath.Join(dir, fmt.Sprintf("called-done-%x", sha256.Sum256([]byte(c.Session+"/"+c.TaskID()))))
	if c.Name == "PreToolUse" {
		return false, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(mark, nil, 0o600))
	}
	err := os.Remove(mark)
	if errors.Is(err, fs.ErrNotExist) {
		return c.Teammate == "", nil
	}
	return err == nil, err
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

// InheritedModel is Claude Code's name for the model of the parent session, which a hook event does not carry.
const InheritedModel = "inherit"

// SubagentModel reads the model that a subagent will run on from an event's tool_input. It is "" if none is asked for.
// A fork runs on its parent's model, whatever it asks for.
func SubagentModel(toolInput jsontext.Value) (string, error) {
	var input struct {
		Model string `json:"model"`
		Type  string `json:"subagent_type"`
	}
	if toolInput != nil && json.Unmarshal(toolInput, &input, jsontext.AllowInvalidUTF8(true)) != nil {
		return "", errors.New("the hook event's tool_input must be an object, and its model text")
	}
	if input.Type == "fork" || strings.EqualFold(input.Model, InheritedModel) {
		return InheritedModel, nil
	}
	return input.Model, nil
}

// UsageWindows turns the rate_limits of Claude Code's status line into the usage of check_dispatch.
func UsageWindows(rateLimits jsontext.Value) ([]map[string]any, error) {
	var limits map[string]map[string]any
	if rateLimits != nil && json.Unmarshal(rateLimits, &limits) != nil {
		return nil, errors.New("rate_limits must map each window to its used_percentage and resets_at")
	}
	var windows []map[string]any
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if limit := limits[name]; limit != nil {
			windows = append(windows, map[string]any{"window": name, "used_pct": limit["used_percentage"], "resets_at": limit["resets_at"]})
		}
	}
	return windows, nil
}
