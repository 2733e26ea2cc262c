package stored_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/budget"
	"handoffwatch/core/service/oauth"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/store"
	"handoffwatch/scripts/test/env/apitest"
	"handoffwatch/scripts/test/stored"
)

// loop is the story's second team, whose agents check in and whose person answers.
type loop struct {
	*story
	lead, ada, revoked, veteran, lapsed string
	session                             *apitest.OAuthSession
	// link is the path of a question that nobody has answered.
	link string
}

var crewSettings = object{
	"board": "crew", "default_holder": "ada", "people": []string{"sam"}, "person_hours": "06:00-23:00", "agent_hours": "05:00-23:30",
	"max_quiet_minutes": 300, "offer_via": "backup", "backup_agent": "cy",
	"routes":       object{"cy": object{"kind": "webhook", "url": outside + "agents", "headers": object{"X-Token": "test-only"}}},
	"person_route": object{"kind": "webhook", "url": outside + "person"},
}

func crewList() object {
	tasks := []object{job("inboxed", "ada", -90, nil), job("acknowledged", "dee", -90, nil), job("stuck", "bo", 100, nil)}
	for _, id := range []string{"unanswered", "mine", "given", "ignored", "renudged"} {
		tasks = append(tasks, job(id, "sam", -2000, nil))
	}
	return with(crewSettings, object{"tasks": append(tasks, job("rewritten", "cy", 150, nil))})
}

func tellLoop(s *story, items store.Items) *loop {
	l := &loop{story: s}
	l.lead = s.newKey(accounts.KeyRequest{Account: "crew", Plan: tool.Pro, Label: "the lead", ExpiresInDays: new(30)})
	l.ada = s.newKey(accounts.KeyRequest{Account: "crew", Role: tool.Worker, Agent: "ada"})
	l.checkInAndAnswer()
	l.runSessions()
	l.allowFromAfar()
	l.runALaptop()
	l.leaveAPlan()
	l.runANight()
	// The step command takes one of these steps, and the other is dropped.
	s.call(185, l.lead, "watch", object{"board": "scripted", "tasks": []object{job("run", "ada", -90, nil), job("finished", "bo", -90, nil)}})
	l.subscribe()
	l.passGates()
	l.signInAndRevoke()
	l.readAClientsDocument(items)
	l.upgradeAnOldLog(items)
	l.losePro()

	s.call(186, l.lead, "schedule", with(crewSettings, object{
		"board": "tagged", "every_minutes": 1, "source": object{"url": outside + "tagged-tracker"}, "status_map": object{"Doing": "in_progress"},
	}))
	s.call(186, l.lead, "schedule", object{
		"board": "paused", "paused": true, "source": object{"url": outside + "tagged-tracker", "body": object{"query": "{ issues }"}},
	})
	s.call(186, l.lead, "watch_source", object{"board": "tagged"})
	l.spendABudget()
	return l
}

// spendABudget leaves an account that is in debt, and whose person has been told.
func (l *loop) spendABudget() {
	ctx, bill := budget.Open(l.t.Context(), budget.Runner{Stopwatch: func() time.Time { return at(186) }}, 15_000*budget.Unit)
	_, err := l.app.Accounts.CreateKey(ctx, at(186), accounts.KeyRequest{Account: "spender"})
	must(l.t, err)
	_, err = l.app.Accounts.Lookup(ctx, at(186), "spender")
	must(l.t, errors.Join(err, bill.Close(ctx)))
	var batch store.Batch
	_, err = l.app.Accounts.NoteTold(ctx, at(186), &batch, "spender")
	must(l.t, errors.Join(err, l.app.Records.Commit(ctx, at(186), &batch)))
}

