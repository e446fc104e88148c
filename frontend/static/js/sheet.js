// A canvas that is drawn on in CSS pixels and the theme's colours.

import { token } from "./dom.js";

export const PAD = 30;
export const LEAST_SPAN_M = 40;
export const span = (values) => [Math.min(...values), Math.max(...values)];

export function roundStep(ideal) {
  const decade = 10 ** Math.floor(Math.log10(ideal));
  return [1, 2, 5, 10].map((step) => step * decade).find((step) => step >= ideal);
}

export function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

export class Sheet {
  constructor(canvas, title) {
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { font: `12px ${token("font")}`, lineJoin: "round", textBaseline: "middle" });
    this.text([10, 14], title);
  }

  lines(lines, colour, width = 1) {
    Object.assign(this.pen, { strokeStyle: token(colour), lineWidth: width });
    this.pen.beginPath();
    for (const points of lines) points.forEach((point, n) => this.pen[n ? "lineTo" : "moveTo"](...point));
    this.pen.stroke();
  }

  dot(point, radius, colour) {
    this.pen.fillStyle = token(colour);
    this.pen.beginPath();
    this.pen.arc(...point, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  text(point, text, textAlign = "left") {
    Object.assign(this.pen, { fillStyle: token("muted"), textAlign }).fillText(text, ...point);
  }

  // A map from plane coordinates, y upward, onto the sheet: one scale for both axes, and these points in view.
  fit(points) {
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => span(points.map((point) => point[axis])));
    const room = (pixels, extent) => Math.max(pixels - 2 * PAD, 1) / Math.max(extent, LEAST_SPAN_M);
    this.scale = Math.min(room(this.width, right - left), room(this.height, top - bottom));
    return ([x, y]) => [
      this.width / 2 + (x - (left + right) / 2) * this.scale,
      this.height / 2 - (y - (bottom + top) / 2) * this.scale,
    ];
  }

  scaleBar() {
    const metres = roundStep(this.width / 8 / this.scale);
    const [end, y] = [10 + metres * this.scale, this.height - 12];
    this.lines([[[10, y], [end, y]]], "muted", 2);
    this.text([end + 6, y], `${metres} m`);
  }
}
