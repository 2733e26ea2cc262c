// What an agent needs to reach this deployment. The connector URL holds the key, so it is text to copy and never a link.
import { isLocal } from "./api.js";
import { card, copyButton, el, withCode } from "./dom.js";

export function copyable(id, label, text, hint, shown = text) {
  const value = el("code", { id }, shown);
  return el("div.copyable", { keep: `${label} ${text}` },
    el("h3", label[0].toUpperCase() + label.slice(1)),
    el("div.field", value, copyButton(label, text, () => value)),
    hint && el("p.small", hint));
}

const connector = (key, path = "mcp") => `${location.origin}/${path}/${key}`;

const masked = (key) => `hw_••••${key.slice(-4)}`;

/** A new key, and a new account's signing secret, until the person has saved them. place counts the cards above it. */
export function newKeyCard({ key, account, signing_secret: secret }, place, onSaved) {
  const id = (name) => (place === 0 ? name : `${name}-${place}`);
  const done = el("button", { id: id("saved"), type: "button", onclick: () => onSaved(key) }, "I have saved these");
  const section = card(id("new-key"), secret ? "Your free key" : "Your new key", done,
    el("p.notice", `Save the key${secret ? " and the signing secret" : ""} now. Once you dismiss this card, it cannot be shown again.`),
    copyable(id("new-connector"), "connector URL", connector(key),
      "Add it as a custom connector in Claude, ChatGPT or any MCP client. It holds your key, so keep it private."),
    copyable(id("new-key-text"), "key", key, `Opens the account ${account} on this page, and goes in “Authorization: Bearer” for REST calls.`),
    secret && copyable(id("new-secret"), "signing secret", secret, "On Pro, your webhook receivers verify each nudge with it."));
  section.classList.add("accent");
  return section;
}

export function connectCard(key) {
  return card("connect", "Connect an agent", null,
    copyable("oauth-connector", "URL for a client that signs in", `${location.origin}/mcp/signin`, "It uses OAuth, and holds no key."),
    copyable("connector", "connector URL", connector(key), null, connector(masked(key))),
    copyable("gates-connector", "gates connector URL", connector(key, "gates/mcp"),
      "For any MCP client. Both hold your key, so keep them private.", connector(masked(key), "gates/mcp")));
}

/** What to do when there is no board yet. */
export function firstBoardCard(key) {
  if (isLocal) {
    return card("first-board", "Start an agent", null,
      el("p.muted", withCode("A project appears here once a session works in it. `handoffwatch status` says if anything is in the way.")));
  }
  const tasks = JSON.stringify([{ id: "T-1", assignee: "ada", idle_minutes: 95 }]);
  const command = (shownKey) => `curl ${location.origin}/v1/watch \\\n  -H 'Authorization: Bearer ${shownKey}' \\\n  -d '${tasks}'`;
  return card("first-board", "Send your first task list", null,
    el("p.muted", "A board appears here once its tasks have been sent to ", el("code", "watch"), "."),
    copyable("prompt", "prompt for a connected agent",
      "Every 15 minutes, pass our whole task list to Handoff Watch's watch tool, and tell me what it finds."),
    copyable("command", "command to try it", command(key), null, command(masked(key))));
}
