"""A session as the window shows it: two columns of widgets about the arena, and a bar. It needs no window itself."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

from ...ecs import EcotopeError
from .canvas import Box, Canvas, shortened, text_width
from .colours import Theme, mix
from .live import Session
from .widget_painter import ROW, Target, Widget, WidgetPainter, button_width, tone_colour

_LEFT, _RIGHT, _BAR, _GAP = 256, 336, 62, 12
_NARROW = 1100  # a window that is less wide has one column
_BETWEEN_PANELS = 1 / 15  # seconds, unless the user has done something
_OPTION = 22
_STEPS = {"left": -1, "right": 1, "down": -1, "up": 1, "pagedown": -10, "pageup": 10}


class Dashboard:
    """Places are in the window's pixels. Keys are characters, or names as a browser has them, in lower case."""

    SMALLEST = (720, 480)

    def __init__(self, session: Session, background: str) -> None:
        self.session, self._theme, self._canvas = session, Theme.on(background), Canvas(1, 1)
        self.stale = True
        """Whether the user has done something since the last `paint`."""
        self.close_wanted = False
        self.view = Box(0, 0, 1, 1)
        """Where the arena's frame is."""
        self.targets: list[Target] = []
        """In the order that Tab takes, with those that have been scrolled out of sight."""
        self.focus: str | None = None
        self.refusal = ""
        self._columns: dict[str, Box] = {}
        self._scrolled = {"left": 0.0, "right": 0.0}
        self._open: dict[str, bool] = {}
        self._wished: dict[str, bool] = {}  # what the session last said of each section's being open
        self._charted: set[str] = set()  # the sections that have had curves
        self._reveal: str | None = None  # a widget to scroll to
        self._hovered: Widget | None = None
        self._held: Target | str | None = None  # a slider's track, or "arena"
        self._typed: str | None = None
        self._list: tuple[Target, int] | None = None  # a choice whose options are on show, and the one that is marked
        self._options: list[tuple[Box, str]] = []
        self._by_keyboard, self._pointer = False, (0.0, 0.0)
        self._panel_time, self._panel_of, self._frame_of = 0.0, -1, -1

    @property
    def outdated(self) -> bool:
        return self.stale or self.session.version != self._panel_of

    # The keyboard

    def press(self, key: str) -> None:
        self.stale, self.refusal, focused = True, "", self._find(self.focus)
        if self._list:
            self._press_in_list(key, *self._list)
        elif self._typed is not None and focused:
            self._type(key, self._typed, focused.widget)
        elif key in ("tab", "backtab"):
            self._tab(1 if key == "tab" else -1)
        elif key == "q":
            self.close_wanted = True
        elif not (focused and self._by_keyboard and self._press_on(key, focused)):
            self._act(key=key)

    def _tab(self, way: int) -> None:
        ids = [None, *dict.fromkeys(one.widget["id"] for one in self.targets if not one.widget.get("disabled"))]
        self.focus = self._reveal = ids[((ids.index(self.focus) if self.focus in ids else 0) + way) % len(ids)]
        self._by_keyboard = True

    def _press_on(self, key: str, target: Target) -> bool:
        """Says whether the widget that has the focus has a use for the key."""
        widget = target.widget
        if key == "escape":
            self.focus = None
        elif key == "enter" or (key == " " and widget["type"] != "slider"):
            self._activate(target)
        elif key in _STEPS and widget["type"] == "slider":
            self._slide(widget, widget["value"] + _STEPS[key] * widget["step"])
        elif key in ("left", "right") and widget["type"] == "choice":
            options = widget["options"]
            self._set(widget, options[(_chosen(widget) + _STEPS[key]) % len(options)])
        else:
            return False
        return True

    def _type(self, key: str, typed: str, widget: Widget) -> None:
        if key in ("enter", "tab", "backtab", "escape"):
            self._end_typing()
            if typed and key != "escape":
                self._set(widget, _as_number(typed))
            if key.endswith("tab"):
                self.focus = widget["id"]
                self._tab(1 if key == "tab" else -1)
        elif key == "backspace":
            self._typed = typed[:-1]
        elif len(key) == 1 and key in "0123456789.-+e" and len(typed) < 30:
            self._typed = typed + key

    def _end_typing(self) -> None:
        self._typed, self.focus = None, self.focus if self._by_keyboard else None

    def _press_in_list(self, key: str, target: Target, marked: int) -> None:
        options = target.widget["options"]
        if key in _STEPS:
            way = _STEPS[key] if key in ("left", "right") else -_STEPS[key]
            self._list = target, min(max(marked + way, 0), len(options) - 1)
        elif key in ("enter", " ", "escape", "tab"):
            self._list = None
            if key in ("enter", " "):
                self._set(target.widget, options[marked])

    # The pointer

    def point(self, event: str, x: float, y: float, notches: float = 0.0) -> None:
        """The events are "down", "move", "up" and "wheel"."""
        target = self._target_at(x, y)
        if event == "move" and self._held is None:
            hovered = target.widget if target and not self._list else None
            self.stale |= bool(self._list) or (hovered or {}).get("id") != (self._hovered or {}).get("id")
            self._hovered, self._pointer = hovered, (x, y)
            return
        if event == "down":
            self._down(x, y, target)
        elif event == "wheel" and self._list:
            self._press_in_list("up" if notches > 0 else "down", *self._list)
        elif event == "wheel" and not self.view.holds(x, y):
            for name in (name for name, box in self._columns.items() if box.holds(x, y)):
                self._scrolled[name] -= 50 * notches
        if isinstance(held := self._held, Target) and event in ("down", "move"):
            widget, share = held.widget, (x - held.box.left - 7) / max(held.box.width - 14, 1)
            self._slide(widget, widget["min"] + share * (widget["max"] - widget["min"]))
        elif held == "arena" or (event == "wheel" and self.view.holds(x, y) and not self._list):
            self._act(pointer=event, x=x - self.view.left, y=y - self.view.top, notches=min(max(notches, -20), 20))
        self._held, self.stale = None if event == "up" else self._held, True

    def _down(self, x: float, y: float, target: Target | None) -> None:
        listed, self._list, self.refusal, self._by_keyboard = self._list, None, "", False
        if self._typed is not None:
            self.press("enter")
        self.focus = self._typed = None
        if listed:
            for option in (option for box, option in self._options if box.holds(x, y)):
                self._set(listed[0].widget, option)
        elif self.view.holds(x, y):
            self._held = "arena"
        elif target and not target.widget.get("disabled"):
            if target.part == "track":
                self._held = target
            else:
                self._activate(target)

    def _target_at(self, x: float, y: float) -> Target | None:
        def is_in_sight(target: Target) -> bool:
            column = self._columns.get(target.widget["place"])
            return column is None or column.holds(x, y)

        return next((one for one in reversed(self.targets) if one.box.holds(x, y) and is_in_sight(one)), None)

    # Widgets

    def _find(self, id: str | None) -> Target | None:
        return next((one for one in self.targets if one.widget["id"] == id), None)

    def _activate(self, target: Target) -> None:
        widget = target.widget
        match widget["type"]:
            case "section":
                self._open[widget["section"]] = widget["value"] = not widget["value"]
            case "button" | "switch":
                self._set(widget, not widget.get("value"))
            case "choice":
                self._list = target, _chosen(widget)
            case _ if widget["type"] == "number" or widget["exact"]:
                self.focus, self._typed = widget["id"], ""

    def _slide(self, widget: Widget, value: float) -> None:
        step = widget["step"]
        value = round(round(value / step) * step, 6 - math.floor(math.log10(step)))
        if (value := min(max(value, widget["min"]), widget["max"])) != widget["value"]:
            self._set(widget, value)

    def _set(self, widget: Widget, value: Any) -> None:
        if self._act(control=widget["id"], value=value) and "value" in widget:
            widget["value"] = value  # for the next event, which may come before the next paint

    def _act(self, **message: Any) -> bool:
        try:
            self.session.act(message)
        except EcotopeError as error:
            self.refusal = str(error)
            return False
        return True

    # Painting

    def paint(self, size: tuple[int, int]) -> Canvas:
        """The same canvas each time, until the size changes."""
        width, height = map(max, size, self.SMALLEST)
        if self._canvas.pixels.shape != (height, width):
            self._canvas, self.stale = Canvas(width, height), True
        self._columns = {"right": Box(width - _RIGHT, 0, width, height - _BAR)}
        if width >= _NARROW:
            self._columns = {"left": Box(0, 0, _LEFT, height - _BAR)} | self._columns
        self.view = Box(_LEFT if width >= _NARROW else _GAP, _GAP, width - _RIGHT, height - _BAR - _GAP // 2)
        version, now = self.session.version, time.perf_counter()
        if self.stale or self._list or (version != self._panel_of and now - self._panel_time >= _BETWEEN_PANELS):
            self._panel_time, self._panel_of = now, version
            self._paint_panel()
        if self.stale or self._list or version != self._frame_of:
            self._frame_of = version
            frame = self.session.frame((int(self.view.width), int(self.view.height)))
            self._canvas.within(self.view).area[:] = frame.paint().pixels
        if self._list:
            self._paint_list(*self._list)
        self.stale = self._reveal is not None
        return self._canvas

    def _paint_panel(self) -> None:
        canvas, theme = self._canvas, self._theme
        sections, self.targets = self._sections(), []
        canvas.fill(canvas.box, theme.page)
        self._frame_of = -1
        placed = {name: [one for one in sections if one["place"] == name] for name in ("bar", "left", "right")}
        if "left" not in self._columns:  # the controls go just beneath the first chart, where it can be seen to answer
            charts = (at for at, one in enumerate(placed["right"], 1) if one["id"] in self._charted)
            placed["right"][(after := next(charts, 1)) : after] = placed["left"]
        self._paint_bar([widget for one in placed["bar"] for widget in one["widgets"]])
        for name, box in self._columns.items():
            self._paint_column(name, box, placed[name])
        if not self._find(self._reveal):
            self._reveal = None
        if not self._find(self.focus):
            self.focus = self._typed = None
        self._paint_hint()

    def _sections(self) -> list[Any]:
        """Those that the session opens are scrolled to, and so is a new one with controls, such as the inspector."""
        folded = {id for id, is_open in self._open.items() if not is_open}
        sections = self.session.panel(folded=folded)
        for one in sections:
            id, sorts = one["id"], {widget["type"] for widget in one["widgets"]}
            self._charted |= {id} if "curves" in sorts else set()
            if self._wished.get(id) != one["open"] and one["title"]:
                self._open[id] = one["open"]
                if self._wished and one["open"] and (id in self._wished or "button" in sorts):
                    self._reveal = f"section {id}"
        self._wished = {one["id"]: one["open"] for one in sections}
        return self._sections() if any(self._open[id] for id in folded) else sections

    @contextlib.contextmanager
    def _painter(self, place: str, box: Box) -> Iterator[WidgetPainter]:
        hovered = self._held.widget if isinstance(self._held, Target) else self._hovered or {}
        canvas = self._canvas.within(box)
        yield (painter := WidgetPainter(canvas, self._theme, hovered.get("id"), self.focus, self._typed))
        for target in painter.targets:
            target.widget["place"] = place
        self.targets += painter.targets

    def _paint_column(self, name: str, box: Box, sections: list[Any]) -> None:
        self._scrolled[name] = max(self._scrolled[name], 0)
        inner = Box(box.left + 14, box.top + 10 - self._scrolled[name], box.right - 16, math.inf)
        y = inner.top
        with self._painter(name, box) as painter:
            for one in sections:
                is_open = self._open.get(one["id"], True)
                if one["title"]:
                    heading = {"type": "section", "id": f"section {one['id']}", "section": one["id"], "doc": ""}
                    heading |= {"label": one["title"], "value": is_open}
                    y = painter.heading(heading, inner._replace(top=y), is_first=y == inner.top)
                if is_open:
                    y = painter.column(one["widgets"], inner._replace(top=y)) + 4
        self._scroll(name, box, y - inner.top + 14, painter.targets)

    def _scroll(self, name: str, box: Box, length: float, targets: list[Target]) -> None:
        """Keep a column within its length, bring a widget into view, and show how far it is scrolled."""
        scrolled = self._scrolled[name]
        for target in (one for one in targets if one.widget["id"] == self._reveal):
            room = min(380 if target.widget["type"] == "section" else 60, box.height - 20)
            scrolled += min(max(target.box.top + room - box.bottom, 0), target.box.top - 10)
            self._reveal = None
            break
        scrolled = min(max(scrolled, 0), max(length - box.height, 0))
        if scrolled != self._scrolled[name]:
            self._scrolled[name], self._panel_of, self._panel_time = scrolled, -1, 0.0
        if length > box.height:
            x, top = box.right - 6, box.top + scrolled / length * box.height
            self._canvas.lines([x, top + 6, x, top + box.height**2 / length - 6], self._theme.rule, 4)

    def _paint_bar(self, widgets: list[Widget]) -> None:
        """Buttons take the room that they need, and sliders share the rest: the last has most."""
        canvas, theme, (*_, right, bottom) = self._canvas, self._theme, self._canvas.box
        canvas.fill(Box(0, bottom - _BAR, right, bottom - _BAR + 1), theme.rule)
        sliders = [widget for widget in widgets if widget["type"] == "slider"]
        free = right - 2 * _GAP - sum(button_width(one) + 6 for one in widgets if one not in sliders) + 6
        x, top = float(_GAP), bottom - _BAR + 10
        with self._painter("bar", canvas.box) as painter:
            for widget in widgets:
                if widget not in sliders:
                    painter.button(widget, box := Box(x, top, x + button_width(widget), top + ROW))
                    x = box.right + 6
                    continue
                width = free if widget is sliders[-1] and len(sliders) > 1 else min(max(free * 0.3, 170), 290)
                box, x, free = Box(x + 8, top, x + width - 8, top + ROW), x + width, free - width
                taken = canvas.text(box.left, box.centre[1], widget["label"], theme.muted, 12) if right >= 900 else -6
                words = max(text_width(widget["text"], 12), text_width("1,000 ticks/s", 12))
                canvas.text(box.right - words, box.centre[1], widget["text"], theme.ink, 12)
                painter.track(widget, box._replace(left=box.left + taken + 8, right=box.right - words - 10))

    def _paint_hint(self) -> None:
        """The last line: why something was refused, or what the widget under the pointer or the focus is for."""
        focused = self._find(self.focus)
        widget = focused.widget if focused else self._hovered
        text = "Tab goes from control to control. H lists the keys, and Q closes the window."
        if widget and widget["type"] != "section":
            key = {" ": "Space"}.get(widget.get("key", ""), widget.get("key", "").title())
            label = widget["label"] + f" ({key})" * bool(key)
            text = ": ".join(filter(None, [label, widget["doc"]])) if key or widget["doc"] else text
        colour = tone_colour(self._theme, "error" if self.refusal else "muted")
        *_, right, bottom = self._canvas.box
        self._canvas.text(_GAP + 2, bottom - 14, shortened(self.refusal or text, right - 2 * _GAP, 11), colour, 11)

    def _paint_list(self, target: Target, marked: int) -> None:
        canvas, theme, options = self._canvas, self._theme, target.widget["options"]
        count = min(len(options), int(canvas.box.height - 16) // _OPTION, 18)
        first = min(max(marked - count // 2, 0), len(options) - count)
        width = min(max(target.box.width, *(text_width(one, 12) + 24 for one in options[first : first + count])), 420)
        left = min(target.box.left, canvas.box.right - width - 8)
        top = max(min(target.box.bottom + 3, canvas.box.bottom - count * _OPTION - 8), 8)
        box = Box(left, top, left + width, top + count * _OPTION)
        canvas.fill(box, theme.floor)
        canvas.outline(box, theme.muted)
        self._options = []
        for row, option in enumerate(options[first : first + count]):
            line = box._replace(top=top + row * _OPTION, bottom=top + (row + 1) * _OPTION)
            if first + row == marked or line.holds(*self._pointer):
                canvas.fill(line, mix(theme.floor, theme.accent, 0.3 if first + row == marked else 0.14))
            canvas.text(left + 11, line.centre[1], shortened(option, width - 20, 12), theme.ink, 12)
            self._options.append((line, option))
        if count < len(options):
            x, scale = box.right - 4, box.height / len(options)
            canvas.lines([x, top + first * scale + 3, x, top + (first + count) * scale - 3], theme.muted, 3)


def _chosen(choice: Widget) -> int:
    return choice["options"].index(choice["value"]) if choice["value"] in choice["options"] else 0


def _as_number(text: str) -> Any:
    """Or the text, for the session to refuse."""
    for kind in int, float:
        with contextlib.suppress(ValueError):
            return kind(text)
    return text
