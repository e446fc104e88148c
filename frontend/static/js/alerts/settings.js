// Tries the rules in the form before they are saved, and shows how a test message fared.

import { API, HERE, call } from "../api.js";
import { $, toast } from "../dom.js";
import { goOn, showError, valuesOf } from "../forms.js";

$("#what-if")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!$("#rules").reportValidity()) return;
  try {
    const job = await call("POST", `${API}/alert-settings/what-if`, { ...valuesOf(event.target), config: valuesOf($("#rules")) });
    goOn(`${HERE}/${job.link}`);
  } catch (error) {
    showError(event.target, error);
  }
});

document.addEventListener("done", ({ detail: { delivered, answer } }) => {
  toast(`The test was ${delivered ? "" : "not "}delivered: ${answer}.`, delivered ? "" : "warn");
});
