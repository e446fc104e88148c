// The alert board. Whatever goes wrong, it must not look clear.

import { API, call } from "../api.js";
import { $, $$, toast, when } from "../dom.js";
import { acknowledge, cards, describe, showList, statusWord, tiles } from "./cards.js";
import { SIGNED_OUT, follow } from "./feed.js";
import { drawPlan } from "./plan.js";
import { offerSound, sound } from "./sound.js";

const TRAIL_S = 20;
const COAST_S = 2; // how far a track is carried on between its samples
const FRAME_MS = 80;
const SURROUNDINGS_M = 400;
const MOST_TILES = 24; // beyond this, those that are clear are only counted
const [canvas, title] = [$("#plan"), document.title];
const view = { zoom: 1, x: 0, y: 0 };
let [shown, receivedAt, layout, assets, trails, hushed] = [null, 0, null, [], new Map(), false];

// What can still be said of a picture that is out of date: its stops stand, and nothing is clear.
function blinded(picture, doubt) {
  const blind = (tile) => ({ ...tile, status: tile.status === "stop" ? "stop" : "no_coverage", covered: false, reason: doubt });
  const alerts = picture.alerts.map((alert) => ({ ...alert, entry_s: null, clears_in_s: null }));
  return { ...picture, problem: doubt, assets: picture.assets.map(blind), alerts, tracks: [], sensors: [] };
}

const names = (list) => (list.length > 4 ? `${list.length} assets` : list.map((tile) => tile.name).join(", "));

// The status, headline and detail of the one thing that matters most.
function headline({ assets: all, alerts, problem }) {
  const at = (status) => all.filter((tile) => tile.status === status);
  const soonest = alerts.toSorted((one, other) => (one.entry_s ?? 1e9) - (other.entry_s ?? 1e9));
  const bird = (status) => soonest.find((alert) => alert.kind === "bird" && alert.level === status);
  const fault = alerts.find((alert) => alert.kind !== "bird" && alert.level !== "clear");
  const uncovered = all.filter((tile) => !tile.covered);
  const blind = problem ?? uncovered[0]?.reason;
  const about = (status) => `${at(status).length > 1 ? `${bird(status).subject}: ` : ""}${describe(bird(status))}. ${bird(status).advice}.`;
  if (at("stop").length) {
    const heading = `${statusWord("stop", at("stop")[0].kind)}: ${names(at("stop"))}`;
    if (fault?.kind === "undelivered") return ["stop", `${heading}, not delivered`, `${fault.subject}: ${fault.text}. ${fault.advice}.`];
    return ["stop", heading, about("stop") + (blind ? ` No coverage: ${blind}.` : "")];
  }
  if (blind) return ["no_coverage", uncovered.length < all.length ? `No coverage: ${names(uncovered)}` : "No coverage", `${blind}.`];
  if (!all.length) return ["no_coverage", "No coverage", "This site has no turbines or runways yet."];
  if (at("warn").length) return ["warn", `Warning: ${names(at("warn"))}`, about("warn")];
  if (fault) return ["warn", "Fault", `${fault.text}. ${fault.advice}.`];
  if (at("watch").length) return ["watch", `Watching: ${names(at("watch"))}`, "No action is needed yet."];
  return ["clear", "All clear", "Every turbine and runway is covered."];
}

function showBanner([status, heading, detail]) {
  $("#banner").className = `is-${status}`;
  if ($("#banner strong").textContent !== heading) $("#banner strong").textContent = heading;
  $("#banner .detail").textContent = detail;
  document.title = `${heading} · ${title}`;
}

function showMode({ armed, controllers, model, simulated_model: simulated, time_s: timeS }) {
  const sending = controllers ? `Armed: ${controllers} controller${controllers > 1 ? "s" : ""}` : "Armed, with no controller";
  $("#mode").textContent = armed ? sending : "Shadow mode: nothing is sent";
  $("#mode").className = `badge ${armed && controllers ? "good" : "warn"}`;
  $("#model").textContent = model ? `Classes come from ${model}${simulated ? ", which has seen only simulated flights" : ""}.` : "";
  $("#clock").textContent = when(timeS * 1000).slice(11);
}

function ring(picture, lost) {
  const alarms = picture.alerts.filter((alert) => alert.attention === "unacknowledged" && alert.level !== "clear");
  hushed &&= lost;
  $("#hush").hidden = !lost || hushed;
  if (lost) sound(hushed ? null : "lost");
  else sound(alarms.length && (alarms[0].level === "stop" ? "stop" : "warn"), Math.max(...alarms.map((alert) => alert.number)));
}

