// The reports in the order of review, fetched a few ahead so that a key never waits for the server.

import { API, call } from "../api.js";

const AHEAD = 3;
const BATCH = 20;
const LONGEST_BATCH = 1000;

export class Queue {
  ids = [];
  place = 0;
  done = new Set();
  total = null; // waiting, when the first batch came
  #reports = new Map();
  #filling = null;

  // With a track's id instead of a query, it holds only that.
  constructor(query, only) {
    this.query = query;
    if (only) this.ids.push(Number(only));
  }

  report(id) {
    if (!this.#reports.has(id)) {
      this.#reports.set(id, call("GET", `${API}/tracks/${id}`));
      this.#reports.get(id).catch(() => this.forget(id));
    }
    return this.#reports.get(id);
  }

  forget(id) {
    this.#reports.delete(id);
  }

  async #fill() {
    // The server lists again those that were skipped or are not saved yet, and with some filters those that are done.
    const limit = Math.min(LONGEST_BATCH, BATCH + this.ids.length - (this.query.has("status") ? 0 : this.done.size));
    const { track_ids, total } = await call("GET", `${API}/review?${this.query}&limit=${limit}`);
    this.total ??= total;
    this.ids.push(...track_ids.filter((id) => !this.ids.includes(id)));
  }

  // The current report, or undefined past the end.
  async current() {
    if (this.query && this.place + AHEAD >= this.ids.length) {
      this.#filling ??= this.#fill().finally(() => (this.#filling = null));
      if (this.place >= this.ids.length) await this.#filling;
      else this.#filling.catch(() => {}); // the next key asks again
    }
    this.place = Math.min(this.place, this.ids.length);
    const [report] = this.ids.slice(this.place, this.place + AHEAD + 1).map((id) => this.report(id));
    this.forget(this.ids[this.place - BATCH]);
    return report;
  }
}
