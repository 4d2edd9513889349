// What this tab knows of the run. It calls the server every second, and after each answer.

import { call, Gone, outbox, TAB } from "./server.js";

const listeners = new Set();
let isCalling = false;
let callsAgain = false;

export const session = {
  state: {},
  trouble: null,
  // The screen that asks about rows, if one is open. It has a task, holds rows, and takes turns.
  asker: null,

  get person() {
    const field = document.getElementById("person");
    return field.value.trim() || field.defaultValue;
  },
  // The place of a class that is gone is blank, so that the others keep their keys.
  get places() {
    return (this.state.classes ?? []).map(([name]) => name);
  },
  get classes() {
    return this.places.filter(Boolean);
  },
  get isGone() {
    return this.trouble instanceof Gone;
  },

  listen(listener) {
    listeners.add(listener);
  },

  // `replaces` is the label that the person saw, if this answer is to have the last word.
  answer(key, text, replaces = null, by = this.person) {
    outbox.add({ key, text, by, replaces });
    tell();
    return this.sync();
  },

  async sync() {
    callsAgain = isCalling;
    if (isCalling) return;
    isCalling = true;
    try {
      await outbox.send();
      const asker = this.asker;
      const task = asker?.task ?? null;
      const turn = await call("turn", { tab: TAB, task, holding: asker?.holding() ?? [] });
      [this.state, this.trouble] = [turn.state, null];
      if (asker === this.asker) asker?.take(turn, callsAgain);
    } catch (error) {
      this.trouble = error;
    }
    isCalling = false;
    tell();
    if (callsAgain) await this.sync();
  },
};

function tell() {
  for (const listener of [...listeners]) listener();
}

function poll() {
  const isWaiting = session.asker?.isWaiting() || session.state.activity;
  session.sync().then(() => setTimeout(poll, isWaiting && !session.trouble ? 250 : 1000));
}
setTimeout(poll);
