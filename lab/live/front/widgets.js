// The panel's widgets as HTML. Each maker takes `send(value, isDragged)`, and gives its `node` and `show(widget)`.

import { drawBars, drawCurves, drawGraph } from "./charts.js";
import { element, numberText, setText, uniqueId } from "./dom.js";

function tooltip(widget) {
  return [widget.doc, widget.key && `(${widget.key.trim() || "space"})`].filter(Boolean).join(" ");
}

// A control with its label and what it does. `beside` stands at the label's end.
function field(type, input, ...beside) {
  const name = element("span"), note = element("small"), doc = element("p", { class: "doc", id: uniqueId() });
  input.id = uniqueId();
  input.setAttribute("aria-describedby", doc.id);
  const node = element("div", { class: `field ${type}` }, element("label", { for: input.id }, name, " ", note), input, ...beside, doc);
  const describe = (widget) => {
    setText(name, widget.label);
    setText(note, widget.note);
    setText(doc, widget.doc);
    node.title = tooltip(widget);
    input.disabled = Boolean(widget.disabled);
  };
  return { node, describe };
}

// What is being typed is left alone until it is entered.
function numberBox(send) {
  const input = element("input", { type: "number" });
  let isTyping = false, value = null;
  input.oninput = () => (isTyping = true);
  input.onchange = () => {
    isTyping = false;
    send(input.value === "" ? null : input.valueAsNumber);
  };
  input.onblur = () => isTyping && ((isTyping = false), (input.value = value ?? ""));
  const show = (widget) => {
    value = widget.value;
    input.step = widget.whole || (Number.isInteger(widget.step) && Number.isInteger(value)) ? 1 : "any";
    input.disabled = Boolean(widget.disabled);
    if (!isTyping) input.value = value ?? "";
    input.style.minWidth = `${Math.min(input.value.length, 12) + 2}ch`;
  };
  return { input, show };
}

function slider(send) {
  const input = element("input", { type: "range" }), text = element("span", { class: "value" }), box = numberBox(send);
  const { node, describe } = field("slider", input, text, box.input);
  let isHeld = false, latest;
  const fill = () => input.style.setProperty("--filled", `${(100 * (input.value - input.min)) / (input.max - input.min) || 0}%`);
  const show = (widget) => {
    describe((latest = widget));
    if (!isHeld) Object.assign(input, { min: widget.min, max: widget.max, step: widget.step ?? "any", value: widget.value });
    setText(text, widget.text ?? numberText(widget.value));
    input.setAttribute("aria-valuetext", text.textContent);
    box.input.setAttribute("aria-label", `${widget.label}, exactly`);
    box.input.hidden = !(text.hidden = Boolean(widget.exact));
    box.show(widget);
    fill();
  };
  input.oninput = () => (fill(), send(input.valueAsNumber, true));
  input.onpointerdown = () => {
    isHeld = true;
    const held = new AbortController(), release = () => ((isHeld = false), held.abort());
    for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, release, { capture: true, signal: held.signal });
  };
  input.onchange = () => send(input.valueAsNumber === latest.value ? undefined : input.valueAsNumber, true);
  return { node, show };
}

function number(send) {
  const box = numberBox(send), { node, describe } = field("number", box.input);
  return {
    node,
    show(widget) {
      describe(widget);
      Object.assign(box.input, { min: widget.min ?? "", max: widget.max ?? "" });
      box.show(widget);
    },
  };
}

function toggle(send) {
  const input = element("input", { type: "checkbox", role: "switch", onchange: () => send(input.checked) });
  const { node, describe } = field("switch", input);
  return { node, show: (widget) => (describe(widget), (input.checked = widget.value)) };
}

function choice(send) {
  const input = element("select", { onchange: () => send(input.value) }), { node, describe } = field("choice", input);
  let options;
  return {
    node,
    show(widget) {
      describe(widget);
      if (options !== (options = JSON.stringify(widget.options))) {
        input.replaceChildren(...widget.options.map((option) => new Option(option, option)));
      }
      input.value = widget.value;
    },
  };
}

