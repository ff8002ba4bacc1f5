"""What scenarios, worlds and columns show in `print` and in a notebook."""

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..model.components import Field
from ..model.model import Model
from ..model.systems import step_name
from ..views.parts import PartKey, kind_key
from .export import flat_columns
from .storage import Storage

_EDGE_ROWS, _MOST_COLUMNS = 5, 12


class Summary(NamedTuple):
    title: str
    lines: Sequence[Sequence[str]]
    """The first cell of each says what the line is. With `headed`, the first line says what each column is."""
    headed: bool = False

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.lines, strict=True)]
        align = str.rjust if self.headed else str.ljust
        return "\n  ".join([self.title, *("  ".join(map(align, line, widths)).rstrip() for line in self.lines)])

    def html(self) -> str:
        def cell(line: int, column: int, text: str) -> str:
            tag = "th" if not column or (self.headed and not line) else "td"
            return f'<{tag} style="text-align: {"right" if self.headed else "left"}">{html.escape(text)}</{tag}>'

        lines = ("".join(cell(y, x, text) for x, text in enumerate(line)) for y, line in enumerate(self.lines))
        table = "".join(f"<tr>{line}</tr>" for line in lines)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(self.title)}</b><table>{table}</table></div>'
        )


class Summarised:
    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()


def of_scenario(model: Model, description: str, setup: Sequence[Any], systems: Sequence[Any]) -> Summary:
    lines = [("space", repr(model.space))] if model.space else []
    lines += [(f"kind {kind}", _listed(cls.__name__ for cls in rows.components)) for kind, rows in model.rows.items()]
    for name, relation in model.links.items():
        ends = (" to " if relation.directed else " with ").join(relation.kinds)
        lines.append((f"links {name}", _listed([ends, *relation.columns])))
    parts = {"layers": model.layers, "setup": map(step_name, setup), "systems": map(step_name, systems)}
    lines += [(name, text) for name, part in (parts | {"series": model.series}).items() if (text := _listed(part))]
    groups: dict[str, list[str]] = {}
    for key, value in model.settings.flat().items():
        group, _, name = key.partition(".")
        groups.setdefault(group, []).append(f"{name}={value!r}")
    lines += [(f"settings {name}", _listed(group)) for name, group in groups.items() if name not in ("space", "limits")]
    return Summary(f"Scenario: {description}" if description else "Scenario", lines)


def of_world(storage: Storage, seed: int) -> Summary:
    """It only reads, since a debugger may ask part-way through a system."""
    title = f"World with seed {seed} at tick {storage.done.max():,}"
    if storage.count > 1:
        title += f", in {storage.count:,} arenas"
    if stopped := np.count_nonzero(storage.stopped):
        title += f", of which {stopped:,} stopped" if storage.count > 1 else ", stopped"
    return Summary(title + ", not set up" * bool(storage.fresh.all()), list(_contents(storage)))


def _contents(storage: Storage) -> Iterator[tuple[str, str]]:
    for kind in storage.model.rows:
        yield kind, f"{storage.column(kind_key(kind), '_living').sum():,} alive"
    for key in storage.layout.keys("links"):
        yield key.name, f"{(storage.column(key, '_total') - storage.column(key, '_removed')).sum():,} links"
    for name in storage.model.layers:
        cells = storage.layers[PartKey("layer", name)]
        with np.errstate(all="ignore"):
            yield name, f"from {cells.min():g} to {cells.max():g}, mean {cells.mean():g}"


def of_columns(title: str, rows: np.ndarray, fields: Mapping[str, Field]) -> Summary:
    """The first and last rows, under their ids."""
    cut = len(rows) > 2 * _EDGE_ROWS
    shown = rows[np.r_[:_EDGE_ROWS, -_EDGE_ROWS:0]] if cut else rows
    table = {"id": shown["id"], **flat_columns(shown, fields)}
    columns = [[name, *map(_cell, values.tolist())] for name, values in list(table.items())[:_MOST_COLUMNS]]
    lines = list(zip(*columns, strict=True))
    if cut:
        lines.insert(1 + _EDGE_ROWS, ("...",) * len(columns))
    more = f", with {len(table) - len(columns)} more columns" * (len(table) > len(columns))
    return Summary(f"{title}: {len(rows):,} alive{more}", lines, headed=True)


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _listed(words: Any) -> str:
    return ", ".join(words)
