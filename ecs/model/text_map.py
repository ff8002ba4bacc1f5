"""A grid drawn as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import EcotopeError, at_caller
from ..files import read_text
from ..views.kind import Kind
from .spaces import Grid
from .systems import Data, System, system


@system
def place_from_map(kind: Kind, cells: Data) -> None:
    for i in range(0, len(cells), 2):
        kind.spawn((int(cells[i]), int(cells[i + 1])))


@dataclass(frozen=True)
class TextMap:
    """Give a scenario `space=world_map.grid` and `setup=[world_map.setup]`."""

    grid: Grid
    setup: list[System]


def text_map(source: str | Path, legend: Mapping[str, str | None], *, wrap: bool = False) -> TextMap:
    """A map from text or from a file's Path. `legend` gives each character's kind, or None for an empty cell."""
    text = read_text(source, "map") if isinstance(source, Path) else source
    lines = _rows_of(text, indented=not isinstance(source, Path), spaces_count=" " in legend)

    def refuse(number: int, problem: str) -> EcotopeError:
        message = f"line {number} of the map: {problem}"
        return EcotopeError(f"{source}, {message}") if isinstance(source, Path) else at_caller(message)

    if not lines:
        raise refuse(1, "the map is empty.")
    width = len(lines[0][1])
    cells: dict[str, list[int]] = {kind: [] for kind in legend.values() if kind}
    for y, (number, line) in enumerate(lines):
        if len(line) != width:
            raise refuse(number, f"it has {len(line)} cells and the first has {width}. Make all lines equally long.")
        for x, character in enumerate(line):
            if character not in legend:
                fix = "To read a file, pass a Path." if "." in line and len(lines) == 1 else "Add it, or mend the map."
                raise refuse(number, f"{character!r} in column {x + 1} is not in the legend {list(legend)}. {fix}")
            if kind := legend[character]:
                cells[kind] += (x, y)
    return TextMap(
        Grid(width, len(lines), wrap), [place_from_map.using(kind=kind, cells=at) for kind, at in cells.items()]
    )


def _rows_of(text: str, indented: bool, spaces_count: bool) -> list[tuple[int, str]]:
    """The map's lines with their numbers, without the blank lines around it or the margin of a string in code."""
    lines = text.removeprefix("\ufeff").splitlines()
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    if spaces_count and not indented:  # in a file, spaces at the start of a line are cells
        margin = 0
    lines = [line[margin:] if spaces_count else line[margin:].rstrip() for line in lines]
    filled = [i for i, line in enumerate(lines) if line]
    return [(i + 1, lines[i]) for i in range(filled[0], filled[-1] + 1)] if filled else []
