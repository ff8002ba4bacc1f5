// Curves, bars and brains, each drawn on a canvas in CSS pixels. `colour(name)` reads the theme.

import { numberText } from "./dom.js";

function roundSteps(low, high, most, whole = false) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(power * [1, 2, 5, 10].find((times) => times * power >= rough * 0.999), whole ? 1 : 0);
  const first = Math.ceil(low / step), count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, most + 1) }, (_, i) => (first + i) * step);
}

function extent(lists) {
  let low = Infinity, high = -Infinity;
  for (const values of lists) {
    for (const value of values) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high && Number.isFinite(high - low) ? [low, high] : [0, 1];
}

function stroke(pen, points, colour, width, dashes = []) {
  pen.beginPath();
  let down = false;
  for (const point of points) {
    if (point) pen[down ? "lineTo" : "moveTo"](...point);
    down = Boolean(point);
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
  pen.setLineDash(dashes);
  pen.stroke();
}

function write(pen, text, x, y, align, room = Infinity) {
  for (let kept = Math.min(text.length, 60); kept > 1 && pen.measureText(text).width > room; ) {
    text = `${text.slice(0, --kept)}…`;
  }
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

// Rules the plot and labels its sides. Gives its edges, and the functions from values to places.
function axes({ pen, width, height, colour }, [x1, x2], [y1, y2], { wholeX, wholeY, labelX = true }) {
  if (!(x2 > x1)) x2 = x1 + Math.max(1, Math.abs(x1) / 10);
  if (y2 - y1 <= Math.abs(y2) * 1e-9) y2 = y1 + Math.max(1, Math.abs(y1) / 10);
  const levels = roundSteps(y1, y2, 4, wholeY), names = levels.map((level) => numberText(level, true));
  const left = Math.max(22, ...names.map((name) => pen.measureText(name).width)) + 7;
  const right = width - 4, top = 7, bottom = height - 18;
  const across = (x) => left + ((x - x1) / (x2 - x1)) * (right - left);
  const up = (y) => bottom - ((y - y1) / (y2 - y1)) * (bottom - top);
  pen.fillStyle = colour("muted");
  levels.forEach((level, i) => {
    const y = Math.round(up(level)) + 0.5;
    stroke(pen, [[left, y], [right, y]], colour("rule"), 1);
    write(pen, names[i], left - 6, y, "right");
  });
  for (const x of labelX ? roundSteps(x1, x2, Math.max(2, Math.floor(width / 60)), wholeX) : []) {
    const name = numberText(x, true), half = pen.measureText(name).width / 2;
    write(pen, name, Math.min(across(x), width - half), height - 7, "center");
  }
  return { left, right, top, bottom, across, up };
}

// Gives the index of the point that the pointer is at, or else of the last.
export function drawCurves(surface, { x, lines, marks }) {
  const { pen, colour, pointer } = surface;
  const [low, high] = extent(lines.map((line) => line.y));
  const floor = low >= 0 && (low < high * 0.7 || low === high) ? 0 : low - (high - low) * 0.05;
  const whole = { wholeX: x.every(Number.isInteger), wholeY: lines.every((line) => line.y.every(Number.isInteger)) };
  const { top, bottom, across, up } = axes(surface, extent([x]), [floor, high + (high - floor) * 0.05], whole);
  let nearest = x.length - 1;
  if (pointer !== null && x.length) {
    const distances = x.map((value) => Math.abs(across(value) - pointer));
    nearest = distances.indexOf(Math.min(...distances));
    stroke(pen, [[across(x[nearest]), top], [across(x[nearest]), bottom]], colour("muted"), 1);
  }
  for (const mark of marks ?? []) {
    if (mark.x < x[0] || mark.x > x.at(-1)) continue;
    const at = Math.round(across(mark.x)) + 0.5, isLeft = at < surface.width / 2;
    stroke(pen, [[at, top], [at, bottom]], colour("muted"), 1, [1, 4]);
    if (pointer !== null && mark === marks.findLast((other) => Math.abs(across(other.x) - pointer) < 6)) {
      write(pen, mark.label, at + (isLeft ? 5 : -5), top + 5, isLeft ? "left" : "right", Math.max(at, surface.width - at) - 8);
    }
  }
  for (const line of lines) {
    const points = line.y.map((y, i) => (y === null ? null : [across(x[i]), up(y)]));
    stroke(pen, points, line.colour, 1.75);
    if (points[nearest]) stroke(pen, [points[nearest], points[nearest].map((part) => part + 0.01)], line.colour, 5.5);
  }
  return nearest;
}

export function drawBars(surface, { edges, counts, names, colour }) {
  const { pen, height } = surface;
  if (names) edges = [...counts.keys(), counts.length];
  const options = { wholeY: true, labelX: !names };
  const { bottom, across, up } = axes(surface, extent([edges]), [0, Math.max(1, ...counts) * 1.05], options);
  counts.forEach((count, i) => {
    const left = across(edges[i]), room = across(edges[i + 1]) - left, gap = names ? room * 0.15 : Math.min(room / 8, 0.75);
    pen.fillStyle = colour ?? surface.colour("accent");
    pen.fillRect(left + gap, up(count), room - 2 * gap, bottom - up(count));
    pen.fillStyle = surface.colour("muted");
    if (names && room > 12) write(pen, names[i], left + room / 2, height - 7, "center", room - 3);
  });
}

export function drawGraph({ pen, width, height, colour }, { nodes, links, outlines }) {
  const labelled = (role) => nodes.filter((node) => node.role === role && node.label);
  const fits = (role) => labelled(role).length * 10 <= height;
  const margin = (role) => {
    const widths = fits(role) ? labelled(role).map((node) => pen.measureText(node.label).width + 4) : [];
    return Math.min(Math.max(0, ...widths), width * 0.32) + 10;
  };
  const left = margin("input"), right = width - margin("output");
  const place = ([x, y]) => [left + x * (right - left), 9 + y * (height - 18)];
  const places = nodes.map((node) => place([node.x, node.y]));
  for (const outline of outlines ?? []) stroke(pen, [...outline, outline[0]].map(place), colour("rule"), 1);

  const heaviest = extent([links.map((link) => Math.abs(link.weight))])[1] || 1;
  for (const link of links) {
    const share = Math.abs(link.weight) / heaviest, thickness = 0.4 + share * (links.length > 200 ? 0.8 : 2.2);
    const path = link.path?.map(place) ?? [places[link.source], places[link.target]];
    pen.globalAlpha = link.used ? 0.2 + 0.6 * share : 0.25;
    if (link.learning) stroke(pen, path, colour("learning"), thickness + 2);
    stroke(pen, path, colour(link.weight < 0 ? "inhibits" : "excites"), thickness, link.used ? [] : [1, 4]);
  }

  const radius = Math.max(2, Math.min(5.5, height / nodes.length));
  const disc = (at, size, fill, opacity = 1) => {
    Object.assign(pen, { fillStyle: fill, globalAlpha: opacity }).beginPath();
    pen.arc(...at, size, 0, 2 * Math.PI);
    pen.fill();
  };
  nodes.forEach((node, i) => {
    const strength = Math.min(Math.abs(node.signal ?? 0), 1);
    if (node.signal < 0) disc(places[i], radius + 3, colour("inhibits"), 0.6 * strength);
    disc(places[i], radius, colour(node.role), node.used ? 1 : 0.35);
    disc(places[i], radius - 1.25, colour("card"), 1 - strength);
    if (node.label && node.role !== "hidden" && fits(node.role)) {
      Object.assign(pen, { fillStyle: colour("muted"), globalAlpha: 1 });
      const y = place([0, node.label_y ?? node.y])[1];
      if (node.role === "input") write(pen, node.label, left - 10, y, "right", left - 10);
      else write(pen, node.label, right + 10, y, "left", width - right - 10);
    }
  });
}
