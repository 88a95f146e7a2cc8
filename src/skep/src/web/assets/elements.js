// Building and updating the document. Strings only ever become text nodes, so no data can become markup.

/** `make("a.button", {href}, "text", child)`. A child may be an array, and is left out if null or false. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { style, ...attributes } = children.shift();
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    Object.assign(element.style, style);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Makes `shown` like `wanted` with the fewest changes, so that selections and scrolling survive a refresh. */
export function update(shown, wanted) {
  if (shown.nodeName !== wanted.nodeName) return shown.replaceWith(wanted);
  if (shown.nodeType === Node.TEXT_NODE) return shown.data === wanted.data || (shown.data = wanted.data);
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "style") shown.style.cssText = wanted.style.cssText;
    else if (wanted.hasAttribute(name)) shown.setAttribute(name, wanted.getAttribute(name));
    else if (name !== "open") shown.removeAttribute(name);
  }
  const [old, fresh] = [[...shown.childNodes], [...wanted.childNodes]];
  fresh.forEach((child, i) => (old[i] ? update(old[i], child) : shown.append(child)));
  old.slice(fresh.length).forEach((child) => child.remove());
}

/** A heading that ends in `#` stands over numbers. */
export function table(headings, rows, empty) {
  if (!rows.length) return make("p.card.empty", empty);
  const cell = (tag, i, content) => make(headings[i].endsWith("#") ? `${tag}.number` : tag, content);
  const head = make("tr", headings.map((heading, i) => cell("th", i, heading.replace("#", ""))));
  const body = rows.map((row) => make("tr", row.map((content, i) => cell("td", i, content))));
  return make("div.card.scrolls", make("table", make("thead", head), make("tbody", body)));
}

export const percent = (share) => `${Math.round(100 * Math.min(share, 1))}%`;
export const bar = (share) => make("div.bar", make("div", { style: { width: percent(share) } }));
export const tile = (label, value, ...notes) => make("div.card.tile", make("small", label), make("strong", value), notes);
export const badge = (state) => make(`span.badge.${state.replace(" ", "-")}`, state);
export const killButton = (id) => make("button", { "data-kill": id }, "Kill");
export const count = (number) => number.toLocaleString("en");

export function bytes(number) {
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), 4);
  return `${+(number / 1000 ** power).toPrecision(3)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => seconds >= size);
  return `${(seconds / size).toFixed(1)} ${unit}`;
}

export function time(milliseconds) {
  const date = new Date(milliseconds);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString("sv", isToday ? { timeStyle: "medium" } : {});
}
