// The threshold slider: moves a dot along the curve, and says what that threshold would do.

import { draw } from "../chart.js";
import { $ } from "../dom.js";

function watch(section) {
  const [slider, output, chart] = ["input", "output", ".chart"].map((selector) => $(selector, section));
  const { raptors, others } = section.dataset;
  const figure = JSON.parse(chart.dataset.figure);
  const [curve, , dot] = figure.data;

  function describe() {
    const [threshold, missed, alarms] = [curve.customdata, curve.y, curve.x].map((values) => values[slider.value]);
    output.value = `At ${threshold.toFixed(3)}: misses ${missed} of ${raptors} raptors, with false alarms on ${alarms} of ${others} other birds.`;
    slider.ariaValueText = output.value;
    Object.assign(dot, { x: [alarms], y: [missed] });
  }

  describe();
  slider.oninput = () => {
    describe();
    draw(chart, structuredClone(figure));
  };
}

if ($("[data-raptors]")) watch($("[data-raptors]"));
