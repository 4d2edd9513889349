// The screens that ask about rows: labeling, hunting for a class, and reviewing.

import { count, empty, fill, h, update, waiting } from "../dom.js";
import { session } from "../session.js";
import { asking } from "../parts/asking.js";
import { outputs } from "../parts/outputs.js";

const link = (screen, text) => h("a.button", { href: `#${screen}` }, text);

export function labelScreen() {
  return asking({ kind: "label" }, {
    heading: () => [
      h("h2", {}, "Which class is this row?"),
      session.state.stage &&
        h("p.quiet", {}, "The predictions are frozen for their audit. Answers still go into the labeled file."),
    ],
    ending: () => empty("No row is left to label.", h("p", {}, "Each has an answer, or is with someone else."), link("table", "See the table")),
  });
}

// A screen that needs a label for every row opens once there are two classes.
export const whenReady = (open) => (detail) => {
  const element = h("div");
  let screen;
  function draw() {
    const { rows, failure, stage } = session.state;
    if (!screen && (session.classes.length > 1 || stage)) fill(element, (screen = open(detail)).element);
    if (screen) return screen.draw?.();
    update(element, [rows, failure], () => h("div.panel", {},
      rows ? empty("Label some rows first.", h("p", {}, "This step needs at least two classes."), link("label", "Start labeling"))
      : failure ? empty("The table cannot be read.") : waiting("Reading the table…")));
  }
  draw();
  return { element, draw, press: (event) => screen?.press?.(event) };
};

export function findScreen(name) {
  if (name) return hunt(name);
  const list = h("div.choices");
  const element = h("div.panel", {}, h("h2", {}, "Find the rows of one class"),
    h("p.quiet", {}, "You get the rows that are most likely to belong to it. One example is enough to start."), list);
  function draw() {
    const names = session.classes;
    update(list, names, () =>
      names.length
        ? names.map((each) => h("a.button.choice", { href: `#find/${encodeURIComponent(each)}` }, each))
        : empty("No class has an example yet.", h("p", {}, "Label some rows, or search the table for one."), link("label", "Start labeling")));
  }
  draw();
  return { element, draw };
}

function hunt(name) {
  function heading(turn) {
    const found = session.state.classes?.find(([each]) => each === name)?.[1] ?? 0;
    const left = turn?.left;
    return [
      h("h2", {}, "Finding ", h("span.tag", {}, name)),
      h("p.quiet", {}, `${count(found)} found. `,
        left && `About ${count(left.estimate)} are left, likely ${count(left.low)} to ${count(left.high)}. This is an estimate. `,
        h("a", { href: "#find" }, "Find another class")),
    ];
  }
  return asking({ kind: "find", find: name }, { heading, ending: () => empty("No row is left to look at.") });
}

export function reviewScreen() {
  function heading(_, card) {
    const before = "Without a guarantee, these are the doubted labels and then the least confident rows.";
    return [
      h("h2", {}, card?.label ? ["Is this row ", h("span.tag", {}, card.label), "?"] : "Review"),
      card && h("p.quiet", {}, `Why it is here: ${card.why}. `, session.state.stage === "certified" ? "Your answers leave the guarantee standing." : before),
    ];
  }
  function ending() {
    if (session.state.stage === "open") return empty("The other rows are in the audit.", link("audit", "Go to the audit"));
    return empty("Nothing is left to review.", h("p", {}, "Every row is accepted, or is with a person."), outputs());
  }
  return asking({ kind: "review" }, { heading, ending });
}