function show(picture, doubt) {
  $("#sign-in").hidden = doubt !== SIGNED_OUT;
  if (!picture) return showBanner(["no_coverage", "No coverage", `${doubt}.`]);
  [shown, receivedAt] = [doubt ? blinded(picture, doubt) : picture, performance.now()];
  showBanner(headline(shown));
  showMode(shown);
  // An engine that has stopped cannot raise an alarm about itself.
  ring(shown, Boolean(doubt) || shown.stalled);
  const listed = shown.assets.length > MOST_TILES ? shown.assets.filter((tile) => tile.status !== "clear") : shown.assets;
  showList($("#tiles"), listed, tiles(new Map(shown.alerts.map((alert) => [alert.number, alert]))));
  $("#unlisted").textContent = listed.length < shown.assets.length ? `${shown.assets.length - listed.length} more are clear.` : "";
  showList($("#alerts"), shown.alerts, cards);
  $("#no-alerts").hidden = shown.alerts.length > 0 || shown.assets.some((tile) => !tile.covered);
  $("#acknowledge-all").hidden = waiting().length < 2;
  extendTrails();
  if (!doubt && picture.layout !== layout) loadAssets(picture.layout);
}

const waiting = () => shown.alerts.filter((alert) => alert.attention === "unacknowledged" && "operator" in $("#board").dataset);
const keyOf = (track) => `${track.sensor_id} ${track.name}`;

function extendTrails() {
  const extended = (track) => {
    const trail = (trails.get(keyOf(track)) ?? []).filter(({ time_s }) => track.time_s - time_s < TRAIL_S);
    return trail.at(-1)?.time_s > track.time_s - 0.5 ? trail : [...trail, track];
  };
  trails = new Map(shown.tracks.map((track) => [keyOf(track), extended(track)]));
}

async function loadAssets(newLayout) {
  layout = newLayout;
  assets = await call("GET", `${API}/assets`).catch(() => ((layout = null), assets));
}

function draw() {
  if (!shown || document.hidden) return;
  const nowS = shown.time_s + (performance.now() - receivedAt) / 1000;
  const tracks = shown.tracks.map((track) => {
    const coastS = Math.min(Math.max(nowS - track.time_s, 0), COAST_S);
    const position_m = track.position_m.map((metres, axis) => metres + coastS * track.velocity_m_s[axis]);
    const trail = [...trails.get(keyOf(track)).map((past) => past.position_m), position_m];
    return { ...track, position_m, trail, path_m: [position_m, ...track.path_m.slice(1)] };
  });
  const statuses = new Map(shown.assets.map((tile) => [tile.id, tile.status]));
  const corners = [[0, 0], ...assets.flatMap(({ geometry: g }) => (g.x_m == null ? [[g.x1_m, g.y1_m], [g.x2_m, g.y2_m]] : [[g.x_m, g.y_m]]))];
  const inView = corners.slice(assets.length ? 1 : 0).flatMap(([x, y]) => [-1, 1].map((side) => [x + side * SURROUNDINGS_M, y + side * SURROUNDINGS_M]));
  drawPlan(canvas, { assets, statusOf: (asset) => statuses.get(asset.id) ?? "no_coverage", tracks, sensors: shown.sensors, inView, view });
}

for (const button of $$("[data-zoom]")) {
  const factor = Number(button.dataset.zoom);
  button.onclick = () => Object.assign(view, { zoom: view.zoom * factor || 1, x: view.x * factor, y: view.y * factor });
}
canvas.onpointermove = (event) => event.buttons && Object.assign(view, { x: view.x + event.movementX, y: view.y + event.movementY });
$("#acknowledge-all").onclick = () => waiting().forEach(acknowledge);
$("#hush").onclick = () => ((hushed = true), ring(shown, true));
for (const dialog of $$("dialog")) {
  dialog.addEventListener("done", () => (dialog.close(), toast("Saved.")));
  $("[type=button]", dialog).onclick = () => dialog.close();
}
offerSound($("#sound"));
follow((picture, doubt) => {
  try {
    show(picture, doubt);
  } catch (error) {
    // Half of an old picture may still be showing.
    showBanner(["no_coverage", "No coverage", "This page has failed. Reload it."]);
    $("#tiles").replaceChildren();
    shown = null;
    throw error;
  }
});
setInterval(draw, FRAME_MS);
