// Forms that call the API, declared in markup:
//   data-send="POST /address"    sends the fields as JSON, over any `data-body`. `a.b` nests, and `a[]` makes a list.
//   data-upload="POST /address"  sends the chosen file as the body, with its name and the other fields in the query.
//   data-confirm="Warning"       asks first.
//   data-reveal="field"          shows that field of the answer, a secret, until it is dismissed.
//   data-done="Message"          shown on the next page.
//   data-then="/address/{id}"    where to go, filled from the answer; "reload" by default; "stay" fires a `done` event.

import { call, upload } from "./api.js";
import { $, el, toast } from "./dom.js";

function valueOf(input) {
  if (input.type === "checkbox") return input.name.endsWith("[]") ? (input.checked ? input.value : undefined) : input.checked;
  if (input.type === "radio") return input.checked ? input.value : undefined;
  if (input.value === "") return undefined;
  return ["number", "range"].includes(input.type) ? Number(input.value) : input.value;
}

export function valuesOf(form) {
  const values = JSON.parse(form.dataset.body ?? "{}");
  for (const input of form.elements) {
    if (!input.name || input.disabled || ["file", "submit"].includes(input.type)) continue;
    const path = input.name.replace("[]", "").split(".");
    const key = path.pop();
    const holder = path.reduce((parent, name) => (parent[name] ??= {}), values);
    const value = valueOf(input);
    if (input.name.endsWith("[]")) holder[key] = (holder[key] ?? []).concat(value ?? []);
    else if (value !== undefined) holder[key] = value;
  }
  return values;
}

function send(form) {
  const [method, address] = (form.dataset.send ?? form.dataset.upload).split(" ");
  if (form.dataset.send) return call(method, address, method === "DELETE" ? undefined : valuesOf(form));
  const [file] = $("[type=file]", form).files;
  const url = new URL(address, location);
  for (const pair of Object.entries({ name: file.name, ...valuesOf(form) })) url.searchParams.set(...pair);
  return upload(method, url, file);
}

function reveal(name, secret) {
  const dialog = el(
    "dialog",
    { class: "card stack", "aria-label": `New ${name}` },
    el("p", {}, `Copy this ${name} now. It is not shown again.`),
    el("code", { class: "secret" }, secret),
    el("button", { class: "primary", onclick: () => dialog.close() }, "Done"),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = resolve));
}

export function goOn(then = "reload", message = "") {
  sessionStorage.setItem("done", message);
  if (then === "reload") return location.reload();
  const url = new URL(then, location);
  location.assign(url.origin === location.origin ? url : "/");
}

export function showError(form, error) {
  $(".error", form)?.remove();
  if (!error) return;
  if (form.matches(".inline")) toast(error.message, "warn");
  else form.append(el("p", { class: "error", role: "alert" }, error.message));
}

async function submit(form) {
  const { confirm: warning, reveal: secret, then, done } = form.dataset;
  if (form.ariaBusy || (warning && !confirm(`${warning} Go on?`))) return;
  form.ariaBusy = "true";
  showError(form, null);
  try {
    const answer = await send(form);
    if (answer?.[secret]) await reveal(secret, answer[secret]);
    if (then === "stay") form.dispatchEvent(new CustomEvent("done", { detail: answer, bubbles: true }));
    else goOn(then?.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name])), done);
  } catch (error) {
    showError(form, error);
  }
  form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-send], [data-upload]")) return;
  event.preventDefault();
  submit(event.target);
});
