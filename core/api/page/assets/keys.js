// The account's keys, and the clients that have signed in with each.
import { ownKeys } from "./api.js";
import { announce, card, confirmed, el, theirs, whileBusy } from "./dom.js";
import { moment } from "./words.js";

/** A worker key may not hold keys, and those of the command's own account are held on its machine. */
export const holdsKeys = (usage) => usage?.role === "supervisor" && usage.account !== "local";

/** Only a supervisor key can make another. The list is read again, since another tab may have changed it. */
async function mayRevoke(session, id) {
  const { result, error } = await ownKeys("GET", session.key);
  const supervisors = result?.keys.filter((key) => key.role === "supervisor") ?? [];
  if (supervisors.length !== 1 || supervisors[0].id !== id) return { agreed: !error, error };
  const loss = "Without it you cannot open this account or make another key, and a subscription goes on charging. Make a new key first.";
  return { agreed: await confirmed("Revoke your last supervisor key?", loss, "Revoke it") };
}

async function revoke(session, id, view) {
  const { agreed, error } = await mayRevoke(session, id);
  session.keyError = agreed ? (await ownKeys("DELETE", session.key, { id })).error : error;
  await view.reload();
  if (agreed && !session.keyError) announce("Revoked.");
}

async function make(session, form, view) {
  const { result, error } = await ownKeys("POST", session.key, { terms: Object.fromEntries(new FormData(form)) });
  session.keyError = error;
  if (result) {
    form.reset();
    // The signing secret is the account's, and is not new.
    session.made.unshift({ key: result.key, id: result.id, account: result.account });
  }
  await view.reload();
  if (result) document.querySelector("#new-key button")?.focus();
}

function revokeButton(id, name, onRevoke) {
  const onclick = ({ currentTarget }) => whileBusy(currentTarget, () => onRevoke(id));
  return el("button", { id: `revoke-${id}`, type: "button", "aria-label": `Revoke ${name}`, onclick }, "Revoke");
}

function grantRow({ id, client_name: name, created }, onRevoke) {
  return el("li.row.spread", { key: id },
    el("p.small", theirs(name || "A client"), ` signed in ${moment(created)}`), revokeButton(id, name || id, onRevoke));
}

function keyRow(key, isCurrent, onRevoke) {
  const facts = [
    key.agent ? ["Worker, for ", theirs(key.agent)] : key.role === "worker" ? "Worker" : "Supervisor",
    ` · made ${moment(key.created)}`,
    key.last_used && ` · last used ${key.last_used}`,
    key.expires && ` · ends ${moment(key.expires)}`,
  ];
  return el("li", { key: key.id },
    el("div.row.spread",
      el("p", key.label && [el("strong", theirs(key.label)), " "], el("code", key.id), isCurrent && [" ", el("span.pill.good", "This page")]),
      revokeButton(key.id, key.label || key.id, onRevoke)),
    el("p.small", facts),
    key.grants.length > 0 && el("ul.grants", key.grants.map((grant) => grantRow(grant, onRevoke))));
}

function keyForm(session, view) {
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(form.querySelector("button"), () => make(session, form, view));
  };
  const role = (value, text) => el("option", { value }, text);
  const form = el("form.stack", { keep: "key form", onsubmit },
    el("label", "What it is for", el("input", { id: "key-label", name: "label", maxlength: 100, autocomplete: "off" })),
    el("label", "Role", el("select", { id: "key-role", name: "role" }, role("supervisor", "Supervisor"), role("worker", "Worker"))),
    el("label", "A worker’s agent", el("input", { id: "key-agent", name: "agent", maxlength: 100, autocomplete: "off" })),
    el("button", { id: "make-key", type: "submit" }, "Make the key"));
  return el("details", el("summary", { id: "another-key" }, "Make another key"), form);
}

/** session.keys is a reply of ownKeys. */
export function keysCard(session, view) {
  const { result, error } = session.keys;
  const onRevoke = (id) => revoke(session, id, view);
  const refusal = session.keyError ?? error;
  return card("keys", "Keys", null,
    el("ul.keys", result?.keys.map((key) => keyRow(key, key.id === result.current, onRevoke))),
    el("p.small", "Revoking a key also ends the clients that signed in with it. That can take 30 seconds."),
    keyForm(session, view),
    refusal && el("p.error", { role: "alert" }, refusal.message));
}
