// The site's live picture, and whether it can be believed. `show(picture, doubt)` is called whenever either changes.

import { API, call } from "../api.js";

const SILENT_MS = 3000; // the server sends a picture at least each second
const RETRY_MS = 2000;
export const LOST = "The connection to the server is lost";
export const SIGNED_OUT = "You have been signed out";
const DELAYED = "The picture is arriving late";

export function follow(show) {
  let [picture, doubt] = [null, "Connecting"];
  let [source, heardAt, triedAt, leastLagMs] = [null, Date.now(), 0, Infinity];

  function update(newDoubt) {
    doubt = newDoubt;
    show(picture, doubt);
  }

  function receive({ data }) {
    [picture, heardAt] = [JSON.parse(data), Date.now()];
    // The two clocks may differ by any amount, but a lag that grows is a queue somewhere on the way.
    const lagMs = heardAt - picture.time_s * 1000;
    leastLagMs = Math.min(leastLagMs, lagMs);
    if (lagMs - leastLagMs > 2 * SILENT_MS) source.close();
    update(lagMs - leastLagMs > SILENT_MS ? DELAYED : null);
  }

  // A stream does not say why it failed, and a plain request does.
  async function explain() {
    source.close();
    if (doubt !== SIGNED_OUT) update(LOST);
    const status = await call("GET", `${API}/alert-settings`).then(() => 200, (error) => error.status);
    if (doubt && [401, 403].includes(status)) update(SIGNED_OUT);
  }

  function connect() {
    source?.close();
    [source, triedAt, leastLagMs] = [new EventSource(`${API}/live/stream`), Date.now(), Infinity];
    source.addEventListener("picture", receive);
    source.addEventListener("signed_out", () => update(SIGNED_OUT));
    source.onerror = explain;
  }

  function check() {
    const silent = Math.abs(Date.now() - heardAt) > SILENT_MS;
    if (silent && doubt !== SIGNED_OUT && doubt !== LOST) update(LOST);
    const waitedMs = Math.abs(Date.now() - triedAt);
    if (source.readyState === EventSource.CLOSED ? waitedMs > RETRY_MS : silent && waitedMs > 3 * SILENT_MS) connect();
  }

  update(doubt);
  connect();
  setInterval(check, 250);
  document.addEventListener("visibilitychange", check); // timers stand still while a phone sleeps
}
