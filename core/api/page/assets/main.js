// A session from signing in to signing out: answering, and drawing the dashboard as its data changes.
import { mistake } from "./answer.js";
import { call, decide } from "./api.js";
import { dashboard, hasStopped, needsIn } from "./dashboard.js";
import { announce, byId, confirmed, whileBusy } from "./dom.js";
import { isPaying, newSession, pause, read } from "./follow.js";
import { notify } from "./notify.js";
import { redraw } from "./redraw.js";
import * as saved from "./saved-key.js";
import { onSignIn, refuseKey, takeLinkedKey, wordsFor } from "./sign-in.js";

/** A watcher that restarts misses a reading or two, which is not worth a notification. */
const MISSES_OF_A_STOP = 5;

/** A press that comes this soon after the questions have moved was aimed at what was there before. */
const AIMING_MS = 1000;

/** It is null while nobody is signed in. A reply that comes for an earlier session is dropped. */
let session = null;

/** Counts the loads, so that a slow one never replaces a later one. */
let loads = 0;
let nextLoad;

function welcome(message = "") {
  session = null;
  document.querySelector("dialog")?.close();
  document.title = "Handoff Watch";
  byId("view").replaceChildren();
  byId("view").hidden = true;
  byId("session").hidden = true;
  byId("welcome").hidden = false;
  refuseKey(message);
}

/** Leaves the dashboard, since the key no longer works. */
function signOutFor(refusal) {
  saved.forgetKey(session.key);
  welcome(wordsFor(refusal));
}

const staysStopped = () => hasStopped(session) && session.misses >= MISSES_OF_A_STOP;

function draw() {
  const needs = needsIn(session);
  const order = needs.map((need) => need.request?.id ?? need.question ?? need.title).join();
  if (session.order && !order.startsWith(session.order)) session.moved = performance.now();
  session.order = order;
  redraw(byId("view"), [dashboard(session, needs, { refresh, answer, undo, dismiss, chooseDays, keySaved, reload: load, paying })]);
  const headline = byId("view").querySelector("h1").textContent;
  const title = `${needs.length > 0 && !session.lost ? `(${needs.length}) ` : ""}${headline} · Handoff Watch`;
  if (document.title !== title) announce(headline);
  document.title = title;
  const stopped = staysStopped() ? [{ title: headline, message: "Nothing is being watched." }] : [];
  if (session.boards) session.told = notify([...stopped, ...needs], session.told);
}

/** All that is drawn, with the time to the minute. While it stays the same, a reading costs the browser no work. */
function gist() {
  const { boards, machine, usage, report, lost, down, answered } = session;
  const live = { ...boards?.live, now: Math.floor(session.now() / 60_000) };
  return JSON.stringify([{ ...boards, live }, machine, usage, report, lost, down, answered, staysStopped(), isPaying(session)]);
}

/** Reads and draws, and then waits to do so again. asked says that the person wants it, and not the clock. */
async function load(asked = true) {
  const mine = session;
  if (!mine) return;
  // A tab that was elsewhere, and that the browser has kept whole, has heard no event.
  if (mine.signedOut !== saved.lastSignOut()) return signOutHere();
  const number = ++loads;
  clearTimeout(nextLoad);
  const apply = await read(mine, asked);
  if (session !== mine || number !== loads) return;
  const refusal = apply();
  if (refusal) return signOutFor(refusal);
  const wait = pause(mine);
  if (wait) nextLoad = setTimeout(() => load(false), wait);
  const drawn = mine.drawn;
  mine.drawn = gist();
  if (asked || drawn !== mine.drawn) draw();
}

function loadAll() {
  session.read.report = 0;
  return load();
}

const refresh = () => whileBusy(byId("refresh"), loadAll);

function chooseDays(days) {
  session.days = days;
  return loadAll();
}

function dismiss() {
  session.answered = null;
  draw();
}

function keySaved(key) {
  saved.dismissNewKey(key);
  saved.saveKey(session.key, false);
  session.made = session.made.filter((made) => made.key !== key);
  draw();
}

/** Notes that the person has gone to pay, or says that they did not. */
function paying(hasGone) {
  saved.savePaying(hasGone ? session.usage.result.account : null);
  load(false);
}

/** Shows what came of an answer, and resolves to its refusal if the form is to say that. */
async function settle(sending, onTaken) {
  const mine = session;
  const { result, error } = await sending;
  if (session !== mine) return null;
  if (error?.code === "unauthorized") return signOutFor(error);
  // The question of such a refusal is about to go, and its form with it.
  if (error && onTaken && !["conflict", "not_found"].includes(error.code)) return error;
  if (result) onTaken?.();
  mine.answered = result ?? { message: mistake(error), refused: true };
  await loadAll();
  if (result?.call) byId("answered")?.scrollIntoView({ block: "nearest" });
  announce(byId("answered")?.querySelector("p").textContent ?? "");
  return null;
}

function answer({ board, task_id, question, request }, form, onTaken) {
  const { choice, note, by } = form;
  if (choice === "allow" && performance.now() - session.moved < AIMING_MS) {
    return { message: "The list has just changed. Please read this command, and press again." };
  }
  if (request) return settle(decide(session.key, { board, request: request.id, choice, note, by }), onTaken);
  // Nobody here can make a tracker call, so that of a give goes to the new agent.
  return settle(call("answer", session.key, { board, task_id, question, ...form, offer_via: "backup" }), onTaken);
}

const undo = ({ board, task_id }) => settle(call("answer", session.key, { board, task_id, choice: "undo", by: saved.savedName() }));

/** made is what a sign-up gave. That account has nothing to report on, so asking would only spend one of its calls. */
function begin(key, made) {
  session = newSession(key, made ? [made] : []);
  if (made) session.read.report = Date.now();
  byId("welcome").hidden = true;
  byId("view").hidden = false;
  byId("session").hidden = false;
  byId("view").replaceChildren();
  draw();
  byId("view").focus({ preventScroll: true });
  return load();
}

function signOutHere() {
  saved.signOutOfTab();
  byId("key").value = "";
  welcome();
  announce("Signed out.");
}

async function signOut() {
  const loss = "You have not said that you saved your new key. Signing out removes it from this browser, and it cannot be shown again.";
  if (saved.newKeys(session).length > 0 && !(await confirmed("Sign out without saving your key?", loss, "Sign out"))) return;
  saved.signOutEverywhere();
  signOutHere();
  byId("key").focus();
}

/** Whoever comes back may have paid meanwhile, and must not be offered Pro again. */
function comeBack() {
  if (!session || document.hidden) return;
  session.cameBack = Date.now();
  if (session.usage.result?.plan === "free") session.read.usage = 0;
  load(false);
}

onSignIn(begin);
byId("refresh").addEventListener("click", refresh);
byId("sign-out").addEventListener("click", signOut);
saved.onSignOutElsewhere(signOutHere);
addEventListener("unfolded", () => session && draw());
addEventListener("pageshow", (event) => event.persisted && load(false));
addEventListener("focus", () => session && isPaying(session) && comeBack());
document.addEventListener("visibilitychange", comeBack);

const key = takeLinkedKey() ?? saved.savedKey();
if (key) begin(key);
else welcome();
