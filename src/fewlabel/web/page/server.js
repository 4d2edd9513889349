// Calls to the server. An answer stays in the browser's storage until the server has it on disk.

const QUERY = location.search;
export const PREFIX = `fewlabel ${document.body.dataset.run} `;
export const TAB = crypto.randomUUID();

export class Gone extends Error {}

export const address = (name, more = {}) => `${name}${QUERY}&${new URLSearchParams(more)}`;

async function request(name, options) {
  let response;
  try {
    response = await fetch(address(name), options);
  } catch {
    throw new Gone("The server is gone. Start fewlabel serve again, and open the link that it prints.");
  }
  if (response.ok) return response;
  throw new (response.status === 403 ? Gone : Error)(await response.text());
}

export async function call(name, body = {}) {
  return (await request(name, { method: "POST", body: JSON.stringify(body) })).json();
}

addEventListener("pagehide", () => navigator.sendBeacon(address("leave"), JSON.stringify({ tab: TAB })));

let latest = 0;

// Each answer has an entry of its own, so that two tabs never write over each other's.
export const outbox = {
  names: () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).sort(),
  keys: () => outbox.names().map((name) => JSON.parse(localStorage.getItem(name))?.key),

  add(answer) {
    latest = Math.max(latest + 1, Date.now());
    localStorage.setItem(`${PREFIX}${latest} ${TAB}`, JSON.stringify(answer));
  },

  // One tab at a time sends them, in the order in which they were given.
  send: () =>
    navigator.locks.request(PREFIX, async () => {
      for (const name of outbox.names()) {
        const answer = JSON.parse(localStorage.getItem(name));
        if (answer) await call("answer", answer);
        localStorage.removeItem(name);
      }
    }),
};
