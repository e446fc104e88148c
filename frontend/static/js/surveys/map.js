// A click on an animal on the map opens its page.

import { $ } from "../dom.js";
import { SURVEY_PAGE } from "./survey.js";

const map = $(".map");

// Plotly gives the element its `on` only once it has drawn.
function listen() {
  if (!map.on) return;
  map.onpointerover = null;
  map.on("plotly_click", ({ points: [{ customdata }] }) => customdata && location.assign(`${SURVEY_PAGE}/animals/${customdata}`));
}

if (map) map.onpointerover = listen;
