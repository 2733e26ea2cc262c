// The strips of a board's night. The service gives each as one letter for ten minutes, which end now.
import { el, legend } from "./dom.js";
import { clock, count, duration, moment } from "./words.js";

const SLOT_MINUTES = 10;
const LETTERS = {
  w: ["ok", "working"],
  s: ["stalled", "stalled"],
  p: ["failing", "at a prompt"],
  i: ["backlog", "idle"],
};

/** The hours that a board's strips show: the fewest of these that leave nothing out. */
const HOURS = [2, 4, 8, 16];

/** Returns what draws a board's strips, all over the same hours, or null if nothing has happened in them. */
export function nightOf(live, now) {
  const all = live ? [live.night, ...Object.values(live.sessions).flatMap(Object.values)] : [];
  const longest = Math.max(0, ...all.map((letters) => letters.replace(/^\.+/, "").length));
  if (longest === 0) return null;
  const slots = HOURS.map((hours) => (hours * 60) / SLOT_MINUTES).find((enough) => enough >= longest);
  const slot = SLOT_MINUTES * 60_000;
  const start = (Math.floor(new Date(now) / slot) + 1 - slots) * slot;
  const revives = live.revives.filter(({ at }) => new Date(at) >= start);

  function strip(letters, marks) {
    const shown = letters.slice(-slots);
    const spent = Object.entries(LETTERS)
      .map(([letter, [, words]]) => [shown.split(letter).length - 1, words])
      .filter(([taken]) => taken > 0)
      .map(([taken, words]) => `${words} for about ${duration(taken * SLOT_MINUTES)}`);
    const spell = ({ 0: run, index }) => {
      const [tone, words] = LETTERS[run[0]] ?? ["nothing"];
      const title = words && `${clock(start + index * slot)} to ${clock(start + (index + run.length) * slot)}: ${words}`;
      return el(`span.${tone}`, { title, style: { flexGrow: run.length } });
    };
    const mark = ({ at }) =>
      el("i.revive", { title: `Revived ${moment(at)}`, style: { left: `${(100 * (new Date(at) - start)) / (slots * slot)}%` } });
    const label = [...spent, marks.length > 0 && count(marks.length, "revive")].filter(Boolean).join(", ");
    return el("div.strip", { role: "img", "aria-label": label || "Nothing" }, [...shown.matchAll(/(.)\1*/g)].map(spell), marks.map(mark));
  }

  const present = Object.keys(LETTERS).filter((letter) => all.some((letters) => letters.includes(letter)));
  return {
    board: () => el("div.night",
      el("div.row.spread", el("h4", `The last ${(slots * SLOT_MINUTES) / 60} hours`),
        legend([...present.map((letter) => LETTERS[letter]), ...(revives.length > 0 ? [["revives", "revived"]] : [])])),
      strip(live.night, revives),
      el("p.axis", { "aria-hidden": "true" }, el("span", clock(start)), el("span", clock(start + (slots * slot) / 2)), el("span", "now"))),
    session: (agent, session) => {
      const letters = live.sessions[agent]?.[session];
      return letters && strip(letters, revives.filter((revive) => session && revive.session === session));
    },
  };
}
