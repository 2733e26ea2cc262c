// What waits for the person: the account, whole boards, and then tasks.
import { answerForm } from "./answer.js";
import { card, el, firstFew, theirs, withCode } from "./dom.js";
import { ago, count, number, plain, until } from "./words.js";

const PROBLEMS = {
  source_down: "Its source cannot be read",
  board_silent: "No new task list is arriving",
  not_watched: "No task list has come for a day or more",
  not_swept: "Nothing is sweeping it",
};

const proEnded = (problem) => problem?.why === "pro_ended";

function accountNeeds(usage, boards, down, now) {
  const needs = [];
  // A list that cannot be read has an entry of its own, which says more.
  if (down && !boards.some(({ problem }) => problem?.why === "source_down")) {
    needs.push({
      title: "Nothing is being watched",
      message: "Handoff Watch cannot do its work, so what is shown here may be old. The terminal that runs it has the cause.",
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
  if (usage?.sweeps?.slowed) {
    needs.push({
      title: "Sweeps have slowed down",
      message: "They are past their allowance, so stalls are noticed later. Sweep fewer boards, or less often.",
    });
  }
  return needs;
}

function boardNeeds({ board, problem, findings }) {
  if (proEnded(problem)) return [];
  if (problem) return { ...problem, board, title: PROBLEMS[problem.why] ?? plain(problem.why) };
  const stranded = findings.filter((finding) => finding.why === "left_to_caller" && !finding.needs_person);
  if (stranded.length === 0) return [];
  return {
    board,
    title: `${count(stranded.length, "stuck task has", "stuck tasks have")} a step that nothing can carry`,
    message: "A sweep needs a route or an inbox for each step. Add `routes` and `person_route` to the schedule, or call `watch`.",
  };
}

/** The report knows every task that needs the person. Where it could not be read, the boards know those among their findings. */
function taskNeeds(boards, report) {
  const fromBoard = ({ board, findings }) => findings
    .filter((finding) => finding.needs_person)
    .map(({ id, title, assignee, message, ladder }) => ({ board, task_id: id, title, assignee, message, unreached: ladder.unreached }));
  return (report?.needs_person ?? boards.flatMap(fromBoard)).map((need) => {
    const { rules = {}, agents = [] } = boards.find(({ board }) => board === need.board) ?? {};
    const holder = need.assignee ?? rules.default_holder;
    const known = [rules.backup_agent, ...[...agents, ...report?.agents ?? []].map(({ agent }) => agent)];
    return { ...need, holder, agents: [...new Set(known)].filter((agent) => agent && agent !== holder).slice(0, 50) };
  });
}

export const needsOf = ({ usage, boards, report, down, now }) =>
  [...accountNeeds(usage, boards, down, now), ...boards.flatMap(boardNeeds), ...taskNeeds(boards, report)];

function ownWords(need, words, now) {
  if (need.board !== words?.board || !Object.hasOwn(words.tasks, need.task_id)) return null;
  const said = words.tasks[need.task_id];
  const agent = () => theirs(said.agent || "Its agent");
  return [
    said.command && el("p.notice", agent(), " asks about: ", el("code", theirs(said.command))),
    said.words && el("p.notice", agent(), ` said ${ago(said.at, now)}: `, el("q", theirs(said.words))),
  ];
}

function needRow(need, { now, words, mayAnswer, answer }) {
  const isTask = "task_id" in need;
  const since = need.since && ` · ${isTask ? "noticed" : "since"} ${ago(need.since, now)}`;
  return el("li.ask",
    el("div.row.spread",
      el("p.finding-title", theirs(need.title || need.task_id)),
      need.board && el("p.small", theirs(need.board), since)),
    el("p.muted", isTask ? need.message ?? ["Task ", theirs(need.task_id), " is still stuck."] : withCode(need.message ?? "")),
    isTask && ownWords(need, words, now),
    need.unreached && el("p.notice.bad", "You could not be reached about this", need.delivery_error ? `: ${need.delivery_error}` : "."),
    isTask && mayAnswer && answerForm(need, answer));
}

export function needsCard(needs, view) {
  const locked = !view.mayAnswer && needs.some((need) => "task_id" in need);
  const section = card("needs", "Needs you", locked && el("span.small", "Sign in with a supervisor key to answer"),
    firstFew(5, needs, (some) => el("ul", some.map((need) => needRow(need, view)))));
  section.classList.add("urgent");
  return section;
}
