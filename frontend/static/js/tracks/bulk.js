// Labels the ticked reports together, and offers to undo that after the page has reloaded.

import { API, call } from "../api.js";
import { $, $$, toast } from "../dom.js";
import { goOn } from "../forms.js";

const REMEMBERED = `labels given at ${API}`;
const form = $("#bulk");
const boxes = $$("[form=bulk]");
let lastTicked = 0;

function count() {
  const ticked = boxes.filter((box) => box.checked).length;
  form.hidden = !ticked;
  $("button", form).textContent = `Label ${ticked} selected`;
}

$("#all").onchange = ({ target }) => {
  for (const box of boxes) box.checked = target.checked;
  count();
};
boxes.forEach((box, place) => {
  box.onclick = (event) => {
    const range = event.shiftKey ? boxes.slice(Math.min(place, lastTicked), Math.max(place, lastTicked) + 1) : [];
    for (const other of range) other.checked = box.checked;
    lastTicked = place;
    count();
  };
});
form.addEventListener("done", ({ detail: labels }) => {
  sessionStorage.setItem(REMEMBERED, JSON.stringify(labels.map((label) => label.id)));
  goOn("reload", "Labels saved.");
});

const given = JSON.parse(sessionStorage.getItem(REMEMBERED));
sessionStorage.removeItem(REMEMBERED);
if (given) {
  Object.assign($("#undo"), { hidden: false, textContent: `Undo the ${given.length} just labelled` });
  $("#undo").onclick = () =>
    call("POST", `${API}/labels/undo`, { label_ids: given }).then(
      () => goOn("reload", "Undone."),
      (error) => toast(error.message, "warn"),
    );
}
