// The boards, the most troubled first.
import { undoButton } from "./answer.js";
import { card, el, firstFew, legend, own, theirs } from "./dom.js";
import { findingRow } from "./findings.js";
import { nightOf } from "./night.js";
import { agentsGroup } from "./sessions.js";
import { ago, count, duration, moment, number, plain } from "./words.js";

const STATES = {
  failing: "failing",
  stalled: "stalled",
  ok: "on track",
  waiting: "waiting",
  backlog: "in the backlog",
  unknown: "unreadable",
};

export const inTrouble = (board) => board.counts.stalled + board.counts.failing;

function timing(board, { now, local }) {
  const { schedule } = board;
  // The service notes only a list that differs from the last.
  const changed = board.as_of ? `Last change ${ago(board.as_of, now)}` : "No list yet";
  return [
    local?.last_pass ? `Last pass ${ago(local.last_pass, now)}` : changed,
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

function asideRow({ id, title, reason, until, by }, view) {
  const words = {
    snoozed: until && `snoozed until ${moment(until)}`,
    with_person: until && `with a person until ${moment(until)}`,
    ignored: "ignored until it moves",
  };
  const name = title || own(view.local?.titles, id) || id;
  return el("li.small.row.spread", { key: id },
    el("p", el("strong", theirs(name)), ` · ${words[reason] ?? plain(reason)}`, by && [" · by ", theirs(by)]),
    undoButton({ board: view.board, task_id: id }, view));
}

function asideGroup(asides, view) {
  return asides?.length > 0 && el("div.aside", el("h4", "Set aside"),
    firstFew([view.board, "aside"], 4, asides, (some) => el("ul.lines", some.map((aside) => asideRow(aside, view)))));
}

function boardSection(board, page) {
  const night = nightOf(own(page.live.boards, board.board), page.live.now);
  const view = { ...page, board: board.board, local: own(page.machine, board.board), night };
  const findings = (some) => el("ul", some.map((found) => findingRow(found, board, view)));
  const unlisted = inTrouble(board) - board.findings.length;
  return el("section.board.stack", { key: board.board },
    el("div.row.spread", el("h3", theirs(board.board)), el(board.problem ? "span.pill.stalled" : "span.small", timing(board, view))),
    counts(board),
    rulesLine(board.rules),
    // A source that stays down is under "Needs you", with its cause.
    board.last_error && board.problem?.why !== "source_down" && el("p.notice.bad", "The last sweep failed: ", board.last_error),
    board.warnings?.map(({ path, message }) => el("p.notice", theirs(path), ": ", message)),
    board.findings.length > 0 && firstFew([board.board, "findings"], 5, board.findings, findings),
    unlisted > 0 && el("p.small", `${count(unlisted, "more task is", "more tasks are")} in trouble.`),
    asideGroup(board.set_aside, view),
    night?.board(),
    agentsGroup(board.agents, view));
}

export function boardsCard({ boards, omitted }, view) {
  const ordered = boards.toSorted((a, b) => b.needs_person - a.needs_person || inTrouble(b) - inTrouble(a));
  return card("boards", "Boards", null,
    firstFew(["boards"], 8, ordered, (some) => el("div.stack", some.map((board) => boardSection(board, view)))),
    omitted > 0 && el("p.small", `${count(omitted, "entry was", "entries were")} left out for size.`));
}
