// The report: its period in figures, as a chart and in words, and what the gates stopped.
import { isLocal } from "./api.js";
import { byId, card, copyButton, el, firstFew, legend, table, theirs, withCode } from "./dom.js";
import { KINDS } from "./kinds.js";
import { ago, forReader, count, moment, number, plain } from "./words.js";

const TOTALS = {
  stalled: "Stalled",
  failing: "Failing",
  ...Object.fromEntries(KINDS.map(({ key, noun }) => [key, `${noun[0].toUpperCase()}${noun.slice(1)}s`])),
  recovered: "Recovered",
};
const RECOVERED_AFTER = {
  revive: "after a revive",
  nudge_1: "after one nudge",
  nudge_2: "after more nudges",
  reassign: "after a reassign",
  person: "after a question",
  nothing: "with no step",
};
const PERIODS = [1, 7, 14, 35];
const STEPS = KINDS.map((kind) => kind.key);

const GATE_REASONS = {
  gate_with_code: "changed a gate along with the code",
  self_exemption: "exempted its own change",
  missing_suite: "a required suite did not run",
  new_failure: "a test newly fails",
  no_change: "changed nothing",
  out_of_scope: "touched files that it must not",
  test_weakened: "weakened a test",
  failing_test_removed: "removed a failing test",
  criteria_unmet: "did not meet its done criteria",
};

const gateReason = (reason) => GATE_REASONS[reason] ?? plain(reason);
/** Some totals are absent when zero. */
const total = (totals, name) => totals[name] ?? 0;
const stepsOf = (totals) => STEPS.reduce((sum, step) => sum + total(totals, step), 0);
const dayName = (date, options) => new Date(date).toLocaleDateString("en", { timeZone: "UTC", weekday: "short", ...options });
const longDay = (date) => dayName(date, { month: "short", day: "numeric" });

/** The top of the scale: a round number that has a whole half. */
function topOfScale(most) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 4, 6, 8, 10].map((times) => times * unit).find((top) => top >= most && top % 2 === 0);
}

/** Each day of a week has its name. Of a longer period only every few days have a date, which then has the room for its month. */
function dayLabel(day, index, days) {
  const date = dayName(day.date, { weekday: undefined, month: "short", day: "numeric" });
  if (days.length > 8) return index % (days.length > 15 ? 7 : 3) === 1 && el("span.date", date);
  const [month, ordinal] = date.split(" ");
  return [el("span", dayName(day.date)), el("span", ordinal), (index === 0 || ordinal === "1") && el("span", month)];
}

function chart(days) {
  const most = Math.max(...days.map(stepsOf));
  if (most === 0) return el("p.muted", "No step was needed.");
  const top = topOfScale(most);
  const description = `Steps by day: ${days.map((day) => `${longDay(day.date)}, ${stepsOf(day)}`).join("; ")}.`;
  const column = (day, index) =>
    el("div", { title: `${longDay(day.date)}: ${STEPS.map((step) => `${TOTALS[step]} ${total(day, step)}`).join(", ")}` },
      el("div.column",
        STEPS.map((step) => day[step] > 0 && el(`span.${step}`, { style: { height: `${(100 * day[step]) / top}%` } })),
        days.length <= 8 && stepsOf(day) > 0 && el("b", number(stepsOf(day)))),
      el("div.day", dayLabel(day, index, days)));
  return el("div.chart", { role: "img", "aria-label": description },
    el("div.scale", [top, top / 2, 0].map((steps) => el("span", number(steps)))),
    el("div.days", days.map(column)));
}

/** How the steps were taken, whatever the plan is now. */
function carriedLine({ sent, by_caller: byCaller, shadow, undelivered }) {
  const parts = [
    [stepsOf(sent) - undelivered, "sent"],
    [undelivered, "could not be delivered"],
    [stepsOf(byCaller), isLocal ? "only on this machine" : "handed to the caller"],
    [stepsOf(shadow), "would have been taken on Pro"],
  ];
  return figures("carried", "Steps", parts);
}

