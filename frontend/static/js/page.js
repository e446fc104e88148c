// What every page does: the menu, filters, charts and jobs' progress.

import { call } from "./api.js";
import { draw } from "./chart.js";
import { $, $$, toast } from "./dom.js";
import "./forms.js";

const JOB_POLL_MS = 500;

async function follow(element) {
  const job = await call("GET", element.dataset.job).catch(() => null);
  if (job && !["queued", "running"].includes(job.state)) return location.reload();
  $("span", element).textContent = job ? job.message || (job.state === "queued" ? "Waiting for a worker" : "Starting") : "Reconnecting";
  if (job) $("progress", element).value = job.progress;
  setTimeout(follow, JOB_POLL_MS * $$("[data-job]").length, element);
}

// Filters live in the URL, without the fields that are blank.
function applyFilter(event) {
  event.preventDefault();
  location.search = new URLSearchParams([...new FormData(event.currentTarget)].filter(([, value]) => value));
}

function drawCharts() {
  for (const element of $$("[data-figure]")) draw(element, JSON.parse(element.dataset.figure));
}

for (const form of $$("form[data-filter]")) {
  form.onsubmit = applyFilter;
  // A date counts as changed with each digit typed, so it applies when chosen whole.
  form.onchange = (event) => (event.target.type !== "date" || !event.target.value.startsWith("0")) && applyFilter(event);
}
$$("[data-job]").forEach(follow);
drawCharts();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
$(".menu-button")?.addEventListener("click", ({ target }) => {
  target.ariaExpanded = document.body.classList.toggle("menu-open");
});
if (sessionStorage.getItem("done")) toast(sessionStorage.getItem("done"));
sessionStorage.removeItem("done");
