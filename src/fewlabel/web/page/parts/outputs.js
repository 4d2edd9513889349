// The buttons for the labeled file and the report.

import { attempt, h } from "../dom.js";
import { address, call } from "../server.js";

export function outputs() {
  const trouble = h("div");

  // The files are brought up to date first, so that a failure shows here and not on a blank page.
  const download = attempt(trouble, async () => {
    await call("prepare");
    h("a", { href: address("download"), download: true }).click();
  });

  return h("div", {}, h("div.actions", {},
    h("button.primary", { onclick: download }, "Download the labeled file"),
    h("a.button", { href: address("report"), target: "_blank" }, "Open the report")), trouble);
}
