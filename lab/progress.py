"""How long work says how far it has come."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Update(NamedTuple):
    """`done` of `total` generations, ticks or runs. The first comes as soon as the folder can be resumed."""

    folder: Path | None
    unit: str
    done: int
    total: int
    note: str = ""


Progress = Callable[[Update], object]


def quiet(update: Update) -> None:
    """The `progress` that shows nothing."""