function button(send) {
  const node = element("button", { type: "button", onclick: () => send() });
  return {
    node,
    show(widget) {
      setText(node, widget.label);
      Object.assign(node, { title: tooltip(widget), disabled: Boolean(widget.disabled) });
    },
  };
}

function paragraph() {
  const node = element("p");
  return { node, show: (widget) => (setText(node, widget.text), (node.className = `text ${widget.tone}`)) };
}

// Keeps one child for each item, so that changing numbers make no new elements.
function showEach(parent, items, make, show) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  items.forEach((item, i) => show(parent.children[i] ?? parent.appendChild(make()), item));
}

function table() {
  const caption = element("caption"), body = element("tbody");
  const showRow = (row, cells) => showEach(row, cells, () => element("td"), setText);
  return {
    node: element("table", {}, caption, body),
    show: (widget) => (setText(caption, widget.label), showEach(body, widget.rows, () => element("tr"), showRow)),
  };
}

function showKey(list, entries) {
  const make = () => element("li", {}, element("i"), element("span"), element("b"), element("i", { class: "ramp" }), element("b"));
  showEach(list, entries, make, ({ children: [swatch, label, low, ramp, value] }, entry) => {
    Object.assign(swatch, { hidden: !entry.colour || Boolean(entry.ramp), className: `swatch ${entry.shape ?? ""}` });
    swatch.style.backgroundColor = entry.colour ?? "";
    setText(label, entry.label);
    low.hidden = ramp.hidden = !entry.ramp;
    setText(low, entry.ramp && entry.low);
    ramp.style.backgroundImage = entry.ramp ? `linear-gradient(to right, ${entry.ramp})` : "";
    setText(value, entry.ramp ? entry.high : entry.count === undefined || entry.count === null ? "" : numberText(entry.count));
  });
}

function legend() {
  const node = element("ul", { class: "key" });
  return { node, show: (widget) => showKey(node, widget.entries) };
}

// A titled canvas, drawn only while it can be seen.
function figure(type, draw, ...below) {
  const canvas = element("canvas", { role: "img" }), title = element("figcaption"), remark = element("small");
  const node = element("figure", { class: type }, title, canvas, remark, ...below);
  let latest, width = 0, height = 0, pointer = null;
  const redraw = () => {
    if (!latest || !width) return;
    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas), colours = {};
    Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `10.5px ${style.fontFamily}`, textBaseline: "middle" });
    const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    setText(remark, draw({ pen, width, height, colour, pointer }, latest));
  };
  const sizes = new ResizeObserver(([{ contentRect }]) => (({ width, height } = contentRect), redraw()));
  sizes.observe(canvas);
  canvas.onpointermove = (event) => ((pointer = event.offsetX), redraw());
  canvas.onpointerleave = () => ((pointer = null), redraw());
  return {
    node,
    close: () => sizes.disconnect(),
    show(widget) {
      setText(title, (latest = widget).label);
      canvas.setAttribute("aria-label", widget.label || (widget.lines?.map(({ label }) => label).join(", ") ?? type));
      node.title = widget.doc ?? "";
      redraw();
    },
  };
}

function curves() {
  const key = element("ul", { class: "key" });
  const draw = (surface, widget) => {
    const at = drawCurves(surface, widget);
    showKey(key, widget.lines.map(({ label, colour, y }) => ({ label, colour, shape: "line", count: y[at] })));
    return at < 0 || surface.pointer === null ? "" : `${widget.x_label} ${numberText(widget.x[at])}`;
  };
  return figure("curves", draw, key);
}

export const MAKERS = {
  slider, number, choice, button, table, legend, curves,
  switch: toggle,
  text: paragraph,
  bars: () => figure("bars", drawBars),
  graph: () => figure("graph", drawGraph),
};
