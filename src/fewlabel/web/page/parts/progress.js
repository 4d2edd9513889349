// The side of the page: the estimated error over the answers, the advice, and the classes.

import { bar, count, counted, h, percent, update } from "../dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM] = [260, 110, 34, 18];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function chart(points) {
  const [first, last] = [points[0].labels, points.at(-1).labels];
  const top = Math.ceil(10 * Math.max(...points.map((point) => point.high))) / 10 || 0.1;
  const x = (labels) => LEFT + ((WIDTH - LEFT - 4) * (labels - first)) / (last - first);
  const y = (error) => 6 + (HEIGHT - BOTTOM - 6) * (1 - error / top);
  const line = (some, name) => some.map((point) => `${x(point.labels)},${y(point[name])}`).join(" ");
  const label = "The estimated error against the number of labels";
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ...[0, top / 2, top].flatMap((error) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(error)}H${WIDTH}` }),
      svg("text", { x: LEFT - 5, y: y(error) + 3, "text-anchor": "end" }, `${Math.round(100 * error)}%`)]),
    svg("polygon", { class: "band", points: `${line(points, "high")} ${line(points.toReversed(), "low")}` }),
    svg("polyline", { class: "curve", points: line(points, "error") }),
    svg("text", { x: LEFT, y: HEIGHT - 3 }, count(first)),
    svg("text", { x: WIDTH, y: HEIGHT - 3, "text-anchor": "end" }, counted(last, "label")));
}

function estimate({ points, advice, answers, rows, stage }) {
  const now = points.at(-1);
  const standing = { open: "An audit is open.", certified: "The predictions have a guarantee." }[stage];
  return h("section.panel", {},
    h("h3", {}, stage && now ? `Estimate at ${counted(now.labels, "label")}` : "Estimated error"),
    h("p.figure", {}, h("b", {}, now ? percent(now.error) : "–"), now && h("span.quiet", {}, `likely ${percent(now.low)} to ${percent(now.high)}`)),
    points.length > 1 && chart(points),
    h(advice.is_ready && !stage ? "p.advice.ready" : "p.advice", {}, standing ?? advice.text, " ",
      (advice.is_ready || stage) && h("a", { href: "#audit" }, stage === "certified" ? "See it" : "Go to the audit")),
    h("p.quiet", { id: "tally" }, `${counted(answers, "answer")} · ${counted(rows, "row")}`));
}

function classList(classes) {
  const most = Math.max(1, ...classes.map(([, labels]) => labels));
  const item = ([name, labels]) => h("li", {}, h("span", {}, name), h("span.quiet", {}, count(labels)), bar(labels / most));
  return h("section.panel", {}, h("h3", {}, "Labels by class"), h("ul.counts", {}, classes.toSorted((a, b) => b[1] - a[1]).map(item)));
}

export function progress(element) {
  const parts = [h("div"), h("div"), h("div")];
  element.append(...parts);
  return ({ activity, failure, revision, notes, classes: places, ...rest }) => {
    if (!rest.rows) return;
    const classes = places.filter(([name]) => name);
    update(parts[0], rest, () => estimate(rest));
    update(parts[1], notes, () => notes.length > 0 && h("section.panel.notes", {}, h("h3", {}, "Notes"), notes.map((note) => h("p", {}, note))));
    update(parts[2], classes, () => classes.length > 0 && classList(classes));
  };
}
