// One row in a dialog, where its label can be given or changed.

import { cardView } from "./card.js";
import { h } from "../dom.js";
import { once, picker } from "./picker.js";
import { session } from "../session.js";

// `replaces` is the given label that the person sees, or "". `more` stands below the row.
export function change(card, { title, replaces, more = [], canTakeBack = false, done }) {
  async function give(text) {
    if (session.isGone) return;
    dialog.close();
    await session.answer(card.key, text, text ? replaces : null);
    done();
  }
  const choice = picker(give, canTakeBack && h("button", { onclick: () => give("") }, "Take my answer back"));
  const close = h("button", { onclick: () => dialog.close() }, h("kbd", {}, "Esc"), "Close");
  const dialog = h("dialog", { onkeydown: choice.press, onclose: () => dialog.remove(), tabindex: -1, "aria-label": "A row" },
    h("div.heading.spread", {}, h("h2", {}, title), close), h("div.place", {}, cardView(card)), more, choice.element);
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
}

export const opener = (content, onclick) => h("button.plain", { onclick: once(onclick) }, content);
