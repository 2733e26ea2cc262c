// Building elements. Strings only ever become text nodes, so nothing that a user wrote is read as markup.

/** These would let a title that is quoted in a sentence turn the rest of it backwards. */
const DIRECTION_CONTROLS = /[\u202A-\u202E\u2066-\u2069]/g;

const tamed = (child) => (typeof child === "string" ? child.replace(DIRECTION_CONTROLS, "") : child);

/**
 * Makes an element from "tag.class.class", optional attributes, then children. Null, false and "" are left out.
 * A redraw tells it from its siblings by its key or its id. One with a keep is left as it is for as long as that stays the same.
 */
export function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (rest[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(rest.shift())) {
      if (name.startsWith("on") || name === "key") node[name] = value;
      else if (name === "keep") node.key = node.keep = value;
      else if (name === "style") Object.assign(node.style, value); // The policy forbids the attribute, not the property.
      else if (value != null) node.setAttribute(name, value);
    }
  }
  if (node.id) node.key ??= node.id;
  node.append(...rest.flat(Infinity).filter((child) => child || child === 0).map(tamed));
  return node;
}

/** Text that a user wrote, isolated so that right-to-left writing does not reorder what is around it. */
export const theirs = (text) => el("bdi", text);

/** The service's own sentences, in which backticks enclose a command or a name. */
export const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));

export const byId = (id) => document.getElementById(id);

/** Looks up a name that a user chose, which may be "constructor". */
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);

/** Tells a screen reader. */
export function announce(text) {
  byId("status").textContent = text;
}

/** A card with a heading, and perhaps something beside the heading. */
export function card(id, title, beside, ...children) {
  return el("section.card.stack", { id, "aria-labelledby": `${id}-title` },
    el("div.row.spread", el("h2", { id: `${id}-title` }, title), beside), children);
}

/** A table whose rows are headed by their first cell. */
export function table(label, headings, rows) {
  return el("div.scroll", el("table", { "aria-label": label },
    el("thead", el("tr", headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", rows.map(([first, ...cells]) => el("tr", el("th", { scope: "row" }, first), cells.map((cell) => el("td", cell)))))));
}

/** A button that copies text. Where the browser forbids that, it shows the text in the node that find returns, and selects it. */
export function copyButton(what, text, find) {
  const button = el("button", { keep: `copy ${text}`, type: "button", "aria-label": `Copy the ${what}`, onclick: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
      announce(`Copied the ${what}.`);
    } catch {
      find().textContent = text;
      getSelection().selectAllChildren(find());
      button.textContent = "Selected";
      announce(`The ${what} is selected. Copy it with your keyboard.`);
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }
  return button;
}

/** Runs work for a button or a group of them, and ignores presses until it ends. Disabling the button would drop the keyboard's focus. */
export async function whileBusy(button, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = "false";
  }
}

/** Asks before something that cannot be undone, and resolves to whether the person agreed. */
export function confirmed(question, loss, action) {
  const choice = (id, text) => el("button", { id, type: "button", onclick: () => dialog.close(id) }, text);
  const dialog = el("dialog.card", { "aria-labelledby": "confirm-title" },
    el("div.stack", el("h2", { id: "confirm-title" }, question), el("p", loss), el("div.row", choice("cancel", "Cancel"), choice("confirm", action))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "confirm");
  }));
}

/** The names of the folds that have been opened. */
const unfolded = new Set();

/** Shows the first few items, and folds the rest away. names tell this fold from others, and wrap makes a list of some items. */
export function firstFew(names, few, items, wrap) {
  if (items.length <= few + 1) return wrap(items);
  const name = JSON.stringify(names);
  const ontoggle = ({ target }) => {
    unfolded[target.open ? "add" : "delete"](name);
    dispatchEvent(new Event("unfolded"));
  };
  // A thousand boards are built only if they are asked for.
  const open = unfolded.has(name);
  const rest = el("details", { ontoggle, open: open ? "" : null },
    el("summary", `Show ${items.length - few} more`), open && wrap(items.slice(few)));
  return [wrap(items.slice(0, few)), rest];
}

/** A row of coloured labels, from pairs of a class and a text. */
export const legend = (entries) => el("ul.legend", entries.map(([kind, text]) => el("li", el(`span.swatch.${kind}`), text)));
