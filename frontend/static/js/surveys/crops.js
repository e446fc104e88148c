// The grid of crops: select many, then confirm, rename or reject them at once.

import { $, $$, toast, words } from "../dom.js";
import { bindControls, History, patch } from "./editing.js";

const grid = $("#crops");
const boxes = $$("input", grid);
const whole_animals = grid.dataset.wholeAnimals === "true";
const selected = () => boxes.filter((box) => box.checked);
let anchor = 0;

const changes = new History((sightings) => {
  for (const { id, species, state } of sightings) {
    const crop = $(`[data-id="${id}"]`, grid);
    if (!crop) continue;
    crop.className = `crop ${state}`;
    $("a", crop).textContent = species;
    $("small", crop).textContent = words(state);
  }
});

function select(some, checked) {
  for (const box of some) box.checked = checked;
  const count = selected().length;
  $("#selected").textContent = count ? `${count} selected` : "Click crops to select them, and Shift-click for a run.";
}

function apply(change) {
  const edits = selected().map((box) => ({ id: Number(box.closest(".crop").dataset.id), ...change }));
  if (!edits.length) return toast("Select some crops first.");
  changes.apply(() => patch(edits, { whole_animals }));
  select(boxes, false);
}

grid.onclick = (event) => {
  const index = boxes.indexOf(event.target.closest("label")?.control);
  if (index < 0) return;
  // Handled here, since browsers differ on whether a Shift-click on a label reaches its checkbox.
  const onPicture = event.target !== boxes[index];
  if (onPicture) event.preventDefault();
  const run = event.shiftKey ? boxes.slice(Math.min(anchor, index), Math.max(anchor, index) + 1) : [boxes[index]];
  select(run, boxes[index].checked !== onPicture);
  boxes[index].focus({ preventScroll: true });
  anchor = index;
};

grid.onkeydown = (event) => {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  boxes[boxes.indexOf(event.target) + step]?.focus();
};

bindControls(
  {
    selectAll() {
      const standing = boxes.filter((box) => !box.closest(".rejected"));
      const some = standing.length ? standing : boxes;
      select(some, !some.every((box) => box.checked));
    },
    confirm: () => apply({ state: "confirmed" }),
    reject: () => apply({ state: "rejected" }),
    undo: () => changes.undo(),
  },
  (species) => apply({ species }),
);
select(boxes, false);
