// The frame of the page: which screen is open, where keys go, and whether all is saved.

import { counted, fill, h, update } from "./dom.js";
import { call, outbox } from "./server.js";
import { session } from "./session.js";
import { progress } from "./parts/progress.js";
import { answersScreen } from "./screens/answers.js";
import { auditScreen } from "./screens/audit.js";
import { findScreen, labelScreen, reviewScreen, whenReady } from "./screens/steps.js";
import { tableScreen } from "./screens/table.js";

const SCREENS = {
  label: labelScreen,
  find: findScreen,
  audit: whenReady(auditScreen),
  review: whenReady(reviewScreen),
  table: whenReady(tableScreen),
  answers: answersScreen,
};
const [main, saved, trouble, person] = ["screen", "saved", "trouble", "person"].map((id) => document.getElementById(id));
const drawProgress = progress(document.getElementById("progress"));
let screen;

function open() {
  const [wanted, detail = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(SCREENS, wanted) ? wanted : "label";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  session.asker = null;
  screen = SCREENS[name](decodeURIComponent(detail));
  fill(main, screen.element).focus({ preventScroll: true });
}

function draw() {
  const unsent = outbox.names().length;
  const message = session.trouble?.message ?? session.state.failure;
  const kept = unsent ? `This browser keeps ${counted(unsent, "answer")} until the server can save them.` : "Every answer so far is saved.";
  const word = !unsent ? "Saved" : session.trouble ? "Not saved yet" : "Saving…";
  update(saved, [word, !session.state.answers], () => (unsent > 0 || session.state.answers > 0) && word);
  saved.className = unsent ? "" : "good";
  trouble.hidden = !message;
  update(trouble, [message, kept], () => message && [
    h("p", {}, h("b", {}, message), " ", kept),
    !session.trouble && h("button", { onclick: () => call("retry") }, "Try again"),
  ]);
  drawProgress(session.state);
  screen.draw?.();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not(.name), select");
  if (!isTyping && !document.querySelector("dialog[open]")) screen.press?.(event);
});

// A button that was clicked would keep the focus, and the next Enter would press it again.
document.addEventListener("click", (event) => {
  if (event.detail && event.target.closest("main .picker button")) main.focus({ preventScroll: true });
});

person.value = sessionStorage.getItem("person") ?? localStorage.getItem("person") ?? person.value;
person.onchange = () => [sessionStorage, localStorage].forEach((place) => place.setItem("person", session.person));
person.onkeydown = (event) => event.key === "Enter" && main.focus();

addEventListener("hashchange", open);
open();
session.listen(draw);
