// Choosing a preset fills the recipe's fields with its values.

import { $ } from "../dom.js";

const form = $("[data-presets]");

form?.elements.preset.addEventListener("change", ({ target }) => {
  const recipe = JSON.parse(form.dataset.presets)[target.value];
  for (const input of form.elements) {
    const value = input.name.split(".").reduce((holder, name) => holder?.[name], recipe);
    if (value !== undefined) input[input.type === "checkbox" ? "checked" : "value"] = value;
  }
});
