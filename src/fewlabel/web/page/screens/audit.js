// The audit: its plan, its blind checking, and the certificate.

import { attempt, bar, count, counted, empty, fill, h, percent, problem, table, waiting } from "../dom.js";
import { call } from "../server.js";
import { session } from "../session.js";
import { asking } from "../parts/asking.js";
import { outputs } from "../parts/outputs.js";

export function auditScreen() {
  const element = h("div");
  let stage, part;
  function draw() {
    const now = session.state.stage ?? "plan";
    if (now !== stage) {
      [stage, session.asker] = [now, null];
      part = { plan, open: checking, certified: certificate }[stage]();
      fill(element, part.element);
    }
    part.draw?.();
  }
  draw();
  return { element, draw, press: (event) => part.press?.(event) };
}

// A button for a step that takes a while. Its failure shows below it.
function action(tag, text, work) {
  const trouble = h("div");
  const onclick = attempt(trouble, () => work().then(() => session.sync()));
  return h("div", {}, h(tag, { onclick }, text), trouble);
}

function relabeling(summary, warning) {
  return h("details", {}, h("summary", {}, summary), h("p.quiet", {}, warning),
    action("button", "Learn from all answers, and predict again", () => call("relabel")));
}

function plan() {
  const usual = Math.min(300, Math.max(30, 10 * Math.round(session.state.rows / 40)));
  const rows = h("input", { type: "number", min: 1, max: 100000, value: usual, id: "rows" });
  const tolerance = h("input", { type: "number", min: 0.1, max: 99, step: "any", value: 10, id: "tolerance" });
  const aim = h("select", { id: "aim" }, h("option", { value: "" }, "All classes alike"),
    session.classes.map((name) => h("option", { value: name }, name)));
  const wish = () => ({ rows: Math.round(rows.value), max_error: tolerance.value / 100, aim: aim.value || null });
  const outlook = h("div.outlook", { "aria-live": "polite" }, waiting("Labeling every row…"));
  const start = action("button.primary", "Draw the rows and start", () => call("draw", wish()));
  let asked = 0;

  async function look() {
    const own = ++asked;
    const isValid = rows.value >= 1 && tolerance.value > 0 && tolerance.value < 100;
    const invalid = new Error("Give at least one row, and a tolerable error between 0 and 100%.");
    const lines = !isValid ? invalid : await call("plan", wish()).catch((error) => error);
    if (own !== asked) return;
    start.hidden = lines instanceof Error;
    fill(outlook, start.hidden ? problem(lines) : lines.map((line) => h("p", {}, line)));
  }

  start.hidden = true;
  look();
  const field = (text, control) => h("label", {}, text, control);
  return {
    element: h("div.panel", {}, h("h2", {}, "Turn the estimate into a guarantee"),
      h("p.quiet", {}, "You label random rows without seeing their predictions. The predictions are then frozen, and get only this one draw."),
      h("div.fields", { oninput: look }, field("Rows to check", rows), field("Tolerable error, in %", tolerance), field("Learn most about", aim)),
      outlook, start),
  };
}

function checking() {
  const heading = () => {
    const { checked, drawn } = session.state;
    return [
      h("h2", {}, "Audit ", h("span.quiet", {}, `${count(checked)} of ${count(drawn)} checked`)),
      bar(checked / drawn),
      h("p.quiet", {}, "Predictions stay hidden until the end. An unsure answer counts as wrong."),
    ];
  };
  function ending() {
    const left = session.state.drawn - session.state.checked;
    if (left) return empty(`Another tab holds the last ${counted(left, "row")}.`, h("p", {}, "Answer them there, or close that tab and they come here."));
    return empty("Every row is checked.", h("p", {}, "An answer that you change after this step no longer counts for the guarantee."),
      action("button.primary", "Get the certificate", () => call("certify")));
  }
  const rows = asking({ kind: "audit" }, { heading, ending });
  rows.element.append(relabeling("Give up this audit", "Its answers are kept and learned from, and later certificates list it as abandoned."));
  return rows;
}

function certificate() {
  const element = h("div.panel", {}, waiting("Writing the labeled file…"));
  call("certificate").then((found) => found && fill(element, certificateView(found)), (error) => fill(element, problem(error)));
  return { element };
}

function certificateView({ guarantee, verdict }) {
  const ranged = (value, range) => h("td", {}, h("b", {}, value), h("small", {}, range));
  const shares = (value, [low, high]) =>
    value === null ? h("td", {}, "–") : ranged(percent(value), `${Math.floor(100 * low + 1e-6)} to ${Math.ceil(100 * high - 1e-6)}%`);
  const line = (each) =>
    h("tr", {}, h("td", {}, each.name, guarantee.missed_classes.includes(each.name) && h("span.tag.bad", {}, "missed")),
      ranged(count(each.total), each.total_interval.map(count).join(" to ")),
      shares(each.precision, each.precision_interval), shares(each.recall, each.recall_interval));
  return [
    h("p", {}, h("span.tag.good", {}, "Guarantee")),
    h("h2.verdict", {}, verdict.headline),
    verdict.warnings.map((text) => h("p.problem", {}, text)),
    verdict.details.map((text) => h("p", {}, text)),
    guarantee.earlier_audits.map((text) => h("p.quiet", {}, `Earlier audit, ${text}.`)),
    guarantee.open_rows > 0 && h("p", {}, h("a", { href: "#review" }, `Review the ${counted(guarantee.open_rows, "unaccepted row")}`), " to finish the job."),
    outputs(),
    table(["Class", "Rows in the table", "Precision", "Recall"], guarantee.classes.toSorted((a, b) => b.total - a.total).map(line)),
    h("p.quiet", {}, "Precision is the share of a class's predictions that are right, and recall the share of its rows that the model found."),
    relabeling("Improve the predictions", "New predictions need a new audit, so this guarantee ends."),
  ];
}
