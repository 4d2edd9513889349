// One row at a time. The next few are at hand, so a key press never waits for the server.

import { h, update, waiting } from "../dom.js";
import { outbox, PREFIX } from "../server.js";
import { session } from "../session.js";
import { cardView } from "./card.js";
import { once, picker, UNSURE } from "./picker.js";

const MOST_KEPT = 50;

// What could be undone on this screen before a reload.
let kept = JSON.parse(sessionStorage.getItem(`${PREFIX}undo`));
sessionStorage.removeItem(`${PREFIX}undo`);
addEventListener("pagehide", () => sessionStorage.setItem(`${PREFIX}undo`, JSON.stringify(session.asker?.undoable() ?? null)));

function restored(task) {
  const given = JSON.stringify(kept?.task) === JSON.stringify(task) ? kept.given : [];
  kept = null;
  return given;
}

// `heading` and `ending` draw what stands above a row, and what stands in its place at the end.
export function asking(task, { heading, ending }) {
  const [top, place, last] = [h("div.heading"), h("div.place", { tabindex: 0 }), h("p.last", { "aria-live": "polite" })];
  const undoButton = h("button", { onclick: undo }, h("kbd", {}, "⌫"), "Undo");
  const confirmButton = h("button", { onclick: once(() => give(current.label)) }, h("kbd", {}, "↵"), "Confirm");
  const choice = picker(give, [confirmButton, undoButton]);
  const given = restored(task);
  const returned = [];
  let current = null;
  let ahead = [];
  let turn = null;
  let news = [];

  function give(text) {
    if (session.isGone) return;
    if (!current) return refuse();
    given.push({ card: current, by: session.person });
    news = ["Last answer: ", h("b", {}, text === UNSURE ? "unsure" : text)];
    const { key } = current;
    current = returned.pop() ?? ahead.shift() ?? null;
    turn &&= { ...turn, is_current: false };
    session.answer(key, text);
  }

  // An answer is never kept for a row that is yet to come, since no one has read that row.
  function refuse() {
    news = [h("b", {}, "Not an answer."), " No row was showing when you pressed that key."];
    draw();
  }

  function undo() {
    if (!given.length || session.isGone) return;
    if (current) returned.push(current);
    const { card, by } = given.pop();
    [current, news] = [card, [h("b", {}, "Undone."), " This row has no answer now."]];
    session.answer(card.key, "", null, by);
  }

  function draw() {
    const isOver = turn?.is_current && !ahead.length;
    const doing = `${session.state.activity ?? "Choosing rows"}…`;
    update(top, [session.state, turn?.left, current?.key], () => heading(turn, current));
    update(place, current?.key ?? [isOver || doing, session.state.failure, session.isGone, session.state.checked], () => {
      place.scrollTop = 0;
      if (current) return cardView(current);
      if (session.state.failure || session.isGone) return h("div.empty", {}, h("p", {}, "There is no row to show now."));
      return isOver ? ending() : waiting(doing);
    });
    update(last, [given.length, current?.key, news[0]?.textContent], () => news);
    choice.refresh();
    choice.element.hidden = !current && !given.length;
    choice.element.classList.toggle("over", !current);
    choice.element.inert = session.isGone;
    undoButton.disabled = !given.length;
    confirmButton.hidden = !current?.label;
    // Pictures that are asked for now are in the browser's cache when their turn comes.
    ahead.slice(0, 2).filter((card) => card.cells.some((cell) => cell.kind === "picture")).forEach(cardView);
  }

  function press(event) {
    const isIdle = !choice.isTyping() && !event.repeat;
    const isUndo = event.key === "Backspace" || (event.key === "z" && (event.ctrlKey || event.metaKey));
    const onControl = event.target.matches("button, a, summary");
    const isPaging = event.key.startsWith("Page") && place.scrollHeight > place.clientHeight;
    if (isIdle && isUndo) undo();
    else if (isIdle && event.key === "Enter" && current?.label && !onControl) give(current.label);
    else if (isPaging) place.scrollBy(0, (event.key === "PageUp" ? -0.8 : 0.8) * place.clientHeight);
    else return choice.press(event);
    event.preventDefault();
  }

  session.asker = {
    task,
    holding: () => (current ? [current, ...returned, ...ahead].map((card) => card.key) : []),
    undoable: () => ({ task, given: given.slice(-MOST_KEPT) }),
    isWaiting: () => !current && !turn?.is_current,
    // A reply can be older than the latest answers, so rows that have one here are dropped.
    take(reply, isLate) {
      turn = { ...reply, is_current: reply.is_current && !isLate };
      const recent = isLate ? given.map(({ card }) => card.key) : [];
      const known = new Set([current?.key, ...returned.map((card) => card.key), ...outbox.keys(), ...recent]);
      ahead = reply.cards.filter((card) => !known.has(card.key));
      if (reply.is_withdrawn && !isLate) current = null;
      current ??= returned.pop() ?? ahead.shift() ?? null;
    },
  };
  session.sync();
  draw();
  return { element: h("div.panel.asking", {}, top, place, choice.element, last), draw, press };
}
