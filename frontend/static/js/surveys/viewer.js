// The frame viewer: boxes are drawn, moved, named and deleted by mouse and keyboard.

import { call } from "../api.js";
import { $, $$, isTyping, token, words } from "../dom.js";
import { saved } from "../saving.js";
import { bindControls, History, patch } from "./editing.js";
import { Stage } from "./stage.js";
import { SURVEY_PAGE } from "./survey.js";

// In screen pixels.
const GRIP = 7;
const MIN_DRAG = 4;
const NEW_BOX = 48;
const CLOSE_UP = 110;
const NUDGE = 4;
const PAN = 120;
const ZOOM_STEP = 1.5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const canvas = $("#frame");
const frame = JSON.parse(canvas.dataset.frame);
const stored = new Map(); // by id, as the server last gave them
let boxes = []; // as shown, which may be ahead of the server
let chosen = null;
let drag = null;
let panning = !frame.edits;
let species = sessionStorage.getItem("species") ?? $("[data-species]")?.dataset.species;

const stage = new Stage(canvas, frame, paint);
const changes = new History(accept);
const standing = () => boxes.filter((box) => box.state !== "rejected");
const sidesOf = ({ xmin, ymin, xmax, ymax }) => ({ xmin, ymin, xmax, ymax });
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Once nothing more waits to be saved, the screen is made to match the server: a refused edit springs back.
function accept(sightings, waiting = 0) {
  for (const one of sightings) if (frame.address.endsWith(`/${one.frame_id}`)) stored.set(one.id, one);
  if (waiting) return;
  const shown = new Map(boxes.map((box) => [box.id, box]));
  boxes = [...stored.values()].map((one) => {
    const box = shown.get(one.id) ?? {};
    return box.isMoving ? box : Object.assign(box, one);
  });
  choose(standing().includes(chosen) || chosen?.isMoving ? chosen : null);
}

function choose(box) {
  chosen = box;
  const toReview = boxes.filter((one) => one.state === "unreviewed").length;
  $("#mark").textContent = frame.checked ? (standing().length ? "Checked" : "Empty") : "Not checked";
  $("#mark").classList.toggle("good", frame.checked);
  $("#tally").textContent = `${standing().length - toReview} confirmed, ${toReview} to review`;
  $("#chosen").hidden = !box?.id;
  if (box?.id) {
    const state = box.state === "unreviewed" && box.source === "candidate" ? "candidate" : box.state;
    $("#chosen p").textContent = `${box.species}: ${words(state)}${box.score == null ? "" : `, score ${box.score.toFixed(2)}`}`;
    $("#chosen a").href = `${SURVEY_PAGE}/animals/${box.id}`;
  }
  for (const button of $$("[data-species]")) button.ariaPressed = button.dataset.species === species;
  stage.redraw();
}

function paint(context) {
  context.font = `13px ${token("font")}`;
  for (const box of new Set([...standing(), ...(chosen ? [chosen] : [])])) {
    const [[left, top], [right, bottom]] = [stage.toScreen(box.xmin, box.ymin), stage.toScreen(box.xmax, box.ymax)];
    if (right < 0 || bottom < 0 || left > canvas.width || top > canvas.height) continue;
    context.setLineDash(box.state === "unreviewed" ? [5, 4] : []);
    // White under the colour shows on any ground.
    for (const [style, width] of [["#fff", 3.5], [Object.hasOwn(frame.colours, box.species) ? frame.colours[box.species] : "#444", 2]]) {
      Object.assign(context, { strokeStyle: style, lineWidth: width });
      context.strokeRect(left - 1, top - 1, right - left + 2, bottom - top + 2);
    }
    if (box !== chosen && right - left < CLOSE_UP / 2) continue;
    context.fillStyle = "#000b";
    context.fillRect(left - 3, top - 23, context.measureText(box.species).width + 8, 18);
    context.fillStyle = "#fff";
    context.fillText(box.species, left + 1, top - 9);
    if (box === chosen) for (const x of [left, right]) for (const y of [top, bottom]) context.fillRect(x - 4, y - 4, 8, 8);
  }
}

// Edits

function add(box) {
  boxes.push(box);
  choose(box);
  const body = { ...sidesOf(box), species: box.species };
  changes.apply(async () => {
    const change = await call("POST", `${frame.address}/sightings`, body);
    box.id = change.sightings[0].id;
    return change;
  });
}

function edit(box, change) {
  if (!box || !frame.edits) return;
  Object.assign(box, { state: "confirmed" }, change.sides ?? change);
  choose(box.state === "rejected" ? null : box);
  changes.apply(() => patch([{ id: box.id, ...change }])); // a new box has its id by its turn
}

function mark(wanted) {
  let before;
  const send = async (mark) => {
    const change = await call("PUT", `${frame.address}/mark`, { mark });
    frame.checked = mark !== "unchecked";
    return change;
  };
  const request = () => {
    before = frame.checked;
    return send(wanted === "checked" && before ? "unchecked" : wanted);
  };
  changes.apply(request, () => send(before ? "checked" : "unchecked"));
}

function spanning([x1, y1], [x2, y2]) {
  const span = (a, b, limit) => {
    const low = clamp(Math.round(Math.min(a, b)), 0, limit - 1);
    return [low, clamp(Math.round(Math.max(a, b)), low + 1, limit)];
  };
  const [[xmin, xmax], [ymin, ymax]] = [span(x1, x2, frame.width), span(y1, y2, frame.height)];
  return { xmin, ymin, xmax, ymax };
}

function shifted({ xmin, ymin, xmax, ymax }, right, down) {
  const [x, y] = [clamp(right, -xmin, frame.width - xmax), clamp(down, -ymin, frame.height - ymax)];
  return spanning([xmin + x, ymin + y], [xmax + x, ymax + y]);
}