func (l *loop) checkInAndAnswer() {
	crew := object{"board": "crew"}
	l.call(185, l.ada, "check_in", with(crew, object{"state": "idle"}))
	for _, checkIn := range []object{
		{"agent": "dee", "state": "idle"},
		{"agent": "bo", "state": "needs_person", "note": "May I drop the table?", "task_id": "stuck"},
		{"agent": "pat", "state": "limited", "until": at(400)},
	} {
		l.call(185, l.lead, "check_in", with(crew, checkIn))
	}
	l.call(185, l.lead, "watch", crewList())
	for _, heard := range l.heard {
		for _, step := range decoded[struct {
			Steps []object `json:"steps"`
		}](l.t, heard["data"]).Steps {
			if step["task_id"] == "unanswered" {
				l.link = regexp.MustCompile(`/a/.*`).FindString(fmt.Sprint(step["answer_url"]))
			}
		}
	}
	inbox := decoded[agents.Result](l.t, l.call(185, l.lead, "check_in", with(crew, object{"agent": "dee", "state": "idle"}))["reply"])
	l.call(185, l.lead, "check_in", with(crew, object{"agent": "dee", "state": "idle", "ack": []string{inbox.Messages[0].ID}}))
	for _, answer := range []object{
		{"task_id": "mine", "choice": "mine", "by": "Sam"},
		{"task_id": "given", "choice": "give", "to": "cy"},
		{"task_id": "ignored", "choice": "ignore"},
		{"task_id": "renudged", "choice": "nudge", "note": "Try the other branch."},
	} {
		l.call(185, l.lead, "answer", with(crew, answer))
	}
}

// runSessions leaves a session with each member, a message for one of them, an acknowledgement, a prompt that was asked about and a limit.
func (l *loop) runSessions() {
	fleet := object{"board": "fleet", "agent": "ada"}
	for _, checkIn := range []object{
		{"session": "worker", "state": "working"},
		{"session": "worker", "state": "idle", "task_ids": []string{"left", "forgotten"}},
		{"session": "asker", "state": "needs_person", "task_id": "asked", "prompt": "p1", "cause": "billing_error"},
		{"session": "capped", "state": "limited", "task_id": "capped", "until": at(300), "cause": "five_hour"},
		{"session": "broken", "state": "errored", "task_id": "broken", "cause": "server_error"},
		{"session": "short", "state": "ended"},
	} {
		l.call(170, l.lead, "check_in", with(fleet, checkIn))
	}
	l.call(185, l.lead, "watch", fleetList())
	worker := with(fleet, object{"session": "worker", "state": "idle"})
	inbox := decoded[agents.Result](l.t, l.call(185, l.lead, "check_in", worker)["reply"])
	l.call(185, l.lead, "check_in", with(worker, object{"ack": []string{inbox.Messages[0].ID}}))
}

// allowFromAfar leaves what an Allow on the phone does. No tool takes one, and the story has no hook that waits for it.
func (l *loop) allowFromAfar() {
	ctx := l.t.Context()
	l.call(185, l.lead, "watch", object{"board": "afar", "tasks": []object{job("allowed", "ada", -90, nil)}})
	caller, err := l.app.Accounts.Lookup(ctx, at(185), "crew")
	must(l.t, err)
	first, err := l.app.Boards.Load(ctx, at(185), caller, "afar")
	must(l.t, err)
	must(l.t, l.app.Boards.Update(ctx, at(185), first, func(b *board.Board, _ *store.Batch) (*board.Entry, error) {
		b.Memory = b.Memory.Decided("allowed", ladder.ChoiceAllow, "Sam", true, at(185))
		entry := board.NewEntry(at(185), b.Name)
		entry.Steps = []board.Step{{TaskID: "allowed", Action: board.Answered, Choice: ladder.ChoiceAllow, By: "Sam"}}
		return entry, nil
	}))
}

// runALaptop leaves what up adds: a sleep, a last list with a plan and a turn, and a crash that was told as its task's.
func (l *loop) runALaptop() {
	laptop := object{"board": "laptop", "agent": "ada", "session": "one"}
	l.call(170, l.lead, "schedule", object{"board": "laptop", "every_minutes": 120, "person_webhook": outside + "person"})
	l.call(170, l.lead, "check_in", laptop)
	l.call(171, l.lead, "check_in", with(laptop, object{"state": "ended"}))
	own := object{"agent": "ada", "session": "one"}
	l.call(185, l.lead, "watch", object{"board": "laptop", "tasks": []object{}, "machine": object{
		"slept": []object{{"from": at(172), "to": at(180)}},
		"lists": []object{
			with(own, object{"name": "one", "changed": at(160), "tasks": []object{{"id": "one:1", "status": "open"}}}),
			with(own, object{"turn": true, "tasks": []object{{"id": "session:one", "status": "in_progress", "updated_at": at(160)}}}),
		},
	}})
}

