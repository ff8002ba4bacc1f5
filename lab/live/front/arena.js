// The picture of the world, and the pointer on it.

import { element } from "./dom.js";

const MOST_PIXELS = 1.4e6;

// `act(message, merge)` sends an action. With `isAlone`, there is nothing around it for the wheel to scroll.
export function makeArena(act, isAlone) {
  const node = element("canvas", { tabindex: 0, role: "application", "aria-label": "The world. Press H for its keys." });
  const pen = node.getContext("bitmaprenderer"), fingers = new Map();
  let size = null, isDown = false;

  const at = (event) => {
    const box = node.getBoundingClientRect();
    return { x: ((event.clientX - box.left) * size[0]) / box.width, y: ((event.clientY - box.top) * size[1]) / box.height, size };
  };
  const zoom = (event, notches) => {
    const add = (earlier, later) => ({ ...later, notches: Math.max(-10, Math.min(earlier.notches + later.notches, 10)) });
    act(add({ notches: 0 }, { pointer: "wheel", ...at(event), notches }), add);
  };
  const spread = () => {
    const [one, other] = fingers.values();
    return Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) + 1;
  };

  node.onpointerdown = (event) => {
    if (!size || event.button) return;
    node.focus({ preventScroll: true });
    node.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, event);
    if (event.isPrimary) (isDown = true), act({ pointer: "down", ...at(event) });
  };
  node.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return;
    const before = fingers.size === 2 && spread();
    fingers.set(event.pointerId, event);
    if (before) zoom(event, 5 * Math.log(spread() / before));
    else if (isDown && event.isPrimary) act({ pointer: "move", ...at(event) }, (_, later) => later);
  };
  node.onpointerup = node.onpointercancel = (event) => {
    const last = fingers.get(event.pointerId);
    fingers.delete(event.pointerId);
    if (last && isDown && event.isPrimary) (isDown = false), act({ pointer: "up", ...at(last) });
  };
  node.onwheel = (event) => {
    if (!size || !(isAlone() || node.matches(":focus"))) return;
    event.preventDefault();
    zoom(event, -event.deltaY / (event.deltaMode ? 3 : 100));
  };

  return {
    node,
    wanted() {
      const { width, height } = node.getBoundingClientRect();
      const scale = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height)));
      const side = (length) => Math.max(64, Math.min(Math.round(length * scale) || 0, 4096));
      return { width: side(width), height: side(height) };
    },
    decode: (bytes) => createImageBitmap(new Blob([bytes], { type: "image/jpeg" })),
    show(bitmap) {
      size = [bitmap.width, bitmap.height];
      if (node.width !== size[0] || node.height !== size[1]) [node.width, node.height] = size;
      pen.transferFromImageBitmap(bitmap);
    },
  };
}
