// Draws one track three ways, up to a moment in it. Canvas, because the next report must show within a frame or two.

import { LEAST_SPAN_M, PAD, Sheet, roundStep, span, ticks } from "../sheet.js";

function drawTrack(sheet, points, upTo, colour) {
  sheet.lines([points], "edge");
  sheet.lines([points.slice(0, upTo + 1)], colour, 2.5);
  sheet.dot(points[0], 3, "edge");
  sheet.dot(points[upTo], 5, "text");
}

export function drawSpace(canvas, { position_m }, upTo, colour, { turn, tilt }) {
  const [[west, east], [south, north], [low]] = [0, 1, 2].map((axis) => span(position_m.map((point) => point[axis])));
  const [x0, y0] = [(west + east) / 2, (south + north) / 2];
  const step = roundStep(Math.max(east - west, north - south, LEAST_SPAN_M) / 6);
  const [halfX, halfY] = [east - x0, north - y0].map((half) => Math.max(1, Math.ceil(half / step)) * step);
  // The floor is just under the track: drawn on the ground, a high flight would shrink to a speck.
  const floor = Math.max(Math.min(0, low), Math.floor(low / step - 0.5) * step);
  const project = ([x, y, z]) => {
    const away = (x - x0) * Math.sin(turn) + (y - y0) * Math.cos(turn);
    return [(x - x0) * Math.cos(turn) - (y - y0) * Math.sin(turn), away * Math.sin(tilt) + z * Math.cos(tilt)];
  };
  const grid = [
    ...ticks(-halfX, halfX, step).map((x) => [-halfY, halfY].map((y) => [x0 + x, y0 + y, floor])),
    ...ticks(-halfY, halfY, step).map((y) => [-halfX, halfX].map((x) => [x0 + x, y0 + y, floor])),
  ];
  const sheet = new Sheet(canvas, `3D · ${step} m squares, ${Math.round(floor)} m up`);
  const place = sheet.fit([...grid.flat(), ...position_m].map(project));
  const at = (point) => place(project(point));
  const [points, shadow] = [position_m.map(at), position_m.map(([x, y]) => at([x, y, floor]))];
  const every = Math.ceil(points.length / 40);
  sheet.lines(grid.map((line) => line.map(at)), "line");
  sheet.lines(points.map((point, n) => [point, shadow[n]]).filter((_, n) => n % every === 0 && n <= upTo), "line");
  sheet.lines([shadow, [points[upTo], shadow[upTo]]], "edge");
  sheet.text(at([x0, y0 + halfY + step / 4, floor]), "N", "center");
  drawTrack(sheet, points, upTo, colour);
}

export function drawPlan(canvas, { position_m, sensor_m }, upTo, colour, outlines) {
  const sheet = new Sheet(canvas, "From above, north up");
  const at = sheet.fit(position_m);
  sheet.lines(outlines.map((outline) => outline.map(at)), "edge");
  sheet.dot(at(sensor_m), 3, "muted");
  sheet.text([at(sensor_m)[0] + 7, at(sensor_m)[1]], "Sensor");
  sheet.scaleBar();
  drawTrack(sheet, position_m.map(at), upTo, colour);
}

export function drawHeight(canvas, { position_m, elapsed_s }, upTo, colour) {
  const sheet = new Sheet(canvas, "Height (m) over time (s)");
  const [least, most] = span(position_m.map(([, , z]) => z));
  const margin = Math.max(0, (LEAST_SPAN_M - (most - least)) / 2);
  const [low, high, duration] = [least - margin, most + margin, elapsed_s.at(-1) || 1];
  const x = (seconds) => 44 + (seconds / duration) * (sheet.width - 60);
  const y = (metres) => PAD + 4 + ((high - metres) / (high - low)) * (sheet.height - 2 * PAD - 4);
  for (const metres of ticks(low, high, roundStep((high - low) / 5))) {
    sheet.lines([[[x(0), y(metres)], [x(duration), y(metres)]]], "line");
    sheet.text([x(0) - 7, y(metres)], metres, "right");
  }
  for (const seconds of ticks(0, duration, roundStep(Math.max(1, duration / 6)))) {
    sheet.text([x(seconds), sheet.height - 12], seconds, "center");
  }
  drawTrack(sheet, position_m.map(([, , z], n) => [x(elapsed_s[n]), y(z)]), upTo, colour);
}
