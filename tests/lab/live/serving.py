"""A server of the test's own, and a client that speaks as a page does."""

import contextlib
import json
import queue
import shutil
import threading
import time
from pathlib import Path

from websockets.sync.client import connect

from ecotope import lab

PATIENCE = 120


def write_pond(folder):
    return Path(shutil.copy(Path(__file__).with_name("pond.py"), folder))


@contextlib.contextmanager
def served(scenario, **options):
    """Gives the address."""
    addresses, over = queue.Queue(), threading.Event()
    options |= {"port": 0, "debug": True, "announce": addresses.put, "until": over.is_set}
    thread = threading.Thread(target=lab.serve, args=[scenario], kwargs=options)
    thread.start()
    try:
        yield addresses.get(timeout=PATIENCE)
    finally:
        over.set()
        thread.join()


def socket_of(address):
    return address.replace("http:", "ws:").replace("/?", "/socket?")


class Client:
    def __init__(self, socket):
        self.socket, self.widgets, self.errors, self.pictures = socket, {}, [], []
        self.send(show={"width": 64, "height": 64, "dark": True}, fresh=2)

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            self.take(self.socket.recv(deadline - time.monotonic()))
        return found

    def take(self, message):
        if isinstance(message, bytes):
            self.pictures.append(message)
        elif "errors" in (news := json.loads(message)):
            self.errors += news["errors"]
        else:
            self.widgets |= {widget["id"]: widget for widget in news.get("widgets", ())}
            if "panel" in news:
                shown = {id for section in news["panel"]["sections"] for id in section["widgets"]}
                self.widgets = {id: self.widgets[id] for id in shown}
            self.send(next=1)

    def text(self, id):
        return self.widgets.get(id, {}).get("text", "")

    @property
    def tick(self):
        return int(self.text("tick").removeprefix("tick ").replace(",", "") or -1)

    def runs_on(self):
        tick = self.tick
        return self.until(lambda: self.tick > tick)


@contextlib.contextmanager
def client_of(address):
    with connect(socket_of(address), max_size=None) as socket:
        yield Client(socket)
