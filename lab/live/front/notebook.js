// The notebook's widget: the view, on anywidget's messages. Each one to the kernel costs JupyterLab several
// milliseconds, so the kernel sends updates unasked. Some notebooks, such as Colab, drop what a background thread
// sends. A gap in the numbers shows that, and the view then polls.

import { uniqueId } from "./dom.js";
import { mountView } from "./view.js";

// The milliseconds of silence after which it asks, at first and at most. Asking also keeps its seat.
const LISTENING = { soonest: 1000, growth: 2, latest: 20000 }, POLLING = { soonest: 8, growth: 1.15, latest: 400 };
const PATIENCE = 3000, AHEAD = 8;

function render({ model, el }) {
  let manner = LISTENING, seat, heard, unanswered, delay, timer;

  function post(message) {
    clearTimeout(timer);
    timer = setTimeout(() => view.lost("Waiting for the kernel…"), PATIENCE);
    unanswered++;
    const join = message?.fresh ? { polls: manner === POLLING } : undefined;
    model.send({ seat, join, text: message && JSON.stringify(message) });
  }

  function join() {
    [seat, heard, unanswered] = [uniqueId(), 0, 0];
    view.opened();
  }

  function hear(message, [picture] = []) {
    if (message.seat !== seat) return;
    const hasMissed = !message.unknown && message.number !== ++heard;
    if (hasMissed) manner = POLLING;
    if (message.answer) unanswered--;
    if (hasMissed || message.unknown || (!view.isOpen() && message.answer)) return leave(), join();
    if (message.text) view.receive(message.text, picture);
    delay = message.text ? manner.soonest : Math.min(delay * manner.growth, manner.latest);
    if (unanswered > 0) return;
    clearTimeout(timer);
    timer = setTimeout(post, document.hidden ? LISTENING.latest : delay);
  }

  const leave = () => model.send({ seat, leave: true });
  const view = mountView(el, (message) => ((delay = manner.soonest), post(message)), { ahead: AHEAD });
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
