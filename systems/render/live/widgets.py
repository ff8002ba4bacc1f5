"""The few sorts of widget that every front end can paint, as JSON data, and the values that each control takes.

A control also holds what it does, as "do". A costly display stands in its section as a function that gives widgets.
`shown` leaves only the data.
"""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ....ecs import EcotopeError, unknown

Widget = dict[str, Any]
Section = dict[str, Any]
Entry = Widget | Callable[[], Iterable[Widget]]


def section(id: str, title: str, widgets: Iterable[Entry], place: str = "right", open: bool = True) -> Section:
    """`place` is "left", "right" or "bar". A front end follows `open` whenever that changes."""
    return {"id": id, "title": title, "place": place, "open": open, "widgets": list(widgets)}


def _widget(type: str, id: str, label: str, /, **more: Any) -> Widget:
    """Any may have a `doc`, a `key` that works it, a `note` after its label, and be `disabled`."""
    return {"type": type, "id": id, "label": label, "doc": "", **more}


# Controls


def button(id: str, label: str, do: Callable[[], object], **more: Any) -> Widget:
    return _widget("button", id, label, do=do, **more)


def switch(id: str, label: str, value: bool, do: Callable[[bool], object], **more: Any) -> Widget:
    return _widget("switch", id, label, value=value, do=do, **more)


def choice(id: str, label: str, value: str, options: Iterable[str], do: Callable[[str], object], **more: Any) -> Widget:
    return _widget("choice", id, label, value=value, options=list(options), do=do, **more)


def number(id: str, label: str, value: float | None, do: Callable[[Any], object], **more: Any) -> Widget:
    return _widget("number", id, label, value=value, do=do, **{"min": None, "max": None, "whole": False} | more)


def slider(
    id: str, label: str, value: float, span: tuple[float, float, float], do: Callable[[Any], object], **more: Any
) -> Widget:
    """`span` is the ends and the step. An `exact` one also takes a typed number, which may lie beyond its ends."""
    more = {"text": f"{value:,.10g}", "exact": False, **dict(zip(("min", "max", "step"), span, strict=True))} | more
    return _widget("slider", id, label, value=value, do=do, **more)


def work(control: Widget, message: Mapping[str, Any]) -> None:
    """Do what a control does with a message's value, if that is one that it takes."""
    name, value = control["label"], message.get("value")
    if control.get("disabled"):
        raise EcotopeError(f"{name!r} cannot be used now. {control['doc']}".strip())
    match control["type"]:
        case "button":
            return control["do"]()
        case "switch" if not isinstance(value, bool):
            raise EcotopeError(f"{name!r} is true or false, not {reprlib.repr(value)}.")
        case "choice" if not (isinstance(value, str) and value in control["options"]):
            raise EcotopeError(unknown(f"choice of {name!r}:", str(value)[:80], control["options"]))
        case "slider" | "number":
            is_whole = control.get("whole") or type(control.get("step")) is int
            low, high = (None, None) if control.get("exact") else (control["min"], control["max"])
            value = checked_number(repr(name), value, low, high, is_whole)
    control["do"](value)


def next_value(control: Widget) -> Any:
    """What its key sets it to."""
    if options := control.get("options"):
        return options[(options.index(control["value"]) + 1) % len(options)]
    return not control.get("value")


def checked_number(what: str, value: Any, low: float | None, high: float | None, whole: bool = False) -> Any:
    if type(value) not in (int, float) or not abs(value) < 1e300 or (whole and value % 1):
        raise EcotopeError(f"{what} takes a {'whole' if whole else 'finite'} number, not {reprlib.repr(value)}.")
    if low is not None and value < low:
        raise EcotopeError(f"{what} is at least {low:,}, not {value:g}.")
    if high is not None and value > high:
        raise EcotopeError(f"{what} is at most {high:,}, not {value:g}.")
    return int(value) if whole else value


# Displays


def text(id: str, text: str, tone: str = "plain") -> Widget:
    """The other tones are "strong", "muted", "good" and "error"."""
    return _widget("text", id, "", text=text, tone=tone)


def table(id: str, label: str, rows: Iterable[Sequence[str]]) -> Widget:
    return _widget("table", id, label, rows=[list(row) for row in rows])


def legend(id: str, entries: Iterable[Mapping[str, Any]]) -> Widget:
    """An entry has a `label`, and any of a `colour` and a `shape`, a `count`, and a `ramp` from `low` to `high`."""
    blank = dict.fromkeys(("colour", "shape", "count", "ramp"))
    return _widget("legend", id, "", entries=[blank | dict(entry) for entry in entries])


def curves(
    id: str,
    label: str,
    x: Any,
    lines: Iterable[tuple[str, str, Any]],
    marks: Iterable[tuple[float, str]] = (),
    x_label: str = "tick",
) -> Widget:
    """A line is a label, a colour and a y for each x. A mark is an x and a label."""
    listed = [{"label": name, "colour": colour, "y": finite(y)} for name, colour, y in lines]
    marked = [{"x": at, "label": name} for at, name in marks]
    return _widget("curves", id, label, x=finite(x), x_label=x_label, lines=listed, marks=marked)


def bars(id: str, label: str, edges: Any, counts: Any, colour: str, names: list[str] | None = None) -> Widget:
    return _widget("bars", id, label, edges=finite(edges), counts=list(map(int, counts)), colour=colour, names=names)


def graph(id: str, label: str, nodes: list[Any], links: list[Any], outlines: list[Any]) -> Widget:
    """Places lie in the unit square, with y down. A link names its nodes by their positions in the list."""
    return _widget("graph", id, label, nodes=nodes, links=links, outlines=outlines)


def finite(values: Any) -> list[float | None]:
    """JSON has no NaN and no infinity."""
    values = np.asarray(values, float)
    return values.tolist() if np.isfinite(values).all() else [v if math.isfinite(v) else None for v in values.tolist()]


def shown(one: Section) -> Section:
    widgets = (widget for entry in one["widgets"] for widget in (entry() if callable(entry) else [entry]))
    return one | {"widgets": [{name: part for name, part in widget.items() if name != "do"} for widget in widgets]}
