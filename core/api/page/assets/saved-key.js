// What the browser keeps. One that blocks storage throws at any use of it; the key then lasts until the page is left.

const KEY = "handoffwatch.key";
/** Each new key has a name of its own that begins so, since two tabs may each get one. */
const NEW_KEY = "handoffwatch.new-key";
const PAYING = "handoffwatch.paying";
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

export const lastSignOut = () => attempt(() => localStorage.getItem(SIGNED_OUT));

function tabKey() {
  if (sessionStorage.getItem(SIGNED_OUT) !== lastSignOut()) signOutOfTab();
  return sessionStorage.getItem(KEY);
}

export const savedKey = () => attempt(() => tabKey() ?? localStorage.getItem(KEY) ?? keptNewKeys()[0]?.key);

/** Keeps a key in this tab, and on this device too if the person asks. */
export function saveKey(key, onDevice) {
  attempt(() => {
    const signedOut = lastSignOut();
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
  });
  dismissNewKey(key);
}

/** A new key and its signing secret cannot be shown again, so they outlast the tab until the person has saved them. */
export const saveNewKey = (made) => attempt(() => localStorage.setItem(`${NEW_KEY}.${made.id}`, JSON.stringify(made)));

const newKeyNames = () => Object.keys(localStorage).filter((name) => name.startsWith(NEW_KEY)).sort();

const kept = (name) => attempt(() => JSON.parse(localStorage.getItem(name)));

const keptNewKeys = () => attempt(() => newKeyNames().map(kept).filter(Boolean)) ?? [];

/** The keys that the person has yet to save: those that a session made, its own, and then those of other tabs. */
export function newKeys({ made, key }) {
  const others = keptNewKeys().filter((other) => !made.some((own) => own.key === other.key));
  return [...made, ...others.filter((other) => other.key === key), ...others.filter((other) => other.key !== key)];
}

export const dismissNewKey = (key) =>
  attempt(() => newKeyNames().filter((name) => kept(name)?.key === key).forEach((name) => localStorage.removeItem(name)));

/** Which account went to pay, and when. Every tab knows, so that none offers a second subscription. */
export const savedPaying = () => kept(PAYING);

export const savePaying = (account) =>
  attempt(() => (account ? localStorage.setItem(PAYING, JSON.stringify({ account, at: Date.now() })) : localStorage.removeItem(PAYING)));

export const savedName = () => attempt(() => localStorage.getItem(NAME)) ?? "";

export const saveName = (name) => attempt(() => localStorage.setItem(NAME, name));

/** What was typed under a question outlasts a reload, but not the tab. */
export const savedDraft = (task) => attempt(() => JSON.parse(sessionStorage.getItem(DRAFT + task)));

export const saveDraft = (task, draft) =>
  attempt(() => (draft ? sessionStorage.setItem(DRAFT + task, JSON.stringify(draft)) : sessionStorage.removeItem(DRAFT + task)));

export const signOutOfTab = () => attempt(() => sessionStorage.clear());

export function signOutEverywhere() {
  attempt(() => {
    [KEY, NAME, PAYING, ...newKeyNames()].forEach((name) => localStorage.removeItem(name));
    localStorage.setItem(SIGNED_OUT, String(Date.now()));
  });
}

export const onSignOutElsewhere = (react) => addEventListener("storage", (event) => event.key === SIGNED_OUT && react());
