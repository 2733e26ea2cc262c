// The signed-in page. Each reply can fail by itself, and what is not known is never shown as "all is well".
import { answeredCard } from "./answer.js";
import { boardsCard, inTrouble } from "./boards.js";
import { connectCard, firstBoardCard } from "./connect.js";
import { card, el } from "./dom.js";
import { needsCard, needsOf } from "./needs.js";
import { planCard } from "./plan.js";
import { agentsCard, gatesCard, reportCard, weekCard } from "./week.js";
import { count, moment } from "./words.js";

const retry = (refresh) => el("button", { type: "button", onclick: refresh }, "Try again");

const outOfCalls = (reply) => reply.error?.code === "quota_exceeded";

function failed(id, title, reply, refresh) {
  return card(id, title, !outOfCalls(reply) && retry(refresh), el("p.notice.bad", { role: "alert" }, reply.error.message));
}

function headline({ boards, report, needs, damaged }) {
  const needed = needs.length > 0 && count(needs.length, "thing needs you", "things need you");
  if (!boards) return [needed || "Your boards could not be read"];
  if (boards.length === 0 && !damaged) return [needed || "No boards yet", "Connect an agent, and its stuck tasks will show here."];
  const sum = (figure) => boards.reduce((total, board) => total + figure(board), 0);
  const stuck = sum(inTrouble);
  const unread = sum((board) => board.counts.unknown);
  const asked = sum((board) => board.needs_person);
  const unlisted = asked - needs.filter((need) => "task_id" in need).length;
  const silent = report?.silent_boards.length;
  const across = boards.length > 1 ? ` across ${count(boards.length, "board")}` : "";
  const details = [
    `${stuck ? count(stuck, "task is", "tasks are") : "No task is"} stalled or failing${across}.`,
    unread && `${count(unread, "task")} could not be judged.`,
    silent && `${count(silent, "board has", "boards have")} had no recent task list.`,
    unlisted > 0 && `${count(unlisted, "more task needs", "more tasks need")} you, and could not be listed.`,
  ];
  const calm = damaged || unlisted > 0 ? "Not everything could be read" : "Nothing needs you";
  return [needed || calm, details.filter(Boolean).join(" ")];
}

function boardsPart({ boards, key }, view) {
  if (boards.error) return failed("boards", "Boards", boards, view.refresh);
  return boards.result.boards.length > 0 ? boardsCard(boards.result, view) : firstBoardCard(key);
}

/** usage, boards and report are replies of call. A new account has no report, and no error for it. */
export function dashboard(state, actions) {
  const { key, newKey, days, answered, usage, boards, report, down, words } = state;
  const week = report.result;
  const list = boards.result?.boards;
  // Ages go by the service's clock where it is known.
  const now = week?.to ?? new Date();
  const view = { ...actions, now, days, words, mayAnswer: usage.result?.role !== "worker" };
  const needs = needsOf({ usage: usage.result, boards: list ?? [], report: week, down, now });
  const warnings = new Set([boards, report].flatMap(({ result }) => result?.warnings ?? []).map((w) => `Your ${w.path} ${w.message}.`));
  const [title, detail] = headline({ boards: list, report: week, needs, damaged: Boolean(boards.result?.warnings) });
  const hasWeek = week && (list?.length !== 0 || week.boards.length + week.gates.passed + week.gates.stopped > 0);
  const plan = usage.error ? failed("plan", "Usage", usage, view.refresh) : planCard(usage.result, now);
  return el("div.dashboard",
    el("div.headline.row.spread",
      el("div", el("h1", title), detail && el("p.muted", detail)),
      // Nothing polls, so a tab that was left open has to say how old it is.
      el("p.small", `Loaded ${moment(now)}`)),
    [...warnings].map((warning) => el("p.notice", warning)),
    el("div.columns",
      el("div",
        newKey,
        answered && answeredCard(answered),
        needs.length > 0 && needsCard(needs, view),
        outOfCalls(boards) && plan,
        boardsPart(state, view),
        report.error && report.error.message !== boards.error?.message && failed("week", "The report", report, view.refresh),
        hasWeek && [weekCard(week, view), gatesCard(week, view)]),
      el("div", hasWeek && [reportCard(week), agentsCard(week)], !outOfCalls(boards) && plan, connectCard(key))));
}

export function loading(newKey) {
  const placeholder = () => el("div.card.placeholder");
  return el("div.dashboard",
    el("div.headline", el("h1", "Loading your boards…")),
    el("div.columns", el("div", newKey, placeholder(), placeholder()), el("div", placeholder())));
}

/** The whole page, when nothing could be read. */
export function trouble(error, refresh, answered) {
  return el("div.dashboard",
    answered && answeredCard(answered),
    el("div.card.stack.trouble", el("h1", "Your boards could not be read"), el("p", { role: "alert" }, error.message), retry(refresh)));
}
