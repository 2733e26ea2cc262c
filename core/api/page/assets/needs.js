// What waits for the person: the account, whole boards, and then tasks.
import { answerForm } from "./answer.js";
import { isLocal } from "./api.js";
import { card, el, firstFew, own, theirs, withCode } from "./dom.js";
import { lastWords, onThisMachine } from "./sessions.js";
import { ago, count, forReader, number, plain, until } from "./words.js";

const PROBLEMS = {
  source_down: isLocal ? "Its task list cannot be read" : "Its source cannot be read",
  board_silent: "No new task list is arriving",
  not_watched: "No task list has come for a day or more",
  not_swept: "Nothing is sweeping it",
  fleet_down: "Most of its sessions are down",
};

/** What is worth saying of a question at a glance. */
const WHYS = { needs_person: "waits at a prompt", revives_spent: "could not be revived" };

/** A watcher makes a pass each minute, and its source may take another. */
const LATE_MS = 5 * 60_000;

/** A machine that has just woken gets this long for its first pass. */
const WAKING_MS = 2 * 60_000;

const proEnded = (problem) => problem?.why === "pro_ended";

function accountNeeds(usage, boards, down, now) {
  const needs = [];
  // A list that cannot be read has an entry of its own, which says more.
  if (down && !boards.some(({ problem }) => problem?.why === "source_down")) {
    needs.push({
      title: "Nothing is being watched",
      message: "Handoff Watch cannot do its work, so what is shown here may be old. `handoffwatch status`, or the terminal that runs it, " +
        "has the cause.",
    });
  }
  // It is one fact about the account, however many boards it touches.
  if (boards.some(({ problem }) => proEnded(problem))) {
    needs.push({
      title: "Nothing is being watched",
      message: "Pro has ended, so no board is swept, no agent is nudged and no question is sent. Open questions can still be answered.",
    });
  }
  if (usage?.remaining === 0) {
    needs.push({
      title: "Today’s calls are used up",
      message: `All ${number(usage.limit)} are spent, so watch is refused until the count resets ${until(usage.resets_at, now)}.`,
    });
  }
  if (usage?.budget?.remaining === 0 && usage.budget.limit > 0) {
    needs.push({
      title: "Today’s budget is spent",
      message: "Calls are refused and sweeps have slowed down, so stalls are noticed later. Send smaller lists, or sweep less often.",
    });
  }
  return needs;
}

function boardNeeds({ board, problem, findings }, local, now, woke) {
  if (proEnded(problem)) return [];
  if (problem) {
    const cause = problem.message?.replace(/^Its (source|list) cannot be read: /, ""); // The title says that.
    return { ...problem, board, title: PROBLEMS[problem.why] ?? plain(problem.why), message: cause && forReader(cause) };
  }
  if (now - new Date(local?.last_pass) > LATE_MS && now - woke >= WAKING_MS) {
    return { board, since: local.last_pass, title: "The watcher is late", message: "It has made no pass, so what is shown here may be old." };
  }
  const stranded = findings.filter((finding) => finding.why === "left_to_caller" && !finding.needs_person);
  if (stranded.length === 0) return [];
  return {
    board,
    title: `${count(stranded.length, "stuck task has", "stuck tasks have")} a step that nothing can carry`,
    message: "A sweep needs a route or an inbox for each step. Add `routes` and `person_route` to the schedule, or call `watch`.",
  };
}

function taskNeed(need, { rules = {}, agents = [] } = {}, local, report) {
  const holder = need.assignee ?? rules.default_holder;
  const known = [rules.backup_agent, ...[...agents, ...report?.agents ?? []].map(({ agent }) => agent)];
  const asker = need.prompt && onThisMachine(local, need.prompt.agent, need.prompt.session);
  const request = asker?.request;
  const isSession = need.prompt && need.task_id.startsWith("session:");
  return {
    ...need, request,
    message: need.message ? forReader(need.message) : `Task ${need.task_id} is still stuck.`,
    title: isSession ? `${need.prompt.agent} waits for you` : need.title || own(local?.titles, need.task_id) || need.task_id,
    said: { ...own(local?.said, need.task_id), ...(asker && { agent: asker.agent }), command: request?.command ?? asker?.command },
    choices: request ? [!request.too_long && "allow", "deny"].filter(Boolean) : need.choices,
    agents: [...new Set(known)].filter((agent) => agent && agent !== holder).slice(0, 50),
  };
}

export function needsOf({ usage, report, down, boards, live, machine, now, woke }) {
  const byName = new Map(boards.map((board) => [board.board, board]));
  const questions = live?.needs_person ?? [];
  // An agent that stands still comes first. Within each kind the oldest does, so that a new one moves none.
  const prompts = questions.filter((need) => need.prompt).toSorted((a, b) => new Date(a.prompt.since) - new Date(b.prompt.since));
  const tasks = [...prompts, ...questions.filter((need) => !need.prompt)]
    .map((need) => taskNeed(need, byName.get(need.board), own(machine, need.board), report));
  const ofBoards = [...boards.flatMap((board) => boardNeeds(board, own(machine, board.board), now, woke)), ...tasks];
  return [...accountNeeds(usage, boards, down, now), ...ofBoards.map((need) => ({ ...need, quiet: own(live.boards, need.board)?.quiet }))];
}

function ownWords({ said, request, prompt }, now) {
  const agent = () => theirs(said.agent || "Its agent");
  return [
    said.command && el("div.request", el("p.small", agent(), " asks about:"), el("pre", said.command)),
    request?.too_long && el("p.notice", "This is only its beginning. It is too long to show, so it can be allowed only in its session."),
    prompt && !request && el("p.small", "Answer it in its session. It leaves this list when the agent goes on."),
    lastWords(agent(), said, now),
  ];
}

function needRow(need, { now, mayAnswer, answer }) {
  const isTask = "task_id" in need;
  const began = need.prompt?.since ?? need.since;
  const since = began && ` · ${need.prompt ? "asked" : isTask ? "noticed" : "since"} ${ago(began, now)}`;
  const why = isTask && own(WHYS, need.prompt ? "needs_person" : need.why);
  return el("li.ask", { key: JSON.stringify([need.board, need.task_id ?? need.title]) },
    el("div.row.spread",
      el("p.finding-title", theirs(need.title), why && el("span.pill.failing", why)),
      need.board && el("p.small", theirs(need.board), since)),
    // What was sent about a request says to go to its session.
    !need.request && el("p.muted", isTask ? need.message : withCode(need.message ?? "")),
    isTask && ownWords(need, now),
    need.unreached && el("p.notice.bad", "You could not be reached about this", need.delivery_error ? `: ${need.delivery_error}` : "."),
    isTask && mayAnswer && need.choices.length > 0 && answerForm(need, answer));
}

export function needsCard(needs, view) {
  const locked = !view.mayAnswer && needs.some((need) => "task_id" in need);
  const section = card("needs", "Needs you", locked && el("span.small", "Sign in with a supervisor key to answer"),
    firstFew(["needs"], 10, needs, (some) => el("ul", some.map((need) => needRow(need, view)))));
  section.classList.add("urgent");
  return section;
}