// leaveAPlan leaves a question that has outlasted its plan.
func (l *loop) leaveAPlan() {
	left := object{"id": "cart:1", "status": "in_progress", "updated_at": at(0)}
	l.call(184, l.lead, "watch", object{"board": "plans", "tasks": []object{left}})
	l.call(185, l.lead, "watch", object{"board": "plans", "tasks": []object{}, "machine": object{"resting_plans": []string{"cart"}}})
}

// subscription is a request of MCP whose secret is so many zeros.
func subscription(zeros int) object {
	return object{"jsonrpc": "2.0", "id": 1, "method": agents.SubscribeMethod, "params": object{
		"name": "handoff.steps", "arguments": object{"board": "hosted", "agent": "eve"},
		"delivery": object{"url": outside + "restarting", "secret": "whsec_" + strings.Repeat("0", zeros)},
	}}
}

// subscribe leaves a subscription whose secret has just been replaced, and an event that is still to be delivered.
func (l *loop) subscribe() {
	l.call(185, l.lead, "POST /mcp", subscription(32))
	l.call(185, l.lead, "POST /mcp", subscription(36))
	l.call(185, l.lead, "watch", object{"board": "hosted", "tasks": []object{job("subscribed", "eve", -90, nil)}})
}

// runANight leaves an outage, a wake that did not last, a resume, and two handovers: by a launch and through an inbox.
func (l *loop) runANight() {
	say := func(minute int, name, agent string, more object) {
		l.call(minute, l.lead, "check_in", with(object{"board": name, "agent": agent, "session": agent}, more))
	}
	var rows []object
	for _, agent := range []string{"ada", "bo", "dee"} {
		say(170, "outage", agent, object{"state": "errored", "cause": "overloaded"})
		rows = append(rows, job(agent, agent, 160, nil))
	}
	l.call(185, l.lead, "watch", object{"board": "outage", "tasks": rows})
	var dead []object
	for _, agent := range []string{"ada", "bo", "dee"} {
		say(170, "crash", agent, object{"state": "ended"})
		dead = append(dead, object{"session": agent, "gone": true, "mid_turn": true, "resumes": true})
	}
	l.call(185, l.lead, "watch", object{"board": "crash", "tasks": rows, "machine": object{"processes": dead}})

	say(170, "night", "ada", object{"state": "errored"})
	say(170, "night", "bo", object{"state": "ended"})
	say(170, "night", "dee", object{"state": "limited", "until": at(900)})
	say(170, "night", "pat", object{"state": "limited", "until": at(900)})
	say(170, "night", "sam", object{"state": "idle"})
	night := object{
		"board": "night", "keep_going": true, "backup_agent": "cy", "webhooks": object{"ada": outside + "agents"},
		"tasks": append(rows, job("pat", "pat", 160, object{"backup": "sam"})),
		"machine": object{
			"launchable": []string{"cy"},
			"processes":  []object{{"session": "bo", "gone": true, "mid_turn": true, "resumes": true}},
		},
	}
	l.call(180, l.lead, "watch", night)
	say(181, "night", "ada", nil)
	l.call(182, l.lead, "watch", night)
	say(183, "night", "ada", object{"state": "errored"})
	l.call(184, l.lead, "watch", night)
}

func fleetList() object {
	var tasks []object
	for _, id := range []string{"left", "forgotten", "asked", "capped", "broken"} {
		tasks = append(tasks, object{"id": id, "status": "in_progress", "assignedTo": "ada", "updatedAt": at(100)})
	}
	return object{"board": "fleet", "tasks": tasks}
}

// passGates leaves criteria that judge, and a verdict that needs review.
func (l *loop) passGates() {
	criteria := object{"board": "crew", "must_pass": []string{"TestImport"}, "must_not_touch": []string{"importer.go"}}
	l.call(185, l.lead, "save_contract", with(singleContract, object{"handoff": with(leaf("rewritten", 1), criteria)}))
	l.call(185, l.lead, "verify_done", with(work("rewritten", "pass"), object{"board": "crew"}))
}

