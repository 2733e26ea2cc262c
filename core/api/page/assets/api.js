// Calls to the service. The key travels only in a header.

const TIMEOUT_MS = 35_000;

/** Resolves to {result} or {error: {code, message}}, and never rejects. */
export async function call(name, key, body = {}) {
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  let reply;
  try {
    reply = await fetch(`/v1/${name}`, { method: "POST", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) });
  } catch {
    return { error: { code: "unreachable", message: "The service did not answer. Check your connection, then try again." } };
  }
  const json = await reply.json().catch(() => null);
  if (reply.ok && json) return { result: json };
  // A gateway or a proxy answers in its own words.
  if (json?.error?.message) return { error: json.error };
  return { error: { code: "unreadable", message: `The service's answer could not be read (status ${reply.status}). Try again shortly.` } };
}

/** Resolves to whether the service says that it cannot watch. A store that takes no writes may still answer every other call. */
export async function isDown() {
  const reply = await fetch("/healthz", { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  return reply?.status === 503;
}

/** Resolves to what the agents say about a board's tasks, or to null. Only up has that, and only for the key of its own link. */
export async function agentsWords(key) {
  if (document.documentElement.dataset.deployment !== "up") return null;
  const options = { headers: { Authorization: `Bearer ${key}` }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const first = (all) => Object.entries(all).map(([board, { said }]) => ({ board, tasks: said }))[0];
  return fetch("/up/live", options).then((reply) => (reply.ok ? reply.json().then(first) : null)).catch(() => null);
}
