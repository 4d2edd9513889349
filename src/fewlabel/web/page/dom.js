// Small parts of the page. Text only ever becomes a text node, so no cell can turn into markup.

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const drawn = new WeakMap();

// Drawing again would take the focus and the selection away, so it happens only on a change.
export function update(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(element) === text) return;
  drawn.set(element, text);
  fill(element, draw());
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(share < 0.095 ? 1 : 0)}%`;

export const waiting = (text) => h("div.empty", { role: "status" }, h("span.spinner"), h("p", {}, text));
export const empty = (title, ...more) => h("div.empty", {}, h("h2", {}, title), more);
export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

export function bar(share) {
  const part = h("i");
  part.style.width = `${100 * share}%`;
  return h("span.bar", {}, part);
}

export function table(header, rows) {
  const head = h("thead", {}, h("tr", {}, header.map((name) => h("th", {}, name))));
  return h("div.scroll", {}, h("table", {}, head, h("tbody", {}, rows)));
}

// A click's handler for `work` that takes a while. The button is off meanwhile, and a failure shows in `trouble`.
export const attempt = (trouble, work) => async ({ currentTarget: button }) => {
  button.disabled = true;
  try {
    await work();
    fill(trouble);
  } catch (error) {
    fill(trouble, problem(error));
  }
  button.disabled = false;
};
