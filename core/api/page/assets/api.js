// Calls to the service. The key travels only in a header.

/** The page is that of a watcher on this machine: of `up` or `start`. */
export const isLocal = document.documentElement.dataset.deployment === "up";

const TIMEOUT_MS = isLocal ? 15_000 : 35_000;

/** Calls a tool. It resolves to {result} or {error: {code, message}}, and never rejects. */
export const call = (name, key, body = {}) => request(`/v1/${name}`, key, body);

/** Answers a permission request of this machine. That is no tool, since an agent could call one. */
export const decide = (key, decision) => request("/up/decide", key, decision);

/** Lists the account's keys, makes one with these terms, or revokes the key or grant with this id. */
export const ownKeys = (method, key, { terms, id } = {}) => request(`/v1/account/keys${id ? `/${id}` : ""}`, key, terms, method);

async function request(path, key, body, method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  let reply;
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    reply = await fetch(path, { method, headers, body: JSON.stringify(body), signal });
  } catch {
    const message = isLocal ? "The watcher did not answer." : "The service did not answer. Check your connection, then try again.";
    return { error: { code: "unreachable", message } };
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

/** Resolves to what only this machine knows of each board, if the key is that of the watcher's own link. */
export async function local(key, promptingBoards) {
  const query = new URLSearchParams([...promptingBoards].slice(0, 50).map((board) => ["prompting", board]));
  return isLocal ? (await request(`/up/live?${query}`, key)).result : undefined;
}
