"""A session as a notebook's widget. Its world runs on a thread of its own, while some view of it is open."""

import atexit
import threading
from collections.abc import Callable
from typing import Any

import anywidget

from ...ecs import World
from ...systems.render import Session
from . import front_end
from .host import Host
from .seat import Update

_SILENCE = 150.0  # seconds after which a view counts as closed; a browser wakes a hidden tab once a minute
_MOST_ABANDONED = 2  # Jupyter keeps a widget for ever, and each run of a cell leaves one, with its snapshots

_running: list["Explorer"] = []


class Explorer(anywidget.AnyWidget):
    """What `Scenario.explore` gives. Leave it as a cell's last value."""

    _esm = front_end.module("notebook")
    _css = front_end.styles()

    def __init__(self, session: Session, about: str = "") -> None:
        self._session, self._host = session, Host("", about, fps=30)
        self._views: dict[str, _View] = {}
        self._thread = threading.Thread(target=self._run, name="ecotope explorer", daemon=True)
        super().__init__()
        self.on_msg(self._answer)
        for old in [one for one in _running if one._host.is_abandoned][:-_MOST_ABANDONED]:
            old.close()
        _running.append(self)
        self._thread.start()

    def __repr__(self) -> str:
        return "<a live view, which needs a notebook with anywidget; from a terminal, use `ecotope run --serve`>"

    def world(self) -> World:
        """An independent copy of the world on show, as it is now."""
        return self._host.call(lambda: self._session.world.fork()).result()

    def close(self) -> None:
        """Stop the world, and take the widget away."""
        self._stop()
        super().close()

    def _stop(self) -> None:
        self._host.close()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

    def _run(self) -> None:
        try:  # marimo closes only the channel, when the cell is run again
            self._host.run(self._session, until=lambda: getattr(self.comm, "_closed", False))
        finally:
            self._session.close()
            del self._session
            _running.remove(self)

    def _answer(self, _: object, message: Any, buffers: object) -> None:
        """Each view names its own seat, and gets one answer to each message."""
        if not (isinstance(message, dict) and isinstance(name := message.get("seat"), str)):
            return
        if message.get("leave") and name in self._views:
            self._host.leave(self._views[name].seat)
        self._views = {name: view for name, view in self._views.items() if self._host.seats(view.seat)}
        if message.get("leave"):
            return
        if isinstance(join := message.get("join"), dict) and name not in self._views:
            self._views[name] = _View(name, self._host, self.send, bool(join.get("polls")))
        if view := self._views.get(name):
            view.answer(message)
        else:
            self.send({"seat": name, "unknown": True})


class _View:
    """A widget can be on show in several places. Messages are numbered, so that each can tell if one is lost."""

    def __init__(self, name: str, host: Host, send: Callable[..., object], polls: bool) -> None:
        self._name, self._send, self._count, self._lock = name, send, 0, threading.Lock()
        self.seat = host.join(bool if polls else self._push, _SILENCE)

    def answer(self, message: dict[str, Any]) -> None:
        self.seat.keep()
        if "text" in message:
            self.seat.receive(message["text"])
        with self._lock:
            self._post(self.seat.take(), answer=True)

    def _push(self) -> None:
        with self._lock:
            while update := self.seat.take():
                self._post(update)

    def _post(self, update: Update | None, **more: Any) -> None:
        text, picture = update or (None, None)
        self._count += 1
        self._send({"seat": self._name, "number": self._count, "text": text, **more}, [picture] if picture else None)


@atexit.register
def _stop_all() -> None:
    """Python must not shut down round a thread that is in compiled code."""
    for explorer in _running.copy():
        explorer._stop()
