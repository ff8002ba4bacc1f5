// The whole view: it lays out the panel's sections round the arena, and speaks the protocol of seat.py.

import { makeArena } from "./arena.js";
import { element, setChildren, setText } from "./dom.js";
import { MAKERS } from "./widgets.js";

const NOTICE_SECONDS = 8;
const SCROLLING_KEYS = [" ", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

// `send(message)` reaches the host. The caller reports back with `opened`, `receive` and `lost`.
// So many updates may be `ahead` of the drawing, and more are asked for when half of them have been drawn.
export function mountView(parent, send, { isPage = false, ahead = 2 } = {}) {
  const widgets = new Map(), sections = new Map(), touched = new Set();
  let outline = null, wish = null, chosenDark = null, isOpen = false, drawing = Promise.resolve();
  let outbox = [], sent = 0, done = 0, drawn = 0, newest, refusalTimer, resizeTimer;

  const arena = makeArena(act, () => isPage && document.documentElement.scrollHeight <= innerHeight);
  const title = element("h1"), about = element("p", { class: "about" });
  const header = element("header", { hidden: "" }, title, about);
  const status = element("div", { class: "status" }), bar = element("div", { class: "bar" });
  const refusal = element("p", { class: "text error", onclick: () => setText(refusal, "") });
  const trouble = element("p", { class: "text plain" }, "Connecting…");
  const notices = element("div", { class: "notices", "aria-live": "polite" }, trouble, refusal);
  const theme = element("button", { type: "button", class: "theme", "aria-label": "Dark theme", title: "Light or dark" });
  const controls = element("div", { class: "side controls" }), readings = element("div", { class: "side readings" });
  const picture = element("div", { class: "picture" }, arena.node, notices);
  const root = element(
    "div",
    { class: "ecotope", tabindex: -1, "data-lm-suppress-shortcuts": "true", onkeydown: press },
    element(
      "div",
      { class: "layout" },
      header,
      element("div", { class: "stage" }, status, picture, bar, theme),
      element("div", { class: "sides" }, readings, controls),
    ),
  );
  parent.append(root);

  // While the host is behind, an action that has a `merge` joins the like one that waits before it.
  function act(message, merge) {
    if (!isOpen) return;
    const last = outbox.at(-1);
    if (merge && last && ["control", "pointer", "key"].every((name) => last[name] === message[name])) {
      outbox.push(merge(outbox.pop(), message));
    } else outbox.push(message);
    if (!merge || done >= sent) flush();
  }

  // The keys work anywhere in the view, except those that the focused control has a use for.
  function press(event) {
    const { key, target } = event, scrolls = SCROLLING_KEYS.includes(key);
    if (event.ctrlKey || event.metaKey || event.altKey || ["Tab", "Shift"].includes(key)) return;
    event.stopPropagation();
    if (target.matches("select, [type=number]")) return;
    if (target !== arena.node && target !== root && (scrolls || key === "Enter")) return;
    if (scrolls) event.preventDefault();
    act({ key }, event.repeat ? (_, later) => later : undefined);
  }

  function flush() {
    sent += outbox.length;
    outbox.splice(0).forEach(send);
  }

  // Light text round the view means a dark theme, in any notebook.
  function isDark() {
    const [red, green, blue] = getComputedStyle(parent).color.match(/[\d.]+/g) ?? [];
    return chosenDark ?? 0.3 * red + 0.6 * green + 0.1 * blue > 128;
  }

  function ask(fresh = false) {
    const dark = isDark(), wanted = { ...arena.wanted(), dark };
    if (root.dataset.dark !== String(dark)) {
      root.dataset.dark = dark;
      theme.setAttribute("aria-pressed", dark);
      for (const { show, widget } of widgets.values()) show(widget);
    }
    if (isOpen && (fresh || JSON.stringify(wanted) !== JSON.stringify(wish))) send({ show: (wish = wanted), fresh: fresh && ahead });
  }

  function showWidget(widget) {
    const { id, type } = widget;
    if (widgets.get(id)?.widget.type !== type) {
      const change = (value, isDragged) => {
        touched.add(id);
        if (value === undefined && isDragged) return settle();
        setText(refusal, "");
        act({ control: id, value }, isDragged ? (_, later) => later : undefined);
      };
      widgets.get(id)?.close?.();
      widgets.set(id, MAKERS[type](change));
      widgets.get(id).node.dataset.id = id;
    }
    widgets.get(id).widget = widget;
    if (!touched.has(id)) widgets.get(id).show(widget);
  }

  // A control that has been touched keeps what the user gave it until the host has answered.
  function settle() {
    if (done >= sent) flush();
    if (done < sent) return;
    for (const id of touched) widgets.get(id)?.show(widgets.get(id).widget);
    touched.clear();
  }

  function showSection({ id, title, open, place, widgets: ids }) {
    if (!sections.has(id)) {
      const node = element("details", { "data-section": id }, element("summary"), element("div", { class: "widgets" }));
      sections.set(id, { node, side: place === "left" ? controls : readings });
    }
    const section = sections.get(id);
    if (section.open !== open) section.open = section.node.open = open;
    setText(section.node.firstChild, title);
    setChildren(section.node.lastChild, ids.map((id) => widgets.get(id).node));
    return section;
  }

  function arrange() {
    const idsIn = (name) => outline.sections.find(({ id }) => id === name)?.widgets ?? [];
    const nodes = (ids) => ids.map((id) => widgets.get(id).node);
    const isNotice = (id) => ["error", "good", "plain"].includes(widgets.get(id).widget.tone);
    setText(title, outline.title);
    setText(about, outline.about);
    header.hidden = !(outline.title || outline.about);
    if (isPage && document.title !== `${outline.title} – ecotope`) document.title = `${outline.title} – ecotope`;
    root.style.setProperty("--aspect", Math.max(0.9, Math.min(outline.aspect, 2)));
    setChildren(bar, nodes(idsIn("bar")));
    setChildren(status, nodes(idsIn("status").filter((id) => !isNotice(id))));
    setChildren(notices, [trouble, ...nodes(idsIn("status").filter(isNotice)), refusal]);
    const shown = outline.sections.filter(({ id }) => id !== "bar" && id !== "status").map(showSection);
    for (const side of [readings, controls]) {
      setChildren(side, shown.filter((section) => section.side === side).map(({ node }) => node));
    }
    for (const [id, section] of sections) if (!shown.includes(section)) sections.delete(id);
    const kept = new Set(outline.sections.flatMap((section) => section.widgets));
    for (const [id, { close }] of widgets) if (!kept.has(id)) close?.(), widgets.delete(id);
  }

  // A picture that has been overtaken is dropped. A hidden page gets no animation frame, so it asks for no more.
  async function draw(news, bytes) {
    try {
      const bitmap = bytes && bytes === newest.bytes && (await arena.decode(bytes));
      if (bitmap || news === newest.news) await new Promise(requestAnimationFrame);
      if (bitmap) arena.show(bitmap);
      if (!news.widgets) return;
      [outline, done] = [news.panel ?? outline, news.done];
      news.widgets.forEach(showWidget);
      arrange();
      settle();
    } finally {
      if (isOpen && ++drawn >= ahead / 2) send({ next: drawn }), (drawn = 0);
    }
  }

  const sizes = new ResizeObserver(() => (clearTimeout(resizeTimer), (resizeTimer = setTimeout(ask, 40))));
  sizes.observe(picture);
  const themeTimer = setInterval(ask, 1000);
  theme.onclick = () => ((chosenDark = !isDark()), ask());
  ask();

  return {
    isOpen: () => isOpen,
    focus: () => arena.node.focus({ preventScroll: true, focusVisible: false }),
    opened() {
      [isOpen, outbox, sent, done, drawn] = [true, [], 0, 0, 0];
      setText(trouble, "");
      root.classList.remove("lost");
      ask(true);
    },
    receive(text, bytes) {
      const news = JSON.parse(text);
      if (!news.errors) {
        newest = { news, bytes: bytes ?? newest?.bytes };
        return void (drawing = drawing.then(() => draw(news, bytes)).catch(reportError));
      }
      setText(refusal, news.errors.at(-1));
      clearTimeout(refusalTimer);
      refusalTimer = setTimeout(() => setText(refusal, ""), 1000 * NOTICE_SECONDS);
    },
    lost(reason) {
      isOpen = false;
      setText(trouble, reason);
      root.classList.add("lost");
    },
    close() {
      isOpen = false;
      sizes.disconnect();
      clearInterval(themeTimer);
      for (const { close } of widgets.values()) close?.();
      root.remove();
    },
  };
}
