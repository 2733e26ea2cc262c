// Keeping a signed-in session's data fresh. Only the report is one of the day's calls, so a deployment's is read only when asked for.
import { call, isDown, isLocal, local, ownKeys } from "./api.js";
import { holdsKeys } from "./keys.js";
import { notifies } from "./notify.js";
import { lastSignOut, savedPaying } from "./saved-key.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Two readings that are so far apart had a sleep of the machine between them. */
const SLEEP = 5 * MINUTE;

/** An open page may spend only what leaves the agents this share of the budget for each hour that the day has left. */
const AGENTS_SHARE = 0.8;

/** A free account has no sweeps, so it needs no more than this for each call that it has left: over twice a usual one's price. */
const UNITS_A_CALL = 8;

/** So many more are kept for Refresh and for answers. */
const SPARE_CALLS = 50;

/** Whether the page is to ask for nothing by itself, so as to leave the day's budget to the agents. */
export function savesBudget(session) {
  const { plan, budget, remaining: callsLeft, resets_at: reset } = session.usage.result ?? {};
  if (!budget?.limit) return false;
  const dayLeft = (new Date(reset) - session.now()) / (24 * 60 * MINUTE);
  const needed = plan === "free" ? (callsLeft + SPARE_CALLS) * UNITS_A_CALL : Infinity;
  return budget.remaining <= Math.min(budget.limit * AGENTS_SHARE * dayLeft, needed);
}

/** Whether the person went to pay within the last hour, and Stripe has not said so yet. */
export function isPaying({ usage }) {
  const paying = savedPaying();
  return usage.result?.plan === "free" && paying?.account === usage.result.account && Date.now() - paying.at < 60 * MINUTE;
}

/** How long it is until the next reading, or null if there is to be none until the tab is looked at. */
export function pause(session) {
  if (isLocal) return document.hidden ? 4 * SECOND : 1.5 * SECOND;
  if (document.hidden) return notifies() ? 2 * MINUTE : null;
  if (isPaying(session) && Date.now() - session.cameBack < MINUTE) return 3 * SECOND;
  return session.lost?.code === "unreachable" ? 15 * SECOND : 50 * SECOND;
}

export function newSession(key, made) {
  return {
    key, made, days: 7, usage: {}, report: {}, keys: {}, signedOut: lastSignOut(), cameBack: Date.now(),
    /** boards is the last good reply, lost why there has been none since, and misses how many readings have failed in a row. */
    boards: null, lost: null, misses: 0,
    /** When the machine last woke, by the service's clock. */
    woke: 0,
    /** When each was last read, by the browser's clock. Zero makes it due. */
    read: { report: 0, usage: 0 },
    /** Ages go by the service's clock. */
    skew: 0,
    now() {
      return new Date(Date.now() + this.skew);
    },
  };
}

const questionsOf = (boards) => boards.live.needs_person.map((need) => need.question).join();

const troubleOf = ({ boards }) => JSON.stringify(boards.map(({ board, as_of: asOf, counts, findings }) =>
  [board, Boolean(asOf), counts.stalled, counts.failing, findings.map((finding) => [finding.ladder, finding.last_step])]));

/** Takes a good reply of boards, and notes if that shows the report to be out of date. */
function takeBoards(session, boards, machine) {
  const { boards: before, report } = session;
  const now = new Date(boards.live.now);
  // A new account's report was not worth a call, until it had a board.
  const wasNew = !report.result && !report.error && boards.boards.length > 0;
  if (before && questionsOf(before) !== questionsOf(boards)) report.outdated = true;
  // On a laptop a report costs nothing, so its totals follow the boards.
  const moved = isLocal && before && (report.outdated || troubleOf(before) !== troubleOf(boards));
  if (wasNew || moved) session.read.report = 0;
  if (before && now - new Date(before.live.now) > SLEEP) session.woke = now;
  Object.assign(session, { boards, machine, skew: now - Date.now() });
}

/** Reads what is due, and resolves to a function that puts it into the session. asked says that the person wants it. */
export async function read(session, asked) {
  const { key, days } = session;
  const older = (what, age) => Date.now() - session.read[what] >= age;
  const reportDue = !session.read.report || (isLocal && !document.hidden && older("report", MINUTE));
  const boardsDue = asked || !savesBudget(session);
  const [boards, report] = await Promise.all([boardsDue && call("boards", key, { live: true }), reportDue && call("report", key, { days })]);
  const prompting = new Set(boards.result?.live.needs_person.filter((need) => need.prompt).map((need) => need.board));
  // Usage comes last, so that its count includes the report.
  const usageDue = asked || reportDue || isPaying(session) || Boolean(session.lost) || older("usage", isLocal ? MINUTE : 5 * MINUTE);
  const [usage, down, machine] = await Promise.all([usageDue && call("usage", key), usageDue && isDown(), local(key, prompting)]);
  const keysDue = asked || (!session.keys.result && Boolean(usage));
  const keys = keysDue && holdsKeys(usage.result) && (await ownKeys("GET", key));
  return () => {
    const at = Date.now();
    if (keys) session.keys = keys;
    if (boards) Object.assign(session, { lost: boards.error ?? null, misses: boards.error ? session.misses + 1 : 0 });
    if (boards.result) takeBoards(session, boards.result, machine);
    // What was known stays while the service is away, and is read again once it is back.
    const away = (reply) => session.lost && reply.error?.message === session.lost.message;
    if (report && !away(report)) [session.report, session.read.report] = [report, at];
    if (usage && !away(usage)) [session.usage, session.down, session.read.usage] = [usage, down, at];
    return [boards, report, usage].find((reply) => reply.error?.code === "unauthorized")?.error;
  };
}
