// Signing in and out, answering, and drawing the dashboard as its data changes.
import { mistake } from "./answer.js";
import { call, decide, isLocal } from "./api.js";
import { dashboard, hasStopped, needsIn } from "./dashboard.js";
import { announce, byId, whileBusy } from "./dom.js";
import { newSession, pause, read } from "./follow.js";
import { notify } from "./notify.js";
import { redraw } from "./redraw.js";
import * as saved from "./saved-key.js";

const isPublic = document.documentElement.dataset.deployment === "public";

/** A watcher that restarts misses a reading or two, which is not worth a notification. */
const MISSES_OF_A_STOP = 5;

/** A press that comes this soon after the questions have moved was aimed at what was there before. */
const AIMING_MS = 1000;

/** It is null while nobody is signed in. A reply that comes for an earlier session is dropped. */
let session = null;

/** Counts the loads, so that a slow one never replaces a later one. */
let loads = 0;
let nextLoad;

function refuseKey(message) {
  byId("sign-in-error").textContent = message;
  byId("key").ariaInvalid = String(message !== "");
  if (message) byId("key").focus();
}

function welcome(message = "") {
  session = null;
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

const wordsFor = (refusal) =>
  (isLocal && refusal.code === "unauthorized" ? "That link no longer works. Open the one that the watcher printed last." : refusal.message);

const staysStopped = () => hasStopped(session) && session.misses >= MISSES_OF_A_STOP;

function draw() {
  const needs = needsIn(session);
  const order = needs.map((need) => need.request?.id ?? need.question ?? need.title).join();
  if (session.order && !order.startsWith(session.order)) session.moved = performance.now();
  session.order = order;
  redraw(byId("view"), [dashboard(session, needs, { refresh, answer, undo, dismiss, chooseDays, keySaved })]);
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
  return JSON.stringify([{ ...boards, live }, machine, usage, report, lost, down, answered, staysStopped()]);
}

/** Reads and draws, and then waits to do so again. asked says that the person wants it, and not the clock. */
async function load(asked = true) {
  const mine = session;
  const number = ++loads;
  clearTimeout(nextLoad);
  const apply = await read(mine, asked);
  if (session !== mine || number !== loads) return;
  const refusal = apply();
  if (refusal) return signOutFor(refusal);
  const wait = pause(mine);
  if (wait) nextLoad = setTimeout(() => session && load(false), wait);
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

function keySaved() {
  saved.dismissNewKey();
  saved.saveKey(session.key, false);
  session.made = null;
  draw();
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

/** isNew says that the account has nothing to report on, so that asking would only spend one of its calls. */
function begin(key, { made = saved.savedNewKey(), isNew = false } = {}) {
  session = newSession(key, made?.key === key ? made : null);
  if (isNew) session.read.report = Date.now();
  byId("welcome").hidden = true;
  byId("view").hidden = false;
  byId("session").hidden = false;
  byId("view").replaceChildren();
  draw();
  byId("view").focus({ preventScroll: true });
  return load();
}

/** People paste the whole connector URL, or the header's value, as often as the key. */
const keyIn = (text) => text.match(/hw_[\w-]+/)?.[0];

async function signIn() {
  const key = keyIn(byId("key").value);
  if (!key) return refuseKey("Paste your key. It starts with hw_.");
  const usage = await call("usage", key);
  if (usage.error) return refuseKey(wordsFor(usage.error));
  refuseKey("");
  byId("key").value = "";
  saved.saveKey(key, byId("remember").checked);
  await begin(key);
}

async function signUp() {
  const { result, error } = await call("keys");
  byId("sign-up-error").textContent = error?.message ?? "";
  if (error) return;
  saved.saveKey(result.key, byId("remember").checked);
  saved.saveNewKey(result);
  await begin(result.key, { made: result, isNew: true });
}

/** Takes the key of a link such as /#key=hw_…, and removes it from the address and the tab's history. */
function takeLinkedKey() {
  if (!location.hash.startsWith("#key=")) return;
  const key = keyIn(location.hash);
  history.replaceState(null, "", location.pathname);
  if (key) saved.saveKey(key, false);
  return key;
}

byId("offer").hidden = !isPublic;
byId("private-note").hidden = isPublic || isLocal;
byId("local-note").hidden = !isLocal;
byId("sign-up").addEventListener("click", () => whileBusy(byId("sign-up"), signUp));
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(byId("open"), signIn);
});
byId("refresh").addEventListener("click", refresh);
byId("sign-out").addEventListener("click", () => {
  saved.signOutEverywhere();
  welcome();
  byId("key").focus();
  announce("Signed out.");
});
saved.onSignOutElsewhere(() => welcome());
addEventListener("unfolded", () => session && draw());
document.addEventListener("visibilitychange", () => session && !document.hidden && load(false));
addEventListener("hashchange", () => {
  const linked = takeLinkedKey();
  if (linked) begin(linked);
});

const key = takeLinkedKey() ?? saved.savedKey();
if (key) begin(key);
else welcome();
