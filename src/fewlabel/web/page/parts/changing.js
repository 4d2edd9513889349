// One row in a dialog, where its label can be given or changed.

import { h } from "../dom.js";
import { session } from "../session.js";
import { cardView } from "./card.js";
import { once, PAUSE, picker } from "./picker.js";

// `replaces` is the given label that the person sees, or "". `more` stands below the row.
export function change(card, { title, replaces, more = [], canTakeBack = false, done }) {
  let chosen = null;
  let timer;

  // A digit may begin a name, so the dialog stays open for the next key. Closing gives the answer.
  function choose(text, byDigit) {
    if (session.isGone) return;
    chosen = text;
    clearTimeout(timer);
    if (byDigit) timer = setTimeout(() => dialog.close(), PAUSE);
    else dialog.close();
  }

  function takeBack() {
    chosen = null;
    clearTimeout(timer);
  }

  async function onclose() {
    dialog.remove();
    if (chosen === null) return;
    await session.answer(card.key, chosen, chosen ? replaces : null);
    done();
  }

  const extras = canTakeBack && h("button", { onclick: () => choose("") }, "Take my answer back");
  const choice = picker({ choose, takeBack, extras });
  const close = h("button", { onclick: () => dialog.close() }, h("kbd", {}, "Esc"), "Close");
  const dialog = h("dialog", { onkeydown: (event) => void choice.press(event), onclose, tabindex: -1, "aria-label": "A row" },
    h("div.heading.spread", {}, h("h2", {}, title), close), h("div.place", {}, cardView(card)), more, choice.element);
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
}

export const opener = (content, onclick) => h("button.plain", { onclick: once(onclick) }, content);
