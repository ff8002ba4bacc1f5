"""The parts that a page is made of. They hold plain text, which only the template turns into HTML."""

import base64
import contextlib
import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from matplotlib.figure import Figure
from PIL import Image

from ...ecs import EcotopeError
from ..store.privacy import without_folders
from ..store.records import Missing
from ..wording import number as plain_number

MOST_ROWS = 300
_LARGEST_FILM = 8 << 20


class Tile(NamedTuple):
    """A headline figure."""

    label: str
    value: str
    remark: str = ""


class Cell(NamedTuple):
    text: str
    tint: float = 0.0
    strong: bool = False


@dataclass
class Table:
    kind: ClassVar = "table"
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    words: int = 1
    """How many columns hold words. The rest hold numbers."""
    span: str = "half"
    """Of the page's width: "half", "broad" or "wide"."""

    def __post_init__(self) -> None:
        if len(self.rows) > MOST_ROWS:
            self.caption += f" These are the first {MOST_ROWS} of {len(self.rows):,} rows."
        self.rows = [[c if isinstance(c, Cell) else Cell(str(c)) for c in row] for row in self.rows[:MOST_ROWS]]


@dataclass
class Picture:
    kind: ClassVar = "picture"
    contents: str
    """In base 64."""
    size: tuple[int, int]
    title: str
    caption: str
    span: str
    titled: bool
    """Whether the title is in the picture."""
    format: str = "png"


@dataclass
class Note:
    kind: ClassVar = "note"
    text: str


Block = Table | Picture | Note


@dataclass
class Section:
    title: str
    blocks: list[Block]


@dataclass
class PageContents:
    """What one kind of folder puts on the page."""

    subject: str
    tiles: list[Tile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)

    def add(self, title: str, blocks: Iterable[Block | None]) -> None:
        if kept := [block for block in blocks if block and not (isinstance(block, Table) and not block.rows)]:
            self.sections.append(Section(title, kept))


def picture(title: str, caption: str, draw: Callable[..., Figure], *arguments: Any) -> Picture | Note | None:
    """Nothing if the folder has no data for it, and a note if the data is damaged."""
    try:
        figure = draw(*arguments)
    except Missing:
        return None
    except EcotopeError as error:
        return Note(without_folders(f"{title}: {error}"))
    contents = io.BytesIO()
    figure.savefig(contents, format="png", dpi=max(figure.dpi, 140), metadata={"Software": None})
    encoded, size = base64.b64encode(contents.getvalue()).decode(), figure.canvas.get_width_height()
    span = "wide" if figure.get_figwidth() > 9.5 else "broad" if figure.get_figwidth() > 7.5 else "half"
    return Picture(encoded, size, title, caption, span, bool(figure.get_suptitle()))


def film(title: str, caption: str, folder: Path, name: str) -> Picture | Note | None:
    """A GIF as it was stored. Nothing if there is none, and a note if it is damaged."""
    if not (file := {file.stem: file for file in folder.glob("*.gif")}.get(name)):
        return None
    with contextlib.suppress(OSError, EOFError, Image.DecompressionBombError), Image.open(file, formats=["GIF"]) as gif:
        if file.stat().st_size <= _LARGEST_FILM and (contents := file.read_bytes()).endswith(b"\0;"):
            return Picture(base64.b64encode(contents).decode(), gif.size, title, caption, "half", False, "gif")
    return Note(f"{title}: {file.name} is damaged. Restore it from a copy.")


def number(value: float | None, sign: str = "") -> str:
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    return plain_number(value, sign).replace("-", "\N{MINUS SIGN}")


def estimate(mean: float | None, stderr: float | None) -> str:
    """Both to the second digit of the error."""
    if mean is None or not stderr or not 1e-6 < stderr < 1e12:
        return number(mean)
    digits = max(1 - math.floor(math.log10(stderr)), 0)
    return f"{mean:,.{digits}f} ± {stderr:,.{digits}f}".replace("-", "\N{MINUS SIGN}")
