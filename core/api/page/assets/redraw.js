// Bringing the page up to date in place. What has not changed stays the same node, with its focus, selection and scroll position.

const HANDLERS = ["onclick", "onchange", "ontoggle"];

/** These are the reader's doing, or a button's own. */
const LEFT_ALONE = ["open", "aria-disabled"];

const identity = (node) => node.key ?? `${node.nodeName}.${node.className}`;

function patch(node, fresh) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  if (node.keep) return node;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === node.getAttribute(name) || LEFT_ALONE.includes(name)) continue;
    if (value === null) node.removeAttribute(name);
    else if (name === "style") node.style.cssText = value; // The policy forbids the attribute, not the property.
    else node.setAttribute(name, value);
  }
  for (const handler of HANDLERS) node[handler] = fresh[handler];
  patchChildren(node, [...fresh.childNodes]);
  return node;
}

function patchChildren(parent, fresh) {
  const present = Map.groupBy([...parent.childNodes], identity);
  const wanted = fresh.map((node) => {
    const twin = present.get(identity(node))?.shift();
    return twin ? patch(twin, node) : node;
  });
  for (const stale of [...present.values()].flat()) stale.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Makes a parent's children look like fresh ones. A field that had to be made anew is known by its data-field. */
export function redraw(parent, fresh) {
  const active = parent.contains(document.activeElement) && document.activeElement !== parent ? document.activeElement : null;
  const { selectionStart, selectionEnd } = active ?? {};
  const place = active?.getBoundingClientRect();
  patchChildren(parent, fresh);
  if (!active) return;
  const field = active.dataset.field;
  const heir = active.isConnected ? active : field && parent.querySelector(`[data-field="${CSS.escape(field)}"]`);
  if (document.activeElement !== heir) {
    (heir || parent).focus({ preventScroll: true });
    if (heir && selectionStart != null) heir.setSelectionRange(selectionStart, selectionEnd);
  }
  // What the person is typing in stays where they see it, whatever has come or gone above it.
  if (heir && field && place.bottom > 0 && place.top < innerHeight) scrollBy(0, heir.getBoundingClientRect().top - place.top);
}
