// Signing in and out, and loading the dashboard. Nothing polls: a load costs two metered calls, boards and report.
import { agentsWords, call, isDown } from "./api.js";
import { newKeyCard } from "./connect.js";
import { dashboard, loading, trouble } from "./dashboard.js";
import { announce, byId, whileBusy } from "./dom.js";
import * as saved from "./saved-key.js";

const isPublic = document.documentElement.dataset.deployment === "public";

/** The key, its card while it is new, and the days to report on. A reply that comes for an earlier session is dropped. */
let session = null;

/** Counts the loads, so that a slow one never replaces a later one. */
let loads = 0;

function show(...nodes) {
  byId("welcome").hidden = true;
  byId("view").hidden = false;
  byId("session").hidden = false;
  byId("view").replaceChildren(...nodes.filter(Boolean));
}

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

/** Leaves the dashboard if a reply refuses the key, and says why. */
function refused(...replies) {
  const refusal = replies.find((reply) => reply.error?.code === "unauthorized");
  if (!refusal) return false;
  saved.forgetKey(session.key);
  welcome(refusal.error.message);
  return true;
}

/** Loads and shows everything. A caller that knows the boards and the report passes them, to save the calls. */
async function load({ known, answered } = {}) {
  const mine = session;
  const number = ++loads;
  byId("view").ariaBusy = "true";
  announce("Loading.");
  const [boards, report] = known ?? await Promise.all([call("boards", mine.key), call("report", mine.key, { days: mine.days })]);
  // Usage comes last, so that its count includes those two.
  const [usage, down, words] = await Promise.all([call("usage", mine.key), isDown(), agentsWords(mine.key)]);
  if (session !== mine || number !== loads) return;
  byId("view").ariaBusy = "false";
  if (refused(usage, boards, report)) return;
  const hadFocus = byId("view").contains(document.activeElement);
  if (usage.error && boards.error && report.error) show(mine.newKey, trouble(usage.error, refresh, answered));
  else show(dashboard({ ...mine, usage, boards, report, down, words, answered }, { refresh, answer, chooseDays }));
  if (hadFocus) byId("view").focus({ preventScroll: true });
  const headline = byId("view").querySelector("h1").textContent;
  document.title = `${headline} · Handoff Watch`;
  announce(answered?.message ?? headline);
  byId("answered")?.scrollIntoView({ block: "nearest" });
}

const refresh = () => whileBusy(byId("refresh"), load);

function chooseDays(days) {
  session.days = days;
  return load();
}

/** Sends an answer, and resolves to the refusal if there is one. */
async function answer(body) {
  const mine = session;
  // Nobody here can make a tracker call, so that of a give goes to the new agent.
  const reply = await call("answer", mine.key, { ...body, offer_via: "backup" });
  if (session !== mine || refused(reply)) return null;
  if (reply.result) await load({ answered: reply.result });
  return reply.error;
}

function begin(key, { made = saved.savedNewKey(), known } = {}) {
  const next = { key, days: 7, newKey: null };
  if (made?.key === key) {
    next.newKey = newKeyCard(made, () => {
      saved.dismissNewKey();
      saved.saveKey(key, false);
      next.newKey.remove();
      next.newKey = null;
      byId("view").focus();
    });
  }
  session = next;
  show(loading(next.newKey));
  byId("view").focus({ preventScroll: true });
  return load({ known });
}

/** People paste the whole connector URL, or the header's value, as often as the key. */
const keyIn = (text) => text.match(/hw_[\w-]+/)?.[0];

async function signIn() {
  const key = keyIn(byId("key").value);
  if (!key) return refuseKey("Paste your key. It starts with hw_.");
  const usage = await call("usage", key);
  if (usage.error) return refuseKey(usage.error.message);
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
  // A new account has no boards, so asking would only spend its calls.
  await begin(result.key, { made: result, known: [{ result: { boards: [] } }, {}] });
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
byId("private-note").hidden = isPublic;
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
addEventListener("hashchange", () => {
  const linked = takeLinkedKey();
  if (linked) begin(linked);
});

const key = takeLinkedKey() ?? saved.savedKey();
if (key) begin(key);
else welcome();
