// Builds the pages. Strings only ever become text nodes, so no name or log line can turn into markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function el(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children.filter(isShown));
  return element;
}

/** @type {(child: Child) => child is Node | string} */
const isShown = (child) => Boolean(child);

/**
 * One of discobench's sentences, whose keys and commands are in backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", "", part) : part));
}

/** @type {WeakSet<object>} What `keep` has made */
const lasting = new WeakSet();

/**
 * Makes the node that is shown like the new one, if it can, so that the reader's selection in it stays.
 * @param {Node | undefined} shown
 * @param {Node} fresh
 */
function updated(shown, fresh) {
  if (!shown || shown.nodeName !== fresh.nodeName || lasting.has(shown) || lasting.has(fresh)) return fresh;
  if (shown instanceof Element && fresh instanceof Element) {
    for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
    return place(shown, ...fresh.childNodes);
  }
  if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
  return shown;
}

/**
 * Gives an element these children. Those that it has already stay put, with their focus and scrolling.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 * @returns {Parent}
 */
export function place(parent, ...children) {
  const before = [...parent.childNodes];
  const wanted = children
    .filter(isShown)
    .map((one, at) => updated(before[at], typeof one === "string" ? new Text(one) : one));
  const staying = new Set(wanted);
  for (const child of before) {
    if (!staying.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  return parent;
}

/** @type {Map<string, unknown>} */
const kept = new Map();

/**
 * The same thing for the same key each time that the page is drawn.
 * @template {object} Thing
 * @param {string} key
 * @param {() => Thing} make
 */
export function keep(key, make) {
  if (!kept.has(key)) {
    const thing = make();
    kept.set(key, thing);
    lasting.add(thing);
  }
  return /** @type {Thing} */ (kept.get(key));
}

/**
 * An element that lasts, with `key` as its id.
 * @param {string} key
 * @param {string} classes
 * @param {Child[]} children
 */
export function box(key, classes, ...children) {
  const element = keep(key, () => Object.assign(el("div"), { id: key }));
  element.className = classes;
  return place(element, ...children);
}

/**
 * Nothing, if it has no children.
 * @param {string} key
 * @param {string} title
 * @param {Child[]} children
 */
export function section(key, title, ...children) {
  return children.some(isShown) && box(key, "section", el("h2", "", title), ...children);
}

/**
 * Folded away, and not built, until the reader opens it.
 * @param {string} key
 * @param {string} title
 * @param {() => Child[]} build
 * @param {boolean} open At first
 */
export function folded(key, title, build, open = false) {
  const details = keep(key, () => Object.assign(el("details"), { id: key, open }));
  const summary = keep(`${key}-summary`, () => el("summary"));
  const fill = () => place(details, place(summary, title), ...(details.open ? build() : []));
  details.ontoggle = fill;
  return fill();
}

/**
 * @param {string} key
 * @param {string} label
 * @param {() => void} action
 * @param {boolean} [pressed] For a switch
 */
export function button(key, label, action, pressed) {
  const element = keep(key, () => Object.assign(el("button", "", label), { id: key }));
  element.onclick = action;
  if (pressed !== undefined) element.setAttribute("aria-pressed", String(pressed));
  return element;
}

/**
 * @param {string} key
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function choice(key, label, options, chosen, choose) {
  const select = keep(key, () => Object.assign(el("select"), { id: key }));
  options.forEach(([value, text], index) => {
    const option = select.options[index] ?? select.appendChild(new Option());
    if (option.value !== value || option.text !== text) Object.assign(option, { value, text });
  });
  select.length = options.length;
  if (select.value !== chosen) select.value = chosen;
  select.onchange = () => choose(select.value);
  return keep(`${key}-label`, () => el("label", "choice", label, select));
}

/**
 * @param {string} text
 * @param {string} tone good, warn, bad or none
 */
export function badge(text, tone = "") {
  return el("span", `badge ${tone}`, text);
}

/** @param {number} share From 0 to 1 */
export function meter(share) {
  const bar = el("span");
  bar.style.width = `${100 * Math.min(1, share || 0)}%`;
  return el("span", "meter", bar);
}

/**
 * @param {string} name
 * @param {Blob} content
 */
export function download(name, content) {
  const link = el("a");
  link.download = name.replace(/[^\p{L}\p{N}.]+/gu, "-").toLowerCase();
  link.href = URL.createObjectURL(content);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