func (l *loop) signInAndRevoke() {
	var err error
	l.session, err = apitest.SignIn(l.handler, site, l.lead)
	must(l.t, err)
	must(l.t, l.session.Refresh())
	made, err := l.app.Accounts.CreateKey(l.t.Context(), at(185), accounts.KeyRequest{Account: "crew"})
	must(l.t, err)
	_, err = l.app.Accounts.RevokeKey(l.t.Context(), at(185), made.ID)
	must(l.t, err)
	l.revoked = made.Key
}

// readAClientsDocument leaves the document's copy, as a visit to the consent page does.
func (l *loop) readAClientsDocument(items store.Items) {
	service := oauth.New(store.Records{Items: items}, l.app.Accounts, &http.Client{Transport: l.world})
	_, err := service.Begin(l.t.Context(), at(185), oauth.Site{Issuer: site}, oauth.Visit{Address: "192.0.2.1"}, url.Values{
		"client_id": {outside + "client-document"}, "response_type": {"code"},
		"code_challenge": {strings.Repeat("A", 43)}, "code_challenge_method": {"S256"},
	})
	must(l.t, err)
}

// upgradeAnOldLog gives a new account a log of the first release, which its first report turns into totals.
func (l *loop) upgradeAnOldLog(items store.Items) {
	l.veteran = l.newKey(accounts.KeyRequest{Account: "veteran"})
	for _, row := range stored.Stores(l.t)[0].Rows {
		if row.Account() != "hobby" || !slices.Contains([]string{"board", "boardcount", "boardlog", "log"}, row.Kind()) {
			continue
		}
		item := store.Item{Key: store.Key{Partition: store.AccountPartition("veteran"), Sort: row.Sort}, Version: row.Version, Value: row.Value}
		must(l.t, items.Commit(l.t.Context(), at(185), []store.Write{{Item: item}}))
	}
	l.call(186, l.veteran, "report", nil)
}

// losePro leaves a question that was asked on Pro, and a held handoff with no task, in an account on the free plan.
func (l *loop) losePro() {
	l.lapsed = l.newKey(accounts.KeyRequest{Account: "lapsed", Plan: tool.Pro})
	l.call(185, l.lapsed, "watch", with(hobbyList, object{"nudges_before_reassign": 0}))
	l.call(185, l.lapsed, "check_evidence", object{
		"handoff_id": "H-3", "target": "calendar", "artifact": 1, "required_facts": []string{"free"}, "facts": []object{},
	})
	_, err := l.app.Accounts.SetPlan(l.t.Context(), at(186), "lapsed", tool.Free)
	must(l.t, err)
	l.call(186, l.lapsed, "watch", hobbyList)
}

// probes come at the minute of the store, so before those of the story.
func (l *loop) probes() (probes []probe) {
	add := func(key, name string, arguments object) {
		probes = append(probes, probe{Minute: written, Do: name, Key: key, Arguments: arguments})
	}
	for _, name := range []string{"usage", "actions", "report", "boards"} {
		add(l.lead, name, nil)
	}
	add(l.veteran, "report", nil)
	add(l.lapsed, "report", nil)
	add(l.revoked, "usage", nil)
	add(l.session.AccessToken, "usage", nil)
	add("", "GET /oauth/authorize?"+url.Values{"client_id": {l.session.ClientID}, "response_type": {"none"}}.Encode(), nil)
	add("", "GET "+l.link, nil)
	add(l.ada, "check_in", object{"board": "crew", "state": "idle"})
	add(l.ada, "check_in", object{"board": "crew", "agent": "bo"})
	for _, session := range []string{"worker", "stranger"} {
		add(l.ada, "check_in", object{"board": "fleet", "session": session, "state": "idle"})
	}
	add(l.lead, "POST /mcp", subscription(36))
	add(l.lead, "watch", fleetList())
	add(l.lead, "watch", crewList())
	add(l.lead, "watch_source", object{"board": "tagged"})
	add(l.lead, "verify_done", with(work("rewritten", "pass"), object{"board": "crew", "accepted": "The importer had to change."}))
	return probes
}
