// Sends the files that are dropped or chosen, one after another.

import { API, HERE, upload } from "../api.js";
import { $, el, onDrop } from "../dom.js";
import { goOn, valuesOf } from "../forms.js";

const form = $("#upload");

async function send(file) {
  const bar = el("progress", { value: 0, "aria-label": file.name });
  const row = el("div", { class: "job" }, bar, `Sending ${file.name}`);
  $("#sending").append(row);
  try {
    if (file.size > form.dataset.maxBytes) throw new Error("It is too large. Split it, and upload the parts.");
    const query = new URLSearchParams({ name: file.name, ...valuesOf(form) });
    const answer = await upload("POST", `${API}/uploads?${query}`, file, (share) => (bar.value = share));
    row.replaceChildren(el("a", { href: `${HERE}/uploads/${answer.upload.id}` }, file.name), "was received.");
    return answer;
  } catch (error) {
    row.replaceWith(el("p", { class: "error" }, `${file.name}: ${error.message}`));
  }
}

async function sendAll(files) {
  const answers = [];
  for (const file of [...files]) answers.push(await send(file));
  if (!answers.length || !answers.every(Boolean)) return;
  const repeats = answers.filter((answer) => answer.duplicate).map((answer) => answer.upload.name);
  const message = repeats.length ? `Uploaded before, so nothing was added: ${repeats.join(", ")}` : "";
  goOn(answers.length === 1 ? `${HERE}/uploads/${answers[0].upload.id}` : "reload", message);
}

$("[type=file]", form).onchange = ({ target }) => sendAll(target.files).then(() => (target.value = ""));
onDrop($(".drop", form), (dropped) => sendAll(dropped.files));
