// Redraws fitness by generation while a search runs. The page reloads itself when the job ends.

import { call } from "../api.js";
import { draw } from "../chart.js";
import { $ } from "../dom.js";

const POLL_MS = 1000;

async function refresh() {
  const figures = await call("GET", `${location.pathname}/fitness`).catch(() => ({}));
  for (const [stage, figure] of Object.entries(figures)) {
    const chart = $(`[data-fitness=${stage}]`);
    $(":scope > p", chart)?.remove();
    await draw(chart, JSON.parse(figure));
  }
  setTimeout(refresh, POLL_MS);
}

if ($("[data-fitness]")) refresh();