function finishMoving(box) {
  if (!box?.isMoving) return;
  box.isMoving = false;
  if (boxes.includes(box)) edit(box, { sides: sidesOf(box) });
  else add(box);
}

// Mouse and touch

const pointOf = (event) => stage.toFrame(event.offsetX, event.offsetY);

// The corner opposite the one of the chosen box that is at this point.
function heldCorner([x, y]) {
  const opposite = (value, low, high) => {
    const reach = Math.min(GRIP / stage.scale, (high - low) / 3);
    return Math.abs(value - low) < reach ? high : Math.abs(value - high) < reach ? low : null;
  };
  const corner = chosen && [opposite(x, chosen.xmin, chosen.xmax), opposite(y, chosen.ymin, chosen.ymax)];
  return corner?.includes(null) ? null : corner;
}

function boxAt([x, y]) {
  const area = (box) => (box.xmax - box.xmin) * (box.ymax - box.ymin);
  const under = standing().filter((box) => box.xmin <= x && x <= box.xmax && box.ymin <= y && y <= box.ymax);
  return under.sort((a, b) => area(a) - area(b))[0] ?? null;
}

canvas.onpointerdown = (event) => {
  if (!event.isPrimary) return;
  canvas.setPointerCapture(event.pointerId);
  const [start, pans] = [pointOf(event), panning || event.button !== 0];
  const corner = pans ? null : heldCorner(start);
  if (!corner && event.button === 0) choose(boxAt(start));
  drag = { start, pans, corner: corner ?? (chosen ? null : start), sides: chosen && sidesOf(chosen) };
};

canvas.onpointermove = (event) => {
  if (!event.isPrimary) return;
  const point = pointOf(event);
  if (!drag) {
    canvas.style.cursor = panning ? "grab" : heldCorner(point) ? "nwse-resize" : boxAt(point) ? "move" : "crosshair";
    return;
  }
  const [right, down] = [point[0] - drag.start[0], point[1] - drag.start[1]];
  if (drag.pans) return stage.lookAt(stage.x - right, stage.y - down);
  if (!chosen?.isMoving && Math.hypot(right, down) * stage.scale < MIN_DRAG) return;
  chosen ??= { species, state: "confirmed" };
  Object.assign(chosen, { isMoving: true }, drag.corner ? spanning(drag.corner, point) : shifted(drag.sides, right, down));
  stage.redraw();
};

canvas.onlostpointercapture = () => {
  drag = null;
  finishMoving(chosen);
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onwheel = (event) => {
  event.preventDefault();
  stage.zoom(ZOOM_STEP ** -clamp(event.deltaY / 100, -1, 1), pointOf(event));
};

// Keyboard

function closeUp(box) {
  if (!box) return;
  choose(box);
  const side = Math.max(box.xmax - box.xmin, box.ymax - box.ymin);
  stage.lookAt((box.xmin + box.xmax) / 2, (box.ymin + box.ymax) / 2, CLOSE_UP / side);
}

function step(by) {
  const all = standing();
  closeUp(all.at((chosen ? all.indexOf(chosen) + by : Math.min(by, 0)) % all.length));
}

function nudge([right, down], resizes) {
  if (!chosen || !frame.edits) return stage.pan(right * PAN, down * PAN);
  const [x, y] = [right, down].map((unit) => unit * Math.ceil(NUDGE / stage.scale));
  const { xmin, ymin, xmax, ymax } = chosen;
  const sides = resizes ? spanning([xmin, ymin], [xmax + x, ymax + y]) : shifted(chosen, x, y);
  Object.assign(chosen, sides, { isMoving: true });
  stage.redraw();
}

const actions = {
  zoomIn: () => stage.zoom(ZOOM_STEP),
  zoomOut: () => stage.zoom(1 / ZOOM_STEP),
  fit: () => stage.fit(),
  togglePan: (button) => (button.ariaPressed = panning = !panning),
  markChecked: () => mark("checked"),
  markEmpty: () => mark("empty"),
  undo: () => changes.undo(),
  confirm: () => edit(chosen, { state: "confirmed" }),
  remove: () => edit(chosen, { state: "rejected" }),
  create() {
    const [{ x, y }, half] = [stage, NEW_BOX / 2 / stage.scale];
    if (frame.edits) add({ ...spanning([x - half, y - half], [x + half, y + half]), species, state: "confirmed" });
  },
};
const KEYS = {
  n: actions.create,
  Enter: actions.confirm,
  Delete: actions.remove,
  Backspace: actions.remove,
  Escape: () => choose(null),
  "]": () => step(1),
  "[": () => step(-1),
};

document.addEventListener("keydown", (event) => {
  if (isTyping(event) || drag || (event.key === "Enter" && event.target.matches("a, button, summary"))) return;
  if (ARROWS[event.key]) nudge(ARROWS[event.key], event.shiftKey);
  else if (KEYS[event.key]) {
    finishMoving(chosen);
    KEYS[event.key]();
  } else return;
  event.preventDefault();
});
document.addEventListener("keyup", (event) => ARROWS[event.key] && finishMoving(chosen));

bindControls(actions, (name) => {
  species = name;
  sessionStorage.setItem("species", name);
  if (chosen) edit(chosen, { species });
  else choose(null);
  canvas.focus({ preventScroll: true });
});
// The next frame is opened only once this one's edits are saved.
for (const link of $$("a[data-key]")) {
  link.onclick = (event) => {
    event.preventDefault();
    saved().then(() => location.assign(link.href));
  };
}

accept(frame.sightings);
closeUp(standing().find((box) => String(box.id) === new URLSearchParams(location.search).get("box")));
canvas.focus({ preventScroll: true });
