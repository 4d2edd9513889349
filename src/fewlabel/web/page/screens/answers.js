// Every answer so far, the latest first. Any can be changed.

import { counted, empty, h, problem, table, update, waiting } from "../dom.js";
import { call } from "../server.js";
import { session } from "../session.js";
import { cardLine } from "../parts/card.js";
import { change, opener } from "../parts/changing.js";
import { UNSURE } from "../parts/picker.js";

const STEP = 100;
const when = (answer) => new Date(answer.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function answersScreen() {
  const element = h("div.panel", {}, waiting("Reading the answers…"));
  let [shown, seen] = [STEP];

  function row({ key, card, answers }) {
    const last = answers.at(-1);
    const canTakeBack = answers.some((each) => each.by === session.person && !each.from_sheet);
    const open = () => change(card, { title: "Change this row's answer", replaces: last.text, canTakeBack, done: load });
    const said = (each) => h("div", {}, h("span.tag", {}, each.text === UNSURE ? "unsure" : each.text), h("small", {}, `${each.by}, ${when(each)}`));
    return h("tr", {}, h("td.wide", {}, card ? opener(cardLine(card), open) : h("span.quiet", {}, key)), h("td", {}, answers.map(said)));
  }

  async function load() {
    const rows = await call("answered", { most: shown }).catch((error) => error);
    const hadFocus = element.contains(document.activeElement);
    update(element, rows, () => {
      if (rows instanceof Error) return problem(rows);
      if (!rows.length) return empty("There are no answers yet.", h("a.button", { href: "#label" }, "Start labeling"));
      return [
        h("h2", {}, counted(session.state.answers, "answered row")),
        h("p.quiet", {}, "Open a row to change its answer. A change has the last word over earlier answers."),
        table(["Row", "Answer"], rows.map(row)),
        rows.length === shown && h("button", { onclick: () => load((shown += STEP)) }, "Show more"),
      ];
    });
    if (hadFocus && !element.contains(document.activeElement)) element.querySelector("button")?.focus();
  }

  function draw() {
    const now = `${session.state.revision} ${session.state.activity}`;
    if (session.state.rows && now !== seen) load();
    seen = session.state.rows && now;
  }

  draw();
  return { element, draw };
}
