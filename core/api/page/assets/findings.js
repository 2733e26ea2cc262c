// One task in trouble, and its place on its ladder.
import { isLocal } from "./api.js";
import { el, theirs } from "./dom.js";
import { KINDS } from "./kinds.js";
import { count, duration, plain, until } from "./words.js";

const REASONS = {
  silent: "gone quiet",
  untouched: "not started",
  unowned_blocker: "holds up other work",
  review_overdue: "review overdue",
  dead_end: "waits on work that nobody moves",
  dependency_cycle: "in a dependency loop",
  failed: "keeps failing",
  blocked: "blocked, but by no open task",
  unverified: "called done, but not verified",
  churning: "keeps changing hands, reopening or being retried",
  busy_no_progress: "its agent is busy, but it does not move",
  needs_person: "its agent waits for a person",
  work_left: "is next, but its agent has stopped",
  holder_gone: "its agent has ended",
  errored: "an error stopped its agent",
  limited: "its agent is rate limited",
  looping: "its agent is in a loop",
};

/** Why no step was taken, where the ladder does not show it. */
const HOLDS = {
  holder_busy: "Its holder is busy with other work",
  reviving: "It is being revived",
  fleet_down: "Most sessions are down, so one is tried at a time",
  settling: "Its agent may yet go on by itself",
  off_hours: "It is outside the set hours",
  left_to_caller: "No route can carry the next step",
};

/** A ladder can skip rungs: a task that nobody holds goes straight to the person. */
function rungs(place, nudgesBeforeReassign) {
  const nudged = place.nudges > 0;
  const nudge = nudged ? `Nudge ${place.nudges}/${Math.max(place.nudges, nudgesBeforeReassign)}` : "Nudge";
  const list = [
    place.revives > 0 && { kind: "revive", reached: true, label: `Revive ${place.revives}` },
    { kind: "nudge", reached: nudged, label: nudge },
    { kind: "reassign", reached: Boolean(place.offered_to), label: "Reassign" },
    { kind: "ask_person", reached: place.asked || place.unreached, label: "Ask you" },
  ].filter(Boolean);
  const current = list.findLast((rung) => rung.reached);
  return el("ol.ladder", { "aria-label": "Its ladder" }, list.map((rung) =>
    el(`li.${rung.kind}${rung.reached ? ".reached" : ""}`, { "aria-current": rung === current ? "step" : null },
      rung.label, el("span.unseen", rung.reached ? " (reached)" : " (not reached)"))));
}

/** The last step as it was taken: sent, handed to the caller, or only described on the free plan. */
function lastStep({ last_step: step, ladder: place }) {
  if (!step) return place.restarts ? `Stuck again after ${count(place.restarts, "restart")}` : "No step yet";
  const { asksPerson, taken, thing } = KINDS.find((kind) => kind.action === step.action) ?? KINDS.find((kind) => kind.asksPerson);
  const whom = asksPerson ? [] : [" ", theirs(step.to ?? "its holder")];
  if (place.unreached) return "You could not be reached";
  if (step.shadow) return [`Pro would have ${taken.toLowerCase()}`, ...whom];
  if (step.lost) return [thing, ...whom, " never arrived"];
  // This machine carries out a revive itself, and a question is on this page.
  if (!step.by_caller || (isLocal && (asksPerson || step.action === "revive"))) return [taken, ...whom];
  return [thing, ...whom, isLocal ? " had no way to reach it" : " was handed to the caller"];
}

function nextStep(finding, now) {
  if (finding.needs_person && !finding.ladder.asked && !finding.ladder.unreached) return " It waits for you above.";
  const hold = HOLDS[finding.why];
  const next = finding.next_at && !finding.ladder.asked && `Next step ${until(finding.next_at, now)}`;
  return [hold, next].filter(Boolean).map((words) => ` ${words}.`);
}

export function findingRow(finding, board, { now }) {
  const idle = finding.idle_minutes == null ? "" : ` · idle ${duration(finding.idle_minutes)}`;
  const reason = REASONS[finding.reason] ?? plain(finding.reason);
  return el("li.finding", { key: finding.id },
    el("div",
      el("p.finding-title", theirs(finding.title || finding.id), el(`span.pill.${finding.state}`, finding.state)),
      el("p.small", theirs(finding.id), " · ", theirs(finding.assignee ?? "unassigned"), ` · ${reason}${idle}`)),
    el("div", rungs(finding.ladder, board.nudges_before_reassign), el("p.small", lastStep(finding), ".", nextStep(finding, now))));
}
