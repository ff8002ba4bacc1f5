"""Painting a session's widgets for the window. It knows their sorts, and not what any of them means."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .brain_picture import brain_height, paint_brain
from .canvas import Box, Canvas, shortened, text_width, wrapped
from .charts import paint_bars, paint_curves
from .colours import Theme, from_css, is_dark, mix
from .legend import number

Widget = dict[str, Any]

ROW = 24
"""The height of a button or a field."""
_TEXT, _SMALL, _LINE, _CHART = 12, 11, 17, 124
_MOST_LINES = 14  # of one text
_TONES = {"good": ("#5fd38d", "#17753f"), "error": ("#ff8a80", "#c0271d")}  # on dark, and on light


class Target(NamedTuple):
    """Where a widget takes the pointer. Its `part` is "whole", or a slider's "track" or "value"."""

    box: Box
    widget: Widget
    part: str = "whole"


class WidgetPainter:
    """Paints one column, or the bar, and lists its `targets`. A method is given a top, and gives the bottom."""

    def __init__(self, canvas: Canvas, theme: Theme, hovered: str | None, focus: str | None, typed: str | None) -> None:
        """`typed` is what has been typed so far into the widget that has the focus."""
        self._canvas, self._theme, self._hovered, self._focus, self._typed = canvas, theme, hovered, focus, typed
        self.targets: list[Target] = []

    def column(self, widgets: list[Widget], box: Box) -> float:
        y, x = box.top, box.left  # buttons go side by side
        for widget in widgets:
            if widget["type"] == "button":
                width = min(button_width(widget), box.width)
                x, y = (x, y - ROW - 6) if box.left < x <= box.right - width else (box.left, y)
                self.button(widget, Box(x, y, x + width, y + ROW))
                x, y = x + width + 6, y + ROW + 6
            else:
                paint: Callable[[Widget, Box], float] = getattr(self, f"_{widget['type']}")
                x, y = box.left, paint(widget, box._replace(top=y)) + (2 if widget["type"] == "text" else 6)
        return y

    def heading(self, widget: Widget, box: Box, is_first: bool) -> float:
        """A section's title, as a widget whose value is whether it is open."""
        canvas, theme, box = self._canvas, self._theme, box._replace(bottom=box.top + 30)
        canvas.fill(box._replace(bottom=box.top + (not is_first)), theme.rule)
        colour = theme.accent if widget["id"] in (self._hovered, self._focus) else theme.muted
        canvas.marks("triangle", box.left + 5, box.top + 16, 4, colour, 90 if widget["value"] else 0)
        title = shortened(widget["label"][:1].upper() + widget["label"][1:], box.width - 18, 13)
        width = canvas.text(box.left + 17, box.top + 16, title, theme.ink, 13)
        if widget["id"] == self._focus:
            canvas.fill(Box(box.left + 17, box.top + 25, box.left + 17 + width, box.top + 27), theme.accent)
        self.targets.append(Target(box, widget))
        return box.bottom + 2 * widget["value"]

    # Controls

    def button(self, widget: Widget, box: Box) -> None:
        self._face(widget, box)
        self._canvas.text(*box.centre, shortened(widget["label"], box.width - 14, _TEXT), self._ink(widget), _TEXT, 0.5)

    def track(self, widget: Widget, box: Box) -> None:
        """A slider without its words."""
        canvas, theme, y = self._canvas, self._theme, box.centre[1]
        share = (widget["value"] - widget["min"]) / ((widget["max"] - widget["min"]) or 1)
        x, colour = box.left + 7 + share * (box.width - 14), theme.rule if widget.get("disabled") else theme.accent
        canvas.lines([box.left + 2, y, box.right - 2, y], theme.rule, 4)
        canvas.lines([box.left + 2, y, x, y], colour, 4)
        if widget["id"] in (self._focus, self._hovered) and not widget.get("disabled"):
            canvas.lines([x, y, x, y], colour, 21, 0.5 if widget["id"] == self._focus else 0.2)
        canvas.lines([x, y, x, y], colour, 13)
        self.targets.append(Target(box, widget, "track"))

    def _slider(self, widget: Widget, box: Box) -> float:
        line = box._replace(bottom=box.top + 18)
        if self._is_typed_in(widget):
            taken = self._field(widget, line._replace(left=box.right - 96), "").width
        else:
            taken = self._canvas.text(box.right, line.centre[1], widget["text"], self._ink(widget), _TEXT, align=1)
        self._label(widget, line._replace(right=box.right - taken - 8))
        self.targets.append(Target(line, widget, "value"))
        self.track(widget, box._replace(top=line.bottom, bottom=line.bottom + 16))
        return line.bottom + 14

    def _number(self, widget: Widget, box: Box) -> float:
        line = box._replace(bottom=box.top + ROW)
        shown = "" if widget["value"] is None else str(widget["value"])
        field = self._field(widget, line._replace(left=box.right - 110), shown)
        self._label(widget, line._replace(right=field.left - 8))
        return line.bottom

    def _choice(self, widget: Widget, box: Box) -> float:
        line = box._replace(bottom=box.top + ROW)
        taken = self._label(widget, line._replace(right=box.centre[0]))
        field = line._replace(left=box.left + max(taken + 10, 66))
        self._face(widget, field)
        text = shortened(widget["value"], field.width - 34, _TEXT)
        self._canvas.text(field.left + 11, field.centre[1], text, self._ink(widget), _TEXT)
        self._canvas.marks("triangle", field.right - 13, field.centre[1], 3.5, self._theme.muted, 90)
        return line.bottom

    def _switch(self, widget: Widget, box: Box) -> float:
        canvas, theme, line = self._canvas, self._theme, box._replace(bottom=box.top + 20)
        knob = Box(box.right - 32, box.top + 2, box.right, box.top + 18)
        self._label(widget, line._replace(right=knob.left - 8))
        if widget["id"] == self._focus:
            canvas.pill(knob.inset(-3), mix(theme.page, theme.accent, 0.5))
        canvas.pill(knob, theme.accent if widget["value"] and not widget.get("disabled") else theme.rule)
        x = knob.right - 8 if widget["value"] else knob.left + 8
        canvas.lines([x, knob.centre[1]] * 2, theme.floor if widget["value"] else theme.muted, 11)
        self.targets.append(Target(line, widget))
        return line.bottom

    def _field(self, widget: Widget, box: Box, shown: str) -> Box:
        self._face(widget, box)
        shown = f"{self._typed}|" if self._is_typed_in(widget) else shown
        text = shortened(shown, box.width - 20, _TEXT)
        self._canvas.text(box.right - 10, box.centre[1], text, self._ink(widget), _TEXT, align=1)
        return box

    def _face(self, widget: Widget, box: Box) -> None:
        theme, is_hovered = self._theme, widget["id"] == self._hovered and not widget.get("disabled")
        if widget["id"] == self._focus:
            self._canvas.pill(box.inset(-2), theme.accent)
        self._canvas.pill(box, theme.rule if is_hovered else theme.field)
        self.targets.append(Target(box, widget))

    def _label(self, widget: Widget, box: Box) -> float:
        note = f"  {widget['note']}" if widget.get("note") else ""
        label = shortened(widget["label"], box.width, _TEXT)
        taken = self._canvas.text(box.left, box.centre[1], label, self._ink(widget), _TEXT)
        if note and taken + text_width(note, 10) <= box.width:
            taken += self._canvas.text(box.left + taken, box.centre[1] + 1, note, self._theme.muted, 10)
        elif note:
            taken += self._canvas.text(box.left + taken, box.centre[1], " ↻", self._theme.muted, 10)
        return taken

    def _ink(self, widget: Widget) -> int:
        return mix(self._theme.muted, self._theme.page, 0.3) if widget.get("disabled") else self._theme.ink

    def _is_typed_in(self, widget: Widget) -> bool:
        return self._typed is not None and widget["id"] == self._focus

    # Displays

    def _text(self, widget: Widget, box: Box) -> float:
        tone = widget["tone"]
        size, height = (20, 26) if tone == "strong" else (_TEXT, _LINE)
        lines = wrapped(widget["text"], box.width, size)
        lines = lines if len(lines) <= _MOST_LINES else (*lines[: _MOST_LINES - 4], "…", *lines[-3:])
        for at, line in enumerate(lines):
            self._canvas.text(box.left, box.top + (at + 0.5) * height, line, tone_colour(self._theme, tone), size)
        return box.top + len(lines) * height

    def _table(self, widget: Widget, box: Box) -> float:
        y = self._title(widget, box)
        for name, *values in widget["rows"]:
            if self._shows(y, _LINE):
                value = shortened(
                    "   ".join(values), box.width - min(text_width(name, _SMALL), box.width * 0.45) - 8, _SMALL
                )
                taken = self._canvas.text(box.right, y + _LINE / 2, value, self._theme.ink, _SMALL, align=1)
                name = shortened(name, box.width - taken - 6, _SMALL)
                self._canvas.text(box.left, y + _LINE / 2, name, self._theme.muted, _SMALL)
            y += _LINE
        return y

    def _legend(self, widget: Widget, box: Box, size: int = _TEXT) -> float:
        """Each entry has room for a longer number, so that nothing moves as the numbers change."""
        canvas, theme, x, y = self._canvas, self._theme, box.left, box.top + 10
        for entry in widget["entries"]:
            label, count = shortened(entry["label"], box.width * 0.6, size), entry.get("count")
            width = 17 * bool(entry.get("shape")) + text_width(label, size) + 10
            if entry.get("ramp"):
                width += 120
            elif count is not None:
                width += text_width(" " + "0" * max(len(number(count, 3)), 6), size)
            x, y = (box.left, y + 19) if box.left < x > box.right + 10 - width else (x, y)
            at, x = x, x + width
            if shape := entry.get("shape"):
                self._paint_mark(shape, at + 6, y, from_css(entry["colour"]))
                at += 17
            at += canvas.text(at, y, f"{label} ", theme.ink, size)
            if count is not None:
                canvas.text(at, y, number(count, 3), theme.muted, size)
            if entry.get("ramp"):
                at += canvas.text(at, y, f"{entry['low']} ", theme.muted, size)
                for colour in entry["ramp"]:
                    canvas.fill(Box(at, y - 4, at := at + 3, y + 4), from_css(colour))
                canvas.text(at, y, f" {entry['high']}", theme.muted, size)
        return y + 10 if widget["entries"] else box.top

    def _paint_mark(self, shape: str, x: float, y: float, colour: int) -> None:
        if shape == "line":
            return self._canvas.lines([x - 5, y, x + 5, y], colour, 3)
        degrees = 0 if shape in ("boid", "agent") else -90
        if self._theme.legible(colour) != colour:
            self._canvas.marks(shape, x, y, 6.5, self._theme.muted, degrees)
        self._canvas.marks(shape, x, y, 5.3, colour, degrees)

    def _curves(self, widget: Widget, box: Box) -> float:
        keys = [line | {"shape": "line", "count": line["y"][-1] if line["y"] else None} for line in widget["lines"]]
        top = self._legend({"entries": keys}, box._replace(top=self._title(widget, box)), _SMALL)
        chart = box._replace(top=top, bottom=top + _CHART)
        if self._shows(top, _CHART):
            lines = [(from_css(line["colour"]), np.array(line["y"], float)) for line in widget["lines"]]
            x, marks = np.array(widget["x"], float), [mark["x"] for mark in widget["marks"]]
            paint_curves(self._canvas, chart, self._theme, x, lines, marks, widget["x_label"])
        return chart.bottom

    def _bars(self, widget: Widget, box: Box) -> float:
        top = self._title(widget, box)
        chart, colour = box._replace(top=top, bottom=top + _CHART), from_css(widget["colour"])
        paint_bars(self._canvas, chart, self._theme, widget["edges"], widget["counts"], colour, widget["names"])
        return chart.bottom

    def _graph(self, widget: Widget, box: Box) -> float:
        top, height = self._title(widget, box) + 2, brain_height(widget)
        if self._shows(top, height):
            paint_brain(self._canvas, box._replace(top=top, bottom=top + height), self._theme, widget)
        return top + height

    def _title(self, widget: Widget, box: Box) -> float:
        if not widget["label"]:
            return box.top
        self._canvas.text(box.left, box.top + 9, shortened(widget["label"], box.width, _TEXT), self._theme.ink, _TEXT)
        return box.top + 19

    def _shows(self, top: float, height: float) -> bool:
        return top < self._canvas.clip[3] and top + height > self._canvas.clip[1]


def button_width(widget: Widget) -> int:
    return max(text_width(widget["label"], _TEXT) + 22, 58)


def tone_colour(theme: Theme, tone: str) -> int:
    if tone in _TONES:
        return from_css(_TONES[tone][not is_dark(theme.floor)])
    return theme.muted if tone == "muted" else theme.ink
