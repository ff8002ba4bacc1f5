"""How a kind or a layer is drawn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    colour: str | None = None
    shape: str | None = None
    size: float | None = None
