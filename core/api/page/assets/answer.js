// Answering a question: its buttons, and what the answer has brought about.
import { copyable } from "./connect.js";
import { el, theirs, whileBusy } from "./dom.js";
import { savedDraft, savedName, saveDraft, saveName } from "./saved-key.js";
import { forReader, plain } from "./words.js";

const SNOOZES = { 60: "an hour", 240: "4 hours", 1440: "a day", 4320: "3 days", 10080: "a week" };
const LABELS = { allow: "Allow", deny: "Deny", resume: "Resume its session", mine: "I’ll take it", nudge: "Nudge again", ignore: "Ignore" };
const FIELDS = { choice: "That cannot be done:", to: "That agent", minutes: "The snooze", note: "The note", by: "Your name" };

let lists = 0;

/** Words a refusal for a person, who sees the form's labels and not the arguments' names. */
export function mistake({ message, fields }) {
  const about = fields?.filter(({ path }) => FIELDS[path]) ?? [];
  return about.map((field) => `${FIELDS[field.path]} ${field.message}.`).join(" ") || message;
}

/** need has board, task_id, question, choices and agents: the names that a give could go to. It may have a permission request. */
export function answerForm(need, send) {
  const task = JSON.stringify([need.board, need.task_id]);
  const draft = savedDraft(task);
  const field = (tag, name, attributes, ...children) => el(tag, { name, "data-field": task + name, ...attributes }, children);
  const list = el("datalist", { id: `agents-${++lists}` }, need.agents.map((value) => el("option", { value })));
  const to = field("input", "to", { list: list.id, maxlength: 200, autocomplete: "off", autocapitalize: "off", value: draft?.to });
  const minutes = field("select", "minutes", {}, Object.entries(SNOOZES).map(([value, words]) => el("option", { value }, words)));
  const note = field("input", "note", { maxlength: 1000, autocomplete: "off", value: draft?.note });
  const by = field("input", "by", { maxlength: 200, autocomplete: "name", value: savedName() });
  const error = el("p.error", { role: "alert" });
  const offers = (choice) => need.choices.includes(choice);
  const more = el("details", { open: draft || need.said?.words ? "" : null },
    el("summary", need.request ? "Note and name" : "Agent, note and more"),
    el("div.fields",
      el("label", need.request ? "Note, which the agent reads if you deny" : "Note, passed on to the agent", note),
      offers("give") && el("label", "Give it to", to, list),
      offers("snooze") && el("label", "Snooze for", minutes),
      el("label", "Your name", by)));
  // The second click of two must not answer the question that has moved up into this one's place.
  const buttons = Object.fromEntries(need.choices.map((choice) => [choice,
    el(["allow", "resume"].includes(choice) ? "button.first" : "button",
      { type: "button", value: choice, onclick: (event) => event.detail > 1 || choose(choice) }, LABELS[choice] ?? plain(choice))]));
  const choices = el("div.row.choices", { role: "group", "aria-label": "Your answer" }, Object.values(buttons));
  const form = el("div.answer", { keep: JSON.stringify([task, need.question, need.choices, need.request?.id]) }, choices, more, error);
  const typed = () => ({ to: to.value, minutes: Number(minutes.value), note: note.value });

  function label() {
    if (need.why === "fleet_down") buttons.resume?.replaceChildren("Resume them all");
    buttons.snooze?.replaceChildren(`Snooze ${SNOOZES[minutes.value]}`);
    buttons.give?.replaceChildren("Give it to", to.value.trim() ? theirs(`\u00a0${to.value.trim()}`) : "…");
    buttons.nudge?.replaceChildren(note.value.trim() ? "Nudge with the note" : LABELS.nudge);
  }

  function changed() {
    label();
    saveDraft(task, typed());
    saveName(by.value);
    for (const other of document.querySelectorAll('.answer [name="by"]')) if (other !== by) other.value = by.value;
  }

  /** Enter goes by what was typed, as on an answer link. It never allows or denies. */
  function meantByEnter(target) {
    if (target === minutes) return "snooze";
    if (target === to || to.value.trim()) return "give";
    return note.value.trim() ? "nudge" : "mine";
  }

  function choose(choice) {
    if (choice === "give" && !to.value.trim()) {
      error.textContent = "Name the agent that should take the task.";
      more.open = true;
      to.focus();
      return;
    }
    whileBusy(choices, async () => {
      changed();
      const refusal = await send(need, { choice, ...typed(), by: by.value }, () => saveDraft(task, null));
      error.textContent = refusal ? forReader(mistake(refusal)) : "";
    });
  }

  minutes.value = draft?.minutes ?? 1440;
  label();
  more.addEventListener("input", changed);
  more.addEventListener("change", changed);
  more.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing && target.name && offers(meantByEnter(target))) choose(meantByEnter(target));
  });
  return form;
}

export const undoButton = (task, view) => view.mayAnswer &&
  el("button.undo", { type: "button", onclick: (event) => whileBusy(event.currentTarget, () => view.undo(task)) }, "Undo");

/** result is that of the answer tool, or a refusal's message. Its call is set only if the new agent could not be given it. */
export function answeredCard(result, view) {
  const { message, call, warnings, choice, refused } = result;
  const task = call?.arguments;
  return el("section.card.stack.accent", { id: "answered", "aria-label": refused ? "Not answered" : "Answered" },
    el("div.row.spread", el(refused ? "p.error" : "p", forReader(message)),
      el("div.row", ["mine", "snooze", "ignore"].includes(choice) && undoButton(result, view),
        el("button.quiet", { type: "button", onclick: view.dismiss }, "Close"))),
    warnings?.map((warning) => el("p.notice", forReader(warning.message))),
    task && [
      el("p.notice", "No route or inbox reaches ", theirs(task.assignedTo), ". Add this task for them in your tracker, title unchanged."),
      copyable("offer-task-title", "title", task.title),
      copyable("offer-task-notes", "notes", task.notes),
    ]);
}
