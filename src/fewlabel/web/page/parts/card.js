// A row, in full or in one line.

import { h } from "../dom.js";
import { address } from "../server.js";

const ofKind = (card, kind) => card.cells.filter((cell) => cell.kind === kind && cell.value);

function picture(cell) {
  const image = h("img", { src: address("picture", { name: cell.value }), alt: cell.name });
  image.onerror = () => image.replaceWith(h("p.quiet", {}, `The picture in ${cell.name} cannot be shown.`));
  return image;
}

export function cardView(card) {
  const texts = ofKind(card, "text");
  const facts = card.cells.filter((cell) => cell.kind === "fact");
  const pictures = ofKind(card, "picture");
  return h(
    "article.row",
    { "data-key": card.key },
    pictures.length > 0 && h("div.pictures", {}, pictures.map((cell) => picture(cell))),
    texts.map((cell) => h("section", {}, h("h3", {}, cell.name), h(cell.value.length > 300 ? "p.text.long" : "p.text", { dir: "auto" }, cell.value))),
    facts.length > 0 &&
      h("dl", {}, facts.map((cell) => h("div", {}, h("dt", {}, cell.name), h("dd", { dir: "auto" }, cell.value || "–")))),
  );
}

export function cardLine(card) {
  const texts = ofKind(card, "text").map((cell) => cell.value);
  const facts = ofKind(card, "fact").slice(0, 12).map((cell) => `${cell.name}: ${cell.value}`);
  const words = h("span.words", { dir: "auto" }, (texts.length ? texts : facts).join(" · ").slice(0, 400));
  return h("span.line", {}, ofKind(card, "picture").slice(0, 1).map((cell) => picture(cell)), words);
}
