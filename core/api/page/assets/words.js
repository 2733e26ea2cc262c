// Numbers and times in words.
import { isLocal } from "./api.js";

export const number = (n) => n.toLocaleString("en");

export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export function duration(minutes) {
  if (minutes < 1) return "under a minute";
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return count(Math.floor(hours / 24), "day");
  return minutes % 60 && hours < 10 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
}

const minutesBetween = (from, to) => Math.floor((new Date(to) - new Date(from)) / 60_000);

export function ago(time, now) {
  const minutes = minutesBetween(time, now);
  return minutes < 1 ? "just now" : `${duration(minutes)} ago`;
}

export const lasted = (since, now) => duration(minutesBetween(since, now));

export const until = (time, now) => (new Date(time) > new Date(now) ? `in ${duration(minutesBetween(now, time))}` : "at the next check");

/** A time in the reader's own zone. */
export const moment = (time) =>
  new Date(time).toLocaleString("en", { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export const clock = (time) => new Date(time).toLocaleTimeString("en", { hour: "numeric", minute: "2-digit" });

/** The service speaks of whoever calls it. For a person at their own laptop, that is the watcher. */
const AT_HOME = [
  [/had no route, and (was|were) handed to the caller/, "$1 only shown on this machine"],
  [/Restart whatever calls watch, or forget the board/, "Run `handoffwatch up` in its project, or `handoffwatch forget` it"],
];

/** A time as the service writes one, or a quotation, which is somebody's own words and stays as it is. */
const TIME_OR_QUOTATION = /"(?:[^"\\]|\\.)*"|(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d) UTC|T(\d\d:\d\d):\d\dZ)/g;

/** Puts a sentence of the service into the reader's time zone and, on a laptop, into their terms. */
export function forReader(text) {
  const zoned = text.replace(TIME_OR_QUOTATION, (found, date, spoken, exact) => (date ? moment(`${date}T${spoken ?? exact}Z`) : found));
  return isLocal ? AT_HOME.reduce((said, [theirs, ours]) => said.replace(theirs, ours), zoned) : zoned;
}

/** Turns a name such as MISSING_EVIDENCE into words. */
export const plain = (name) => name.toLowerCase().replaceAll("_", " ");
