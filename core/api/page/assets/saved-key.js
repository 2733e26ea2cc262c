// What the browser keeps. One that blocks storage throws at any use of it; the key then lasts until the page is left.

const KEY = "handoffwatch.key";
const NEW_KEY = "handoffwatch.new-key";
const NAME = "handoffwatch.name";
const DRAFT = "handoffwatch.draft.";
/** The time of the last sign-out. A tab that holds an older one was asleep then, and is signed out too. */
const SIGNED_OUT = "handoffwatch.signed-out";

function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function tabKey() {
  const current = sessionStorage.getItem(SIGNED_OUT) === localStorage.getItem(SIGNED_OUT);
  return current ? sessionStorage.getItem(KEY) : null;
}

export const savedKey = () => attempt(() => tabKey() ?? localStorage.getItem(KEY) ?? savedNewKey()?.key);

/** Keeps a key in this tab, and on this device too if the person asks. */
export function saveKey(key, onDevice) {
  attempt(() => {
    const signedOut = localStorage.getItem(SIGNED_OUT);
    if (signedOut) sessionStorage.setItem(SIGNED_OUT, signedOut);
    sessionStorage.setItem(KEY, key);
    if (onDevice) localStorage.setItem(KEY, key);
  });
}

/** Forgets one key, such as a revoked one, wherever it is kept. */
export function forgetKey(key) {
  attempt(() => {
    for (const storage of [sessionStorage, localStorage]) {
      if (storage.getItem(KEY) === key) storage.removeItem(KEY);
    }
    if (savedNewKey()?.key === key) dismissNewKey();
  });
}

/** A new key and its signing secret cannot be shown again, so they outlast the tab until the person has saved them. */
export const saveNewKey = (made) => attempt(() => localStorage.setItem(NEW_KEY, JSON.stringify(made)));

export const savedNewKey = () => attempt(() => JSON.parse(localStorage.getItem(NEW_KEY)));

export const dismissNewKey = () => attempt(() => localStorage.removeItem(NEW_KEY));

export const savedName = () => attempt(() => localStorage.getItem(NAME)) ?? "";

export const saveName = (name) => attempt(() => localStorage.setItem(NAME, name));

/** What was typed under a question outlasts a reload, but not the tab. */
export const savedDraft = (task) => attempt(() => JSON.parse(sessionStorage.getItem(DRAFT + task)));

export const saveDraft = (task, draft) =>
  attempt(() => (draft ? sessionStorage.setItem(DRAFT + task, JSON.stringify(draft)) : sessionStorage.removeItem(DRAFT + task)));

export function signOutEverywhere() {
  attempt(() => {
    sessionStorage.clear();
    [KEY, NEW_KEY, NAME].forEach((name) => localStorage.removeItem(name));
    localStorage.setItem(SIGNED_OUT, String(Date.now()));
  });
}

export function onSignOutElsewhere(react) {
  addEventListener("storage", (event) => {
    if (event.key !== SIGNED_OUT) return;
    sessionStorage.clear();
    react();
  });
}
