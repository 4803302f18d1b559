// Elements are built here and nowhere else, so a string can only ever become a text node.

const present = (value) => value !== null && value !== undefined && value !== false;
// A control character would draw as nothing, so it is shown by its symbol: Escape as ␛.
const symbol = (control) => String.fromCharCode(0x2400 + control.charCodeAt(0));
const visible = (text) => String(text).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, symbol);
const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(present)
    .map((child) => (child instanceof Node ? child : document.createTextNode(visible(child))));

/** `h("a.button", {href}, "Text")`. The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) set(element, name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  element.append(...nodes(children));
  return element;
}

function set(element, name, value) {
  // The content security policy allows a style through the object model only.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/**
 * Make these the parent's children with the fewest changes, so that focus, selections and open
 * details survive an update. An element with a `data-key` never changes, and is only moved.
 */
export function show(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(key));
  const keyed = new Map();
  for (const child of [...parent.children].filter(key)) {
    if (keys.has(key(child))) keyed.set(key(child), child);
    else child.remove();
  }
  let current = parent.firstChild;
  for (const node of wanted) {
    const alike = current && !key(current) && current.nodeName === node.nodeName;
    const kept = key(node) ? keyed.get(key(node)) : alike && update(current, node);
    if (kept && kept === current) current = current.nextSibling;
    else parent.insertBefore(kept || node, current);
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const key = (node) => node.dataset?.key;

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else set(old, name, value);
  }
  const value = fresh.name ? fresh.value : undefined;
  show(old, [...fresh.childNodes]);
  const typing = old instanceof HTMLInputElement && old === document.activeElement;
  if (value !== undefined && !typing && old.value !== value) old.value = value;
  return old;
}
