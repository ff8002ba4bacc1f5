// The notebook's widget: the view, on anywidget's messages. It polls, because not every notebook passes on what a
// kernel's background thread sends. Each message is answered once.

import { uniqueId } from "./dom.js";
import { mountView } from "./view.js";

const SOONEST = 8, LATEST = 400, HIDDEN = 20000, PATIENCE = 3000; // milliseconds

function render({ model, el }) {
  let seat = uniqueId(), unanswered = 0, delay = SOONEST, timer;

  function post(message) {
    clearTimeout(timer);
    timer = setTimeout(() => view.lost("Waiting for the kernel…"), PATIENCE);
    unanswered++;
    model.send({ seat, join: message?.fresh, text: message && JSON.stringify(message) });
  }

  function join() {
    [seat, unanswered] = [uniqueId(), 0];
    view.opened();
  }

  function hear(answer, [picture] = []) {
    if (answer.seat !== seat) return;
    if (answer.unknown || !view.isOpen()) return leave(), join();
    if (answer.text) view.receive(answer.text, picture);
    delay = answer.text ? SOONEST : Math.min(delay * 1.15, LATEST);
    if (--unanswered > 0) return;
    clearTimeout(timer);
    timer = setTimeout(post, document.hidden ? HIDDEN : delay);
  }

  const leave = () => model.send({ seat, leave: true });
  const view = mountView(el, (message) => ((delay = SOONEST), post(message)));
  const mounted = new AbortController();
  window.addEventListener("pagehide", leave, { signal: mounted.signal });
  model.on("msg:custom", hear);
  join();
  return () => {
    clearTimeout(timer);
    mounted.abort();
    model.off("msg:custom", hear);
    view.close();
    leave();
  };
}

export default { render };
