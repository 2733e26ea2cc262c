// The signed-in page. Each reply can fail by itself, and what is not known is never shown as "all is well".
import { answeredCard } from "./answer.js";
import { isLocal } from "./api.js";
import { boardsCard, inTrouble } from "./boards.js";
import { connectCard, firstBoardCard, newKeyCard } from "./connect.js";
import { card, el, withCode } from "./dom.js";
import { isPaying, savesBudget } from "./follow.js";
import { keysCard } from "./keys.js";
import { needsCard, needsOf } from "./needs.js";
import { planCard } from "./plan.js";
import { newKeys } from "./saved-key.js";
import { agentsCard, gatesCard, reportCard, weekCard } from "./week.js";
import { count, forReader, moment } from "./words.js";

const FIRST_STEP = "Connect an agent, and its stuck tasks will show here.";

const retry = (refresh) => el("button", { type: "button", onclick: refresh }, "Try again");

const outOfCalls = (reply) => reply.error?.code === "quota_exceeded";

function failed(id, title, reply, refresh) {
  return card(id, title, !outOfCalls(reply) && retry(refresh), el("p.notice.bad", { role: "alert" }, forReader(reply.error.message)));
}

/** What needs the person, as far as a session knows. */
export function needsIn(session) {
  const { usage, report, down, boards, machine, woke } = session;
  const now = boards ? new Date(boards.live.now) : session.now();
  const known = { usage: usage.result, report: report.result, boards: boards?.boards ?? [], live: boards?.live };
  return needsOf({ ...known, down, machine, now, woke });
}

export const hasStopped = ({ lost }) => isLocal && lost?.code === "unreachable";

function headline(session, needs) {
  const needed = needs.length > 0 && count(needs.length, "thing needs you", "things need you");
  if (hasStopped(session)) return ["The watcher has stopped"];
  if (session.lost || !session.boards) return ["Your boards could not be read"];
  const { boards, warnings: damaged } = session.boards;
  if (boards.length === 0 && !damaged) return [needed || "No boards yet", !isLocal && FIRST_STEP];
  const sum = (figure) => boards.reduce((total, board) => total + figure(board), 0);
  const stuck = sum(inTrouble);
  const unread = sum((board) => board.counts.unknown);
  const unlisted = sum((board) => board.needs_person) - needs.filter((need) => "task_id" in need).length;
  const silent = session.report.result?.silent_boards.length;
  const across = boards.length > 1 ? ` across ${count(boards.length, "board")}` : "";
  const details = [
    `${stuck ? count(stuck, "task is", "tasks are") : "No task is"} stalled or failing${across}.`,
    unread && `${count(unread, "task")} could not be judged.`,
    silent && `${count(silent, "board has", "boards have")} had no recent task list.`,
    unlisted > 0 && `${count(unlisted, "more task needs", "more tasks need")} you, and could not be listed.`,
  ];
  const calm = savesBudget(session) ? "Nothing needed you at the last look" : "Nothing needs you";
  return [needed || (damaged || unlisted > 0 ? "Not everything could be read" : calm), details.filter(Boolean).join(" ")];
}

/** Says why the page is not following changes, if it is not. */
function staleNotice(session, view) {
  const { lost, boards } = session;
  const asOf = boards ? ` What you see is as of ${moment(boards.live.now)}.` : "";
  if (hasStopped(session)) {
    return el("p.notice.bad.stale", { role: "alert" },
      withCode(`Nothing is being watched.${asOf} Run \`handoffwatch start\` or \`handoffwatch up\` again.`));
  }
  if (lost) return el("div.notice.bad.stale.row.spread", el("p", { role: "alert" }, forReader(lost.message), asOf), retry(view.refresh));
  return savesBudget(session) &&
    el("p.notice.stale", `This page has paused, to leave the rest of today’s budget to your agents.${asOf} Refresh still works.`);
}

function boardsPart({ boards, key }, view) {
  return boards && (boards.boards.length > 0 ? boardsCard(boards, view) : firstBoardCard(key));
}

/** session is that of follow.js. Its usage and report are replies of call, or empty while there has been none. */
export function dashboard(session, needs, actions) {
  const { key, keys, days, answered, usage, boards, report, machine, lost } = session;
  const newKey = newKeys(session).map((made, place) => newKeyCard(made, place, actions.keySaved));
  if (!boards && !lost) return loading(newKey);
  const week = report.result;
  const now = session.now();
  const view = { ...actions, now, days, machine, live: boards?.live, isPaying: isPaying(session), mayAnswer: usage.result?.role !== "worker" };
  const warnings = new Set([boards, week].flatMap((result) => result?.warnings ?? []).map((w) => `Your ${w.path} ${w.message}.`));
  const [title, detail] = headline(session, needs);
  const hasWeek = week && (boards?.boards.length !== 0 || week.boards.length + week.gates.passed + week.gates.stopped > 0);
  // Nothing is metered on the person's own machine.
  const plan = !isLocal && (usage.error ? failed("plan", "Usage", usage, view.refresh) : usage.result && planCard(usage.result, view));
  const spent = outOfCalls(report);
  return el("div.dashboard",
    el("div.headline.row.spread",
      el("div", el("h1", title), detail && el("p.muted", detail)),
      !lost && !savesBudget(session) && el("p.small.live", isLocal ? "Live" : "Updates each minute")),
    staleNotice(session, view),
    [...warnings].map((warning) => el("p.notice", warning)),
    el("div.columns",
      el("div",
        newKey,
        answered?.call && answeredCard(answered, view),
        needs.length > 0 && needsCard(needs, view),
        spent && plan,
        boardsPart(session, view),
        report.error && failed("week", "The report", report, view.refresh),
        hasWeek && [weekCard(week, view), gatesCard(week, view)]),
      el("div", hasWeek && [reportCard(week, report.outdated), agentsCard(week)], !spent && plan, connectCard(key),
        (keys.result || keys.error) && keysCard(session, view))),
    // One with a task to copy is too tall to float over a phone's screen.
    answered && !answered.call && answeredCard(answered, view));
}

function loading(newKey) {
  const placeholder = () => el("div.card.placeholder");
  return el("div.dashboard",
    el("div.headline", el("h1", "Loading your boards…")),
    el("div.columns", el("div", newKey, placeholder(), placeholder()), el("div", placeholder())));
}
