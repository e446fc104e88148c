// Building page content. Text always goes in as text, never as markup.

import { ZONE } from "./api.js";

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

// el("a", { href, onclick }, "text", child). Null and false attributes and children are left out.
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function toast(message, kind = "") {
  const note = el("p", { class: `toast ${kind}`, onclick: () => note.remove() }, message);
  $("#toasts").append(note);
  setTimeout(() => note.remove(), kind ? 12000 : 4000);
}

// A design token's value, for canvas and Plotly.
export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

// Swedish writes dates as ISO 8601 does.
const SITE_TIME = new Intl.DateTimeFormat("sv-SE", { timeZone: ZONE, dateStyle: "short", timeStyle: "medium" });
export const when = (time) => SITE_TIME.format(new Date(time));

// Whether a key press is meant for a field or the browser, and so is no shortcut.
export const isTyping = (event) =>
  event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox], [type=range]), select, textarea");

// The whole page takes a drop, and `zone` shows it: a near miss would otherwise make the browser open the file.
export function onDrop(zone, receive) {
  document.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  document.ondragleave = () => zone.classList.remove("over");
  document.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    receive(event.dataTransfer);
  };
}
