// The labeled table, with the nearest labeled rows as the reason for a prediction.

import { count, counted, empty, fill, h, percent, problem, table, update, waiting } from "../dom.js";
import { call } from "../server.js";
import { session } from "../session.js";
import { cardLine } from "../parts/card.js";
import { change, opener } from "../parts/changing.js";
import { outputs } from "../parts/outputs.js";

function status(line) {
  if (line.given) return "given";
  const standing = line.accepted === null ? "" : line.accepted ? ", accepted" : ", not accepted";
  return `${percent(line.confidence)} sure${standing}`;
}

export function tableScreen() {
  const words = h("input", { type: "search", placeholder: "Search all columns", "aria-label": "Search" });
  const label = h("select", { "aria-label": "Class" });
  const body = h("div", {}, waiting("Labeling every row…"));
  let [number, asked, timer, stage, revision] = [0, 0];
  const stale = h("p.ready", { hidden: true }, "There are newer answers. ", h("button", { onclick: () => load() }, "Update the table"));

  async function load(page = number) {
    const own = ++asked;
    [revision, stale.hidden] = [session.state.revision, true];
    const found = await call("browse", { number: page, words: words.value, label: label.value }).catch((error) => error);
    if (own !== asked) return;
    number = page;
    const hadFocus = body.contains(document.activeElement);
    fill(body, found instanceof Error ? empty("There is no labeled table to show.", h("p", {}, found.message)) : view(found));
    if (hadFocus) body.querySelector("button")?.focus();
  }

  function open(line) {
    const reasons = h("div.reasons", {}, waiting("Looking for labeled rows like it…"));
    const reason = (each) => h("p.reason", {}, h("span.tag", {}, each.label), cardLine(each.card));
    call("reasons", { key: line.card.key }).then(
      (lines) => fill(reasons, lines.length > 0 && h("h3", {}, "The nearest rows that a person labeled"), lines.map(reason)),
      (error) => fill(reasons, problem(error)));
    const title = [`Row ${count(line.number)} `, h("span.tag", {}, line.label), h("span.quiet", {}, ` ${status(line)}`)];
    change(line.card, { title, replaces: line.given ? line.label : "", more: reasons, done: () => load() });
  }

  function view({ lines, first, matches, searched, rows }) {
    if (!lines.length) return empty("No row matches.");
    const row = (line) => h("tr", {}, h("td.quiet", {}, count(line.number)), h("td.wide", {}, opener(cardLine(line.card), () => open(line))),
      h("td", {}, h("span.tag", {}, line.label), h("small", {}, status(line))));
    const end = first + lines.length;
    return [
      table(["Row", "Content", "Label"], lines.map(row)),
      h("div.actions.spread", {},
        h("span.quiet", {}, `${count(first + 1)} to ${count(end)} of ${counted(matches, "row")}`, searched < rows && `, among the first ${count(searched)}`),
        h("span.actions", {}, h("button", { disabled: !first, onclick: () => load(number - 1) }, "Previous"),
          h("button", { disabled: end >= matches, onclick: () => load(number + 1) }, "Next"))),
      stage === "open" ? h("p.quiet", {}, "The rows of the open audit are left out.") : outputs(),
    ];
  }

  function draw() {
    const chosen = label.value;
    update(label, session.classes, () => [h("option", { value: "" }, "All classes"),
      session.classes.map((name) => h("option", { value: name, selected: name === chosen }, name))]);
    if (session.state.rows && stage !== session.state.stage) {
      stage = session.state.stage;
      load();
    }
    stale.hidden = revision === undefined || revision === session.state.revision;
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => load(0), 150);
  }

  draw();
  return { element: h("div.panel", {}, h("div.fields", { oninput }, words, label), stale, body), draw };
}
