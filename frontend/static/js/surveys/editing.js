// What the viewer and the crop grid share: undo, and buttons with their keys.

import { call } from "../api.js";
import { $, $$, isTyping, toast } from "../dom.js";
import { save } from "../saving.js";
import { SURVEY_API } from "./survey.js";

export const patch = (edits, options) => call("PATCH", `${SURVEY_API}/sightings`, { edits, ...options });

export class History {
  #steps = [];
  #waiting = 0;

  // `show` is given the sightings in each answer (none after a refusal), and how many requests still wait.
  constructor(show) {
    this.show = show;
  }

  // `request` gives the API's change. `also` is whatever else undoing it takes.
  apply(request, also) {
    this.#send(async () => {
      const change = await request();
      this.#steps.push({ edits: change.undo, also });
      return change;
    });
  }

  undo() {
    let step;
    this.#send(async () => {
      step ??= this.#steps.pop();
      if (!step) return toast("There is nothing to undo.");
      const change = await patch(step.edits);
      await step.also?.();
      return change;
    });
  }

  async #send(request) {
    this.#waiting += 1;
    const change = await save(request);
    this.show(change?.sightings ?? [], --this.#waiting);
  }
}

// Buttons name their action in `data-do` and their key in `data-key`. `name` is given a chosen species.
export function bindControls(actions, name) {
  for (const button of $$("[data-do]")) button.onclick = () => actions[button.dataset.do](button);
  for (const button of $$("[data-species]")) button.onclick = () => name(button.dataset.species);
  const typed = $("#other input");
  $("#other")?.addEventListener("submit", (event) => {
    event.preventDefault();
    name(typed.value);
    typed.value = "";
    typed.blur();
  });
  document.addEventListener("keydown", (event) => {
    const key = event.key === "=" ? "+" : event.key.toLowerCase();
    const isUndo = key === "z" && !event.shiftKey && event.target !== typed;
    if (isTyping(event) && !isUndo) return;
    const control = key === "o" ? typed : $$("[data-key]").find((element) => element.dataset.key === key);
    if (!control) return;
    event.preventDefault();
    if (control === typed) typed.focus();
    else control.click();
  });
}
