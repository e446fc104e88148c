// Draws Plotly figures in the page's theme. Plotly is large, so it loads with the first chart.

import { el, token } from "./dom.js";

const CONFIG = { responsive: true, displaylogo: false, showSendToCloud: false, displayModeBar: false };
let loading;

function loadPlotly() {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(el("script", { src: "/static/plotly.min.js", onload, onerror }));
  });
  return loading;
}

function theme() {
  const [line, clear] = [token("line"), "rgba(0,0,0,0)"];
  const axis = { gridcolor: line, zerolinecolor: line, linecolor: line, automargin: true, title: { standoff: 8 } };
  const font = { color: token("text"), family: token("font") };
  return { layout: { font, paper_bgcolor: clear, plot_bgcolor: clear, xaxis: axis, yaxis: axis } };
}

export async function draw(element, figure) {
  await loadPlotly();
  return Plotly.react(element, figure.data, { ...figure.layout, template: theme() }, CONFIG);
}
