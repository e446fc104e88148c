// While jobs work on the survey, says how far they are, and reloads the page when they are done.

import { call } from "../api.js";
import { $ } from "../dom.js";
import { SURVEY_API } from "./survey.js";

const POLL_MS = 500;
const notice = $("#working");

async function follow() {
  const status = await call("GET", `${SURVEY_API}/status`).catch(() => null);
  if (!notice.isConnected) return; // an upload has begun, which a reload would end
  if (status && !status.busy) return location.reload();
  if (status) {
    const { arriving, waiting, ...settled } = status.files;
    const read = Object.values(settled).reduce((sum, count) => sum + count);
    const all = read + waiting + arriving;
    $("progress", notice).value = waiting ? read / all : status.progress;
    $("span", notice).textContent = waiting ? `Read ${read} of ${all} files` : status.message || "Waiting for a worker";
  }
  setTimeout(follow, POLL_MS);
}

if (notice) follow();
