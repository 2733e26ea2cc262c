// The browser's notifications: one for each thing that comes to need the person while the page is open.
import { byId } from "./dom.js";

const button = byId("notify");

export const notifies = () => globalThis.Notification?.permission === "granted";

function offer() {
  button.hidden = globalThis.Notification?.permission !== "default";
}

button.addEventListener("click", () => Notification.requestPermission().then(offer));
offer();

function show(title, body, tag) {
  try {
    // The tag makes one of what several tabs would each show.
    new Notification(title, { body, tag, icon: "/assets/icon.svg" }).onclick = () => focus();
  } catch {
    // Phones allow them only from a service worker. There the tab's title has to do.
  }
}

/** A prompt is one thing, whichever tasks it is found to hold up. */
const nameOf = (need) => JSON.stringify([need.board, need.prompt ?? need.question ?? need.title]);

/** Tells of the needs that are not among those told, and returns the next told. With no told, they are all old news. */
export function notify(needs, told) {
  // What comes up in the person's quiet hours is told when those end.
  const due = new Map(needs.filter((need) => !told || !need.quiet || told.has(nameOf(need))).map((need) => [nameOf(need), need]));
  const news = told && notifies() ? [...due].filter(([name]) => !told.has(name)) : [];
  if (news.length > 3) show(`${news.length} more things need you`, news.map(([, need]) => need.title).join("\n"), news[0][0]);
  else for (const [name, need] of news) show(need.title, need.message, name);
  return new Set(due.keys());
}