function figures(id, label, parts) {
  const shown = parts.filter(([figure]) => figure > 0).map(([figure, words]) => `${number(figure)} ${words}`);
  return shown.length > 0 && el("p.small", { id }, el("strong", `${label}: `), shown.join(" · "));
}

function periodChoice({ days, chooseDays }) {
  const select = el("select", { keep: `days ${days}`, "data-field": "days", id: "days", "aria-label": "The period" },
    PERIODS.map((n) => el("option", { value: n }, count(n, "day"))));
  select.value = days;
  select.addEventListener("change", () => chooseDays(Number(select.value)));
  return select;
}

export function weekCard(report, view) {
  const { totals, previous } = report;
  const tile = ([name, label]) => el("div",
    el("dt", label), el("dd.figure", number(total(totals, name))), previous && el("dd.before", `${number(total(previous, name))} before`));
  const recoveries = Object.entries(RECOVERED_AFTER).map(([step, words]) => [report.recovered_after[step], words]);
  return card("week", view.days === 1 ? "The last day" : `The last ${view.days} days`, periodChoice(view),
    el("dl.tiles", Object.entries(TOTALS).map(tile)),
    el("div",
      carriedLine(report.carried),
      figures("recoveries", "Recoveries", recoveries),
      figures("cancelled", "Not counted as recovered", [[totals.cancelled, "cancelled"]])),
    stepsOf(totals) > 0 && legend(STEPS.map((step) => [step, TOTALS[step]])),
    chart(report.days),
    el("details", el("summary", "Show the days (UTC) as a table"),
      table("Totals by day", ["Day", ...Object.values(TOTALS)],
        report.days.map((day) => [longDay(day.date), ...Object.keys(TOTALS).map((name) => number(total(day, name)))]))));
}

export function reportCard({ text, to }, outdated) {
  const prose = forReader(text);
  return card("report", "Report", copyButton("report", prose, () => byId("prose")),
    outdated && !isLocal && el("p.notice", "What needs you has changed since this was written."),
    el("p.prose", { id: "prose" }, prose),
    !isLocal && el("p.small", `As of ${moment(to)}. Refresh reads it again.`));
}

export function agentsCard({ agents }) {
  const share = ({ troubled, held }) => troubled / Math.max(held, 1);
  const row = (agent) => [theirs(agent.agent), number(agent.held), number(agent.troubled), `${Math.round(100 * share(agent))}%`];
  const ordered = agents.toSorted((a, b) => share(b) - share(a));
  return agents.length > 0 && card("agents", "Tasks by agent", null,
    firstFew(["shares"], 6, ordered, (some) => table("Tasks by agent", ["Agent", "Held", "Stuck", "Share"], some.map(row))));
}

export function gatesCard({ gates }, { now }) {
  const title = "Stopped at the gates";
  const judged = gates.passed + gates.stopped;
  if (judged === 0) {
    const gate = isLocal ? "`handoffwatch verify`" : "`verify_done` or `check_evidence`";
    const hint = `No work was checked. With ${gate}, a task called done has to prove it.`;
    return card("gates", title, null, el("p.muted", withCode(hint)));
  }
  const row = (stop) => el("li.ask",
    el("div.row.spread",
      el("p", el("strong", theirs(stop.task_id ?? stop.handoff_id ?? "A handoff")), `: ${stop.reasons.map(gateReason).join("; ")}`),
      el("p.small", theirs(stop.board), ` · ${stop.gate} · ${ago(stop.at, now)}`)));
  return card("gates", title, el("span.small", `${number(gates.stopped)} of ${count(judged, "handoff")}`),
    gates.stopped === 0 && el("p.muted", "Everything that was checked passed."),
    gates.stopped > 0 && firstFew(["gates"], 4, gates.latest, (some) => el("ul", some.map(row))));
}
