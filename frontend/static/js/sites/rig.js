// The table in which a stereo rig is edited.

import { call } from "../api.js";
import { $, $$ } from "../dom.js";
import { goOn, showError } from "../forms.js";

const form = $("#rig");
const moduleOf = (row) => Object.fromEntries($$("input", row).map((input) => [input.dataset.column, input.value]));

form?.addEventListener("click", ({ target }) => {
  if (target.matches("[data-remove]")) target.closest("tr").remove();
  // A rig's modules differ in little, so a new row starts as a copy of the last.
  if (target.matches("[data-add]")) $("tbody", form).append(($("tbody tr:last-child", form) ?? $("template", form).content).cloneNode(true));
});

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  call("PUT", form.dataset.address, { modules: $$("tbody tr", form).map(moduleOf) }).then(
    () => goOn("reload", "Rig saved."),
    (error) => showError(form, error),
  );
});
