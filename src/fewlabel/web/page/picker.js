// Choosing a class: by its key, by typing part of its name, or by a click.

import { fill, h, update } from "./dom.js";
import { session } from "./session.js";

export const UNSURE = "?";
const DIGITS = "1234567890";
const MOST_BUTTONS = 20;
const MOST_MATCHES = 8;
const folded = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ").trim();
const spaced = (text) => folded(text).replace(/[_-]/g, " ");

// A digit must never stand for another number, so classes with such names are their own keys.
function keysOf(classes) {
  if (classes.every((name) => /^\d$/.test(name))) return classes;
  return classes.some((name) => /^\d/.test(name)) ? [] : [...DIGITS].slice(0, classes.length);
}

function matchesOf(typed, classes) {
  const words = spaced(typed).split(" ");
  const rank = (name) => (folded(name) === folded(typed) ? 0 : spaced(name).startsWith(words[0]) ? 1 : 2);
  const found = classes.filter((name) => words.every((word) => spaced(name).includes(word)));
  const known = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_MATCHES).map((name) => ({ name }));
  return known.length && rank(known[0].name) === 0 ? known : [...known, { name: typed.trim(), isNew: true }];
}

let pickers = 0;

// `extras` are further buttons. The caller passes on the keys that are pressed, to `press`.
export function picker(choose, extras = []) {
  const id = `matches-${pickers++}`;
  const buttons = h("div.choices");
  const list = h("ul.matches", { id, role: "listbox", hidden: true });
  const field = h("input.name", {
    role: "combobox", "aria-controls": id, "aria-label": "A class's name", autocomplete: "off", spellcheck: "false",
    oninput: () => suggest(0),
  });
  let matches = [];
  let active = 0;

  function suggest(place) {
    matches = field.value.trim() ? matchesOf(field.value, session.classes) : [];
    active = (place + matches.length) % (matches.length || 1);
    const option = ({ name, isNew }, index) =>
      h("li", { id: `${id}-${index}`, role: "option", "aria-selected": `${index === active}`, onclick: () => pick(name) },
        isNew && h("span.tag", {}, "New class"), name);
    fill(list, matches.map(option)).hidden = !matches.length;
    field.setAttribute("aria-expanded", !list.hidden);
    field.setAttribute("aria-activedescendant", list.hidden ? "" : `${id}-${active}`);
  }

  function pick(name) {
    field.value = "";
    suggest(0);
    choose(name);
  }

  function press(event) {
    const { key } = event;
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (field.value) {
      if (key === "Enter" && matches.length) pick(matches[active].name);
      else if (key === "ArrowDown" || key === "ArrowUp") suggest(active + (key === "ArrowUp" ? -1 : 1));
      else if (key === "Escape") [field.value, list.hidden, matches] = ["", true, []];
      else return;
      return event.preventDefault();
    }
    const name = key === UNSURE ? UNSURE : session.classes[keysOf(session.classes).indexOf(key)];
    if (name !== undefined) {
      event.preventDefault();
      if (!event.repeat) pick(name); // A key that is held down would answer rows that no one has read.
    } else if (key.length === 1 && key !== " ") field.focus();
  }

  function refresh() {
    const { classes } = session;
    const keys = keysOf(classes);
    const button = (name, index) =>
      h("button.choice", { onclick: () => pick(name) }, keys[index] && h("kbd", {}, keys[index]), h("span", {}, name));
    update(buttons, classes, () => classes.slice(0, classes.length > MOST_BUTTONS ? DIGITS.length : undefined).map(button));
    field.placeholder = !classes.length ? "Type this row's class, and press Enter"
      : classes.length > MOST_BUTTONS ? `Type to find one of ${classes.length} classes, or a new one`
      : "Type a class, or a new one";
  }

  const unsure = h("button", { onclick: () => pick(UNSURE) }, h("kbd", {}, UNSURE), "Unsure");
  const element = h("div.picker", {}, buttons, h("div.typing", {}, h("div.combo", {}, field, list), unsure, extras));
  refresh();
  return { element, press, refresh, field };
}
