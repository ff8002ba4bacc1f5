"""One open page or widget: what it asks for, and what waits for it. Nothing queues, so a slow one misses frames.

A page sends JSON text:

    {"show": {"width", "height", "dark"}}   the picture that it wants
    {"show": ..., "fresh": n}               it has nothing yet, and will take n updates
    {"next": n}                             it has drawn n updates, and will take as many more
    anything else                           for `Session.act`

An update is JSON text, and perhaps a JPEG. It has "errors"; or the "panel" if that has changed, with only the ids of
its widgets, the "widgets" that have changed, and how many of the page's actions are "done".
"""

import collections
import json
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import to_json

from ...ecs import EcotopeError
from .pictures import Pictures

LONGEST_MESSAGE = 2**16
_SIDES = range(64, 4097)
_MOST_WAITING = 256
_MOST_AHEAD = 8  # updates on their way, so that a page need not ask for each


class Wish(NamedTuple):
    size: tuple[int, int]
    dark: bool


class Update(NamedTuple):
    text: str
    picture: bytes | None = None


class Seat:
    """A connection calls `keep`, `receive` and `take`, and the host the rest, each on its own thread."""

    def __init__(self, wake_host: Callable[[], object], wake_connection: Callable[[], object], patience: float) -> None:
        self.wish: Wish | None = None
        self.pictures = Pictures()
        self.panel_of: object = None
        self.picture_of: object = None
        """The states of the session that it was last given."""
        self._wake_host, self._wake_connection = wake_host, wake_connection
        self._patience, self._kept, self._lock = patience, time.monotonic(), threading.Lock()
        self._errors: collections.deque[str] = collections.deque(maxlen=_MOST_WAITING)
        self._panel: tuple[dict[str, Any], int] | None = None
        self._picture: bytes | None = None
        self._actions: list[dict[str, Any]] = []
        self._asked = self._received = self._done = 0
        self._outline: Any = None
        self._widgets: dict[str, Any] = {}

    def keep(self) -> None:
        self._kept = time.monotonic()

    def receive(self, text: object) -> None:
        try:
            self._read(_parsed(text))
        except EcotopeError as error:
            self.refuse(str(error))
        self._wake_host()
        self._wake_connection()

    def take(self) -> Update | None:
        with self._lock:
            if self._errors:
                errors = [self._errors.popleft() for _ in range(len(self._errors))]
                return Update(json.dumps({"errors": errors}))
            if not (self._asked and (self._panel or self._picture)):
                return None
            panel, picture, self._panel, self._picture = self._panel, self._picture, None, None
            self._asked -= 1
        self._wake_host()
        news = self._changes(panel[0]) | {"done": panel[1]} if panel else {}
        return Update(to_json(news, inf_nan_mode="null").decode(), picture)

    @property
    def has_lapsed(self) -> bool:
        return time.monotonic() - self._kept > self._patience

    @property
    def has_panel(self) -> bool:
        return self._panel is not None

    @property
    def has_picture(self) -> bool:
        return self._picture is not None

    def actions(self) -> list[dict[str, Any]]:
        """Those that wait. From now on they count as done, as do any that were turned away."""
        with self._lock:
            actions, self._actions, self._done = self._actions, [], self._received
        return actions

    def give_panel(self, panel: dict[str, Any]) -> None:
        with self._lock:
            self._panel = panel, self._done
        self._wake_connection()

    def give_picture(self, picture: bytes) -> None:
        with self._lock:
            self._picture = picture
        self._wake_connection()

    def refuse(self, reason: str) -> None:
        self._errors.append(reason[:2000])
        self._wake_connection()

    def _read(self, message: dict[str, Any]) -> None:
        if "show" in message:
            self.wish = _wish(message["show"])
            if message.get("fresh"):
                self._outline, self._widgets = None, {}
                self.panel_of = self.picture_of = None
                self._ask(message["fresh"])
        elif "next" in message:
            self._ask(message["next"])
        else:
            with self._lock:
                self._received += 1
                if len(self._actions) >= _MOST_WAITING:
                    raise EcotopeError("the world is busy, and too many actions are waiting. Try again in a moment.")
                self._actions.append(message)

    def _ask(self, updates: object) -> None:
        if not (isinstance(updates, int) and updates > 0):
            raise EcotopeError("`fresh` and `next` take a number of updates.")
        with self._lock:
            self._asked = min(self._asked + updates, _MOST_AHEAD)

    def _changes(self, panel: dict[str, Any]) -> dict[str, Any]:
        sections = panel["sections"]
        widgets = {widget["id"]: widget for section in sections for widget in section["widgets"]}
        outline = panel | {"sections": [s | {"widgets": [w["id"] for w in s["widgets"]]} for s in sections]}
        changes: dict[str, Any] = {"widgets": [w for id, w in widgets.items() if w != self._widgets.get(id)]}
        if outline != self._outline:
            changes["panel"] = outline
        self._outline, self._widgets = outline, widgets
        return changes


def _parsed(text: object) -> dict[str, Any]:
    if not isinstance(text, str):
        raise EcotopeError("a message must be JSON text.")
    if len(text) > LONGEST_MESSAGE:
        raise EcotopeError(f"a message may have {LONGEST_MESSAGE:,} characters, and this one has {len(text):,}.")
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        raise EcotopeError("that message is not JSON.") from None
    if not isinstance(message, dict):
        raise EcotopeError("a message must be a JSON object.")
    return message


def _wish(given: Any) -> Wish:
    match given:
        case {"width": int(width), "height": int(height), "dark": bool(dark)} if width in _SIDES and height in _SIDES:
            return Wish((width, height), dark)
    raise EcotopeError(f"`show` takes a width and a height of {_SIDES[0]} to {_SIDES[-1]} pixels, and `dark`.")
