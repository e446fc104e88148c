// Sends changes in the background, in order. One that fails waits, with all after it, until it is tried again.

import { $, toast } from "./dom.js";

const notice = $("#unsaved");
const REFUSED_FOR_GOOD = [404, 409, 422];
let last = Promise.resolve();
let waiting = 0;

export const isStuck = () => !notice.hidden;
export const saved = () => last;

async function persist(request) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (REFUSED_FOR_GOOD.includes(error.status)) return toast(`Not saved: ${error.message}`, "warn");
      $("span", notice).textContent = `Your last changes are not saved yet. ${error.message}`;
      notice.hidden = false;
      await new Promise((resolve) => ($("button", notice).onclick = resolve));
      notice.hidden = true;
    }
  }
}

export function save(request) {
  waiting += 1;
  return (last = last.then(() => persist(request)).finally(() => (waiting -= 1)));
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
