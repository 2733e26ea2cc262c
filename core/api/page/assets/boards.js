// The boards, the most troubled first.
import { card, el, firstFew, legend, theirs } from "./dom.js";
import { findingRow } from "./findings.js";
import { ago, count, duration, lasted, moment, number, plain } from "./words.js";

const STATES = {
  failing: "failing",
  stalled: "stalled",
  ok: "on track",
  waiting: "waiting",
  backlog: "in the backlog",
  unknown: "unreadable",
};

/** An agent's state, as the class of its pill and in words. */
const AGENT_STATES = {
  working: ["good", "working"],
  needs_person: ["failing", "waits for a person"],
  limited: ["stalled", "rate limited"],
  errored: ["stalled", "stopped by an error"],
  looping: ["failing", "in a loop"],
  silent: ["stalled", "silent"],
};

export const inTrouble = (board) => board.counts.stalled + board.counts.failing;

function timing(board, now) {
  const { schedule } = board;
  return [
    board.as_of ? `As of ${ago(board.as_of, now)}` : "No list yet",
    schedule && (schedule.paused ? "sweeps paused" : `swept every ${duration(schedule.every_minutes)}`),
    board.last_sweep && `last sweep ${ago(board.last_sweep, now)}`,
  ].filter(Boolean).join(" · ");
}

function counts(board) {
  const present = Object.keys(STATES).filter((state) => board.counts[state] > 0);
  if (present.length === 0) return board.as_of && el("p.small", "No unfinished tasks.");
  const bar = (state) => el(`span.${state}`, { style: { flex: `${board.counts[state]} 0 0.25rem` } });
  return [
    el("div.meter", { "aria-hidden": "true" }, present.map(bar)),
    legend(present.map((state) => [state, `${number(board.counts[state])} ${STATES[state]}`])),
  ];
}

function rulesLine(rules = {}) {
  const zone = ` (${rules.timezone ?? "UTC"})`;
  const parts = [
    rules.default_holder && ["Default holder: ", theirs(rules.default_holder)],
    rules.people && ["People: ", theirs(rules.people.join(", "))],
    rules.person_hours && `You are asked ${rules.person_hours}${zone}`,
    rules.agent_hours && `Agents are nudged ${rules.agent_hours}${zone}`,
  ].filter(Boolean);
  return parts.length > 0 && el("p.small.rules", parts.map((part, i) => [i > 0 && " · ", part]));
}

function asideRow({ id, title, reason, until, by }) {
  const words = {
    snoozed: until && `snoozed until ${moment(until)}`,
    with_person: until && `with a person until ${moment(until)}`,
    ignored: "ignored until it moves",
  };
  return el("li.small", el("strong", theirs(title || id)), ` · ${words[reason] ?? plain(reason)}`, by && [" · by ", theirs(by)]);
}

/** How a session is doing. */
function status({ state, until, since, last_check_in: heard, cause, note }, now) {
  const [tone, words] = AGENT_STATES[state] ?? ["plain", plain(state)];
  return [
    el(`span.pill.${tone}`, words), state === "limited" && until && ` until ${moment(until)}`,
    ` for ${lasted(since, now)} · last heard ${ago(heard, now)}`,
    [cause, note].filter(Boolean).map((said) => [" · ", theirs(said)]),
  ];
}

function sessionRow(session, now) {
  // A harness's id is a UUID, whose first part also begins the ids of its tasks.
  const name = session.session.replace(/^([0-9a-f]{8})-[0-9a-f-]{27}$/, "$1");
  return el("li",
    name ? theirs(name) : "Unnamed session", " ", status(session, now),
    session.task_ids.length > 0 && [" · holds ", theirs(session.task_ids.join(", "))]);
}

function agentRow({ agent, sessions }, now) {
  const name = el("strong", theirs(agent));
  if (sessions.length === 1 && !sessions[0].session) return el("li.small", name, " ", status(sessions[0], now));
  return el("li.small", name, ` · ${count(sessions.length, "session", "sessions")}`,
    firstFew(5, sessions, (some) => el("ul.lines.sessions", some.map((session) => sessionRow(session, now)))));
}

function group(name, heading, items, row) {
  return items?.length > 0 && el(`div.${name}`, el("h4", heading), firstFew(4, items, (some) => el("ul.lines", some.map(row))));
}

function boardSection(board, view) {
  const unlisted = inTrouble(board) - board.findings.length;
  return el("section.board.stack",
    el("div.row.spread", el("h3", theirs(board.board)), el(board.problem ? "span.pill.stalled" : "span.small", timing(board, view.now))),
    counts(board),
    rulesLine(board.rules),
    board.last_error && el("p.notice.bad", "The last sweep failed: ", board.last_error),
    board.warnings?.map(({ path, message }) => el("p.notice", theirs(path), ": ", message)),
    board.findings.length > 0 && firstFew(5, board.findings, (some) => el("ul", some.map((found) => findingRow(found, board, view)))),
    unlisted > 0 && el("p.small", `${count(unlisted, "more task is", "more tasks are")} in trouble. The result of watch lists them all.`),
    group("aside", "Set aside", board.set_aside, asideRow),
    group("agent-states", "Agents", board.agents, (agent) => agentRow(agent, view.now)));
}

export function boardsCard({ boards, omitted }, view) {
  const ordered = boards.toSorted((a, b) => b.needs_person - a.needs_person || inTrouble(b) - inTrouble(a));
  return card("boards", "Boards", null,
    firstFew(8, ordered, (some) => el("div.stack", some.map((board) => boardSection(board, view)))),
    omitted > 0 && el("p.small", `${count(omitted, "entry was", "entries were")} left out for size.`));
}
