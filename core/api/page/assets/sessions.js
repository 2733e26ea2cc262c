// A board's agents and their sessions.
import { copyable } from "./connect.js";
import { el, firstFew, own, theirs } from "./dom.js";
import { ago, count, lasted, moment, plain } from "./words.js";

/** A session's state, as the class of its pill and in words. */
const STATES = {
  working: ["good", "working"],
  needs_person: ["failing", "waits for a person"],
  limited: ["stalled", "rate limited"],
  errored: ["stalled", "stopped by an error"],
  looping: ["failing", "in a loop"],
  silent: ["stalled", "silent"],
};

/** A harness's id is a UUID, whose start begins the ids of its tasks. Version 7 starts with the time, so its end is used. */
function shortId(session) {
  if (!/^[0-9a-f]{8}-[0-9a-f-]{27}$/.test(session)) return session;
  return session[14] === "7" ? session.slice(-8) : session.slice(0, 8);
}

/** What this machine knows of a session of an agent. */
export const onThisMachine = (local, agent, session = "") =>
  local?.sessions.find((known) => known.session === session && known.agent.toLowerCase() === agent.toLowerCase());

export const lastWords = (who, { words, at }, now) => words && el("p.said", who, ` said ${ago(at, now)}: `, el("q", theirs(words)));

function status({ state, until, since, last_check_in: heard, cause, note }, now) {
  const [tone, words] = STATES[state] ?? ["plain", plain(state)];
  return [
    el(`span.pill.${tone}`, words), state === "limited" && until && ` until ${moment(until)}`,
    state === "ended" ? ` ${ago(since, now)}` : ` for ${lasted(since, now)} · last heard ${ago(heard, now)}`,
    [cause, note].filter(Boolean).map((said) => [" · ", theirs(said)]),
  ];
}

function tasksOf({ session, task_ids: held }, local) {
  const ofItsList = Object.keys(local?.titles ?? {}).filter((id) => session && id.startsWith(`${shortId(session)}:`));
  const named = (id) => (own(local?.titles, id) ? `“${local.titles[id]}”` : id);
  const ids = held.length > 0 ? held : ofItsList;
  return ids.length > 0 && [" · holds ", theirs(ids.map(named).join(", "))];
}

function sessionRow(name, agent, session, { now, local, night }) {
  const known = onThisMachine(local, agent, session.session) ?? {};
  return el("li.session.small", { key: JSON.stringify([agent, session.session]) },
    el("p", name, " ", status(session, now), tasksOf(session, local)),
    night?.session(agent, session.session),
    lastWords("It", known, now),
    known.attach && copyable(null, "command to take it over", known.attach),
    known.log && el("p", "The watcher started it. Its output is in ", el("code", known.log), "."));
}

function agentRow({ agent, sessions }, view) {
  const name = el("strong", theirs(agent));
  if (sessions.length === 1 && !sessions[0].session) return sessionRow(name, agent, sessions[0], view);
  const row = (session) => sessionRow(session.session ? theirs(shortId(session.session)) : "Unnamed session", agent, session, view);
  return el("li.small", { key: agent }, name, ` · ${count(sessions.length, "session")}`,
    firstFew([view.board, "sessions", agent], 5, sessions, (some) => el("ul.lines.sessions", some.map(row))));
}

/** view has the board's name, its night, and what this machine knows of it. */
export function agentsGroup(agents, view) {
  return agents.length > 0 && el("div.agent-states", el("h4", "Sessions"),
    firstFew([view.board, "agents"], 4, agents, (some) => el("ul.lines", some.map((agent) => agentRow(agent, view)))));
}
