// Choosing a class: by its key, by typing part of its name, or by a click.

import { fill, h, update } from "../dom.js";
import { session } from "../session.js";

export const UNSURE = "?";
const DIGITS = "1234567890";
const MOST_BUTTONS = 20;
const folded = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ").trim();
const spaced = (text) => folded(text.replace(/[_-]/g, " "));

// The class of each key. A digit must never stand for another number.
function keys() {
  const { classes, places } = session;
  if (classes.every((name) => /^\d$/.test(name))) return new Map(classes.map((name) => [name, name]));
  if (classes.length > MOST_BUTTONS || classes.some((name) => /^\d/.test(name))) return new Map();
  return new Map([...DIGITS].map((digit, place) => [digit, places[place]]).filter(([, name]) => name));
}

// Enter takes the first. Whole words may be meant as typed, as "spam" is beside "not spam", so
// they make a new class unless the classes were listed. Only a word that is cut short is completed.
function matchesOf(typed) {
  const words = spaced(typed).split(" ");
  const found = session.classes.filter((name) => words.every((word) => spaced(name).includes(word)));
  const NEW = 4;
  function rank(name) {
    if (spaced(name) === spaced(typed)) return folded(name) === folded(typed) ? 0 : 1;
    const own = spaced(name).split(" ");
    const isCutShort = !own.includes(words.at(-1)) && own.some((word) => word.startsWith(words.at(-1)));
    return (spaced(name).startsWith(spaced(typed)) ? 2 : 3) + (isCutShort || session.state.is_listed ? 0 : NEW);
  }
  const matches = found.sort().map((name) => ({ name, rank: rank(name) }));
  if (typed.trim() && matches.every((each) => each.rank)) matches.push({ name: typed.trim(), rank: NEW, isNew: true });
  return matches.sort((a, b) => a.rank - b.rank);
}

// The second click of a double click would answer a row that no one has read.
export const once = (act) => (event) => event.detail < 2 && act();

let pickers = 0;

// `extras` are further buttons. The caller passes on the keys that are pressed, to `press`.
export function picker(choose, extras = []) {
  const id = `matches-${pickers++}`;
  const buttons = h("div.choices");
  const list = h("ul.matches", { id, role: "listbox", hidden: true, onmousedown: (event) => event.preventDefault() });
  const field = h("input.name", {
    role: "combobox", "aria-controls": id, "aria-label": "A class's name", autocomplete: "off", spellcheck: "false",
    oninput: () => suggest(), onfocus: () => suggest(), onblur: () => suggest(),
  });
  const isTyping = () => document.activeElement === field;
  let matches = [];
  let active = 0;

  // With nothing typed, no entry is marked until an arrow is pressed.
  function suggest(place = field.value.trim() ? 0 : null) {
    const isWanted = isTyping() && (field.value.trim() || session.classes.length > MOST_BUTTONS);
    matches = isWanted ? matchesOf(field.value) : [];
    active = place === null ? -1 : (place + matches.length) % (matches.length || 1);
    const option = ({ name, isNew }, index) =>
      h("li", { id: `${id}-${index}`, role: "option", "aria-selected": `${index === active}`, onclick: () => pick(name) },
        isNew && h("span.tag", {}, "New class"), name);
    fill(list, matches.map(option)).hidden = !matches.length;
    list.children[active]?.scrollIntoView({ block: "nearest" });
    field.setAttribute("aria-expanded", !list.hidden);
    field.setAttribute("aria-activedescendant", active < 0 || list.hidden ? "" : `${id}-${active}`);
    refresh();
  }

  // In the field every key is text, so the focus goes back to where keys are shortcuts.
  function leave() {
    field.value = "";
    element.closest("dialog, main").focus({ preventScroll: true });
  }

  function pick(name) {
    leave();
    choose(name);
  }

  function type({ key }) {
    if (key === "Enter" && matches[active]) pick(matches[active].name);
    else if (key === "ArrowDown" || key === "ArrowUp") suggest(active + (key === "ArrowUp" ? -1 : 1));
    else if (key === "Escape") leave();
    else return false;
    return true;
  }

  function shortcut(event) {
    const name = event.key === UNSURE ? UNSURE : keys().get(event.key);
    if (name) return event.repeat || pick(name) || true; // A held key would answer unread rows.
    if (event.key.length > 1 || (event.key === " " && event.target.matches("button, summary"))) return false;
    field.focus();
    return event.key === " ";
  }

  function press(event) {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (isTyping() ? type(event) : shortcut(event)) event.preventDefault();
  }

  function refresh() {
    const { classes } = session;
    const keyOf = new Map([...keys()].map(([key, name]) => [name, key]));
    const button = (name) =>
      h("button.choice", { onclick: once(() => pick(name)), title: name },
        keyOf.has(name) && h("kbd", {}, keyOf.get(name)), h("span", {}, name.split(/(?<=_)/).map((part) => [part, h("wbr")])));
    update(buttons, session.places, () => classes.length <= MOST_BUTTONS && classes.map(button));
    field.placeholder = !classes.length ? "Type this row's class, and press Enter"
      : classes.length > MOST_BUTTONS ? `Type to find one of ${classes.length} classes, or a new one`
      : isTyping() ? "Type a class, or press Esc to use the keys" : "Press Space to type a class, or a new one";
  }

  const unsure = h("button", { onclick: once(() => pick(UNSURE)) }, h("kbd", {}, UNSURE), "Unsure");
  const element = h("div.picker", {}, buttons, h("div.typing", {}, h("div.combo", {}, field, list), unsure, extras));
  refresh();
  return { element, press, refresh, isTyping };
}
