// The ways to come by a key: typing it, following a link, or asking for a free one.
import { call, isLocal } from "./api.js";
import { byId, whileBusy } from "./dom.js";
import * as saved from "./saved-key.js";

const isPublic = document.documentElement.dataset.deployment === "public";

export function refuseKey(message) {
  byId("sign-in-error").textContent = message;
  byId("key").ariaInvalid = String(message !== "");
  if (message) byId("key").focus();
}

export const wordsFor = (refusal) =>
  (isLocal && refusal.code === "unauthorized" ? "That link no longer works. Open the one that the watcher printed last." : refusal.message);

/** People paste the whole connector URL, or the header's value, as often as the key. */
const keyIn = (text) => text.match(/hw_[\w-]+/)?.[0];

async function signIn(begin) {
  const key = keyIn(byId("key").value);
  if (!key) return refuseKey("Paste your key. It starts with hw_.");
  const signedOut = saved.lastSignOut();
  const usage = await call("usage", key);
  if (usage.error) return refuseKey(wordsFor(usage.error));
  refuseKey("");
  byId("key").value = "";
  if (signedOut !== saved.lastSignOut()) return refuseKey("You signed out in another tab meanwhile.");
  saved.saveKey(key, byId("remember").checked);
  await begin(key);
}

async function signUp(begin) {
  const { result, error } = await call("keys");
  byId("sign-up-error").textContent = error?.message ?? "";
  if (error) return;
  saved.saveKey(result.key, byId("remember").checked);
  saved.saveNewKey(result);
  await begin(result.key, result);
}

/** Takes the key of a link such as /#key=hw_…, and removes it from the address and the tab's history. */
export function takeLinkedKey() {
  if (!location.hash.startsWith("#key=")) return;
  const key = keyIn(location.hash);
  history.replaceState(null, "", location.pathname);
  if (key) saved.saveKey(key, false);
  return key;
}

/** begin is called with each key that works, and with all that was made if it is a new account's. */
export function onSignIn(begin) {
  byId("offer").hidden = !isPublic;
  byId("private-note").hidden = isPublic || isLocal;
  byId("local-note").hidden = !isLocal;
  byId("sign-up").addEventListener("click", () => whileBusy(byId("sign-up"), () => signUp(begin)));
  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(byId("open"), () => signIn(begin));
  });
  addEventListener("hashchange", () => {
    const linked = takeLinkedKey();
    if (linked) begin(linked);
  });
}
