// The browser's page: the view, on a websocket that is opened again if it drops.

import { mountView } from "./view.js";

let socket;
const view = mountView(document.body, (message) => socket.send(JSON.stringify(message)), { isPage: true });

function connect() {
  let picture;
  socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = view.opened;
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return void (picture = data);
    view.receive(data, picture);
    picture = undefined;
  };
  socket.onclose = ({ code }) => {
    if (code === 1001) return view.lost("ecotope has finished. This is the last that it showed.");
    view.lost("Not connected. Trying again… If ecotope was started anew, open its new address.");
    setTimeout(connect, 1500);
  };
}

connect();
view.focus();
