"""One row of a table. A layout adds the kind's components as attributes: `me.energy.value`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .arena import InArena
from .blob import BlobView
from .heredity import Heredity
from .memory import copy_bytes
from .view import Maker, Slot, as_rule, effect, locate

_KEPT = "The engine keeps it."


class Entity(Heredity):
    """An entity: its components by name, its history, and what can be done to it."""

    _is_entity = True
    _id = Slot()
    _parent = Slot()
    _born = Slot(np.int32)
    _stamp = Slot(np.int32)  # one more than the tick of its last claim; once dead, the tick of its death
    _seat = Slot(np.int32)
    _alive = Slot(np.uint8)
    _bred = Slot(np.bool_)
    _birth_cause = Slot(np.uint8)
    _death_cause = Slot(np.uint8)

    id = Slot(offset=0, locked=_KEPT)
    """Unique in its arena, from 1, and never used again."""
    parent = Slot(offset=8, locked=_KEPT)
    """The id of the entity that it was copied, bred or changed from, or 0."""
    born = Slot(np.int32, 16, locked=_KEPT)
    seat = Slot(np.int32, 24, locked=_KEPT)
    """Its number among those of its kind made during set-up, or -1."""
    bred = Slot(np.bool_, 29, locked=_KEPT)
    """Whether `breed` made it."""

    @property
    @effect("read", "alive")
    def alive(self) -> bool:
        return self._alive != 0

    @property
    def age(self) -> int:
        return self._arena._tick - self._born

    def __eq__(self, other: Any) -> bool:
        if other is None:
            return False
        return self._id == other._id

    def __ne__(self, other: Any) -> bool:
        return not self.__eq__(other)

    def __hash__(self) -> int:
        return self._id

    def __bool__(self) -> bool:
        return True

    @effect("write", "alive")
    @effect("use", "commit")
    def kill(self) -> bool:
        """Hide it at once, and remove it after this system. False if it was dead already."""
        if self._alive == 0:
            return False
        self._alive = 0
        self._stamp = self._arena._tick
        self._death_cause = self._arena._cause
        self._table._bury(self._at)
        return True

    @effect("write", "claim")
    def claim(self) -> bool:
        """True for the first to ask in this tick, so that a contested entity goes to one claimant."""
        if self._alive == 0 or self._stamp == self._arena._tick + 1:
            return False
        self._stamp = self._arena._tick + 1
        return True

    def copy(self) -> Any:
        """Queue the birth of an exact copy, and return it."""
        child = self._table._add(self._at)
        child._parent = self._id
        child._separate_blobs()
        child._appear(True)
        return child

    def become(self, kind: Any) -> Any:
        """Die, and return a new entity of another kind that keeps the components which both kinds have."""
        successor = kind._add(kind._template)
        successor._parent = self._id
        for piece, source, size in self._pieces:
            for other, target, _ in successor._pieces:
                if piece == other:
                    copy_bytes(successor._at + target, self._at + source, size)
        successor._separate_blobs()
        successor._appear(True)
        self.kill()
        return successor

    def _appear(self, present: bool) -> None:
        """Entities on a grid count themselves in and out of their cell."""

    def _separate_blobs(self) -> None:
        """Kinds with blobs copy them."""

    def _release_blobs(self) -> None:
        """Kinds with blobs free them."""


class WithBlobs(InArena):
    """`_blobs` holds the offset of each."""

    _blob = Maker(BlobView)

    def _separate_blobs(self) -> None:
        for offset in self._blobs:
            self._blob(self._at + offset)._separate()

    def _release_blobs(self) -> None:
        for offset in self._blobs:
            self._blob(self._at + offset)._release()


class Placed(InArena):
    """An entity that has a Position is a place."""

    def _locate(self) -> tuple[Any, Any]:
        return self.position._locate()

    def _appear(self, present: bool) -> None:
        self.position._space._occupy(self.position._x, self.position._y, 1 if present else -1)


class PositionView(InArena):
    """Every store wraps or clamps the value into the space, and keeps the kind's index true. It reads as `(x, y)`."""

    def __eq__(self, other: Any) -> bool:
        return self._locate() == (other._locate() if isinstance(other, PositionView) else other)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._locate())

    def __getitem__(self, index: int) -> Any:
        return self._locate()[index]

    def __len__(self) -> int:
        return 2

    @property
    def x(self) -> Any:
        return self._read_x

    @x.setter
    def x(self, x: Any) -> None:
        self._place(x, self._y)

    @property
    def y(self) -> Any:
        return self._read_y

    @y.setter
    def y(self, y: Any) -> None:
        self._place(self._x, y)

    def move_to(self, place: Any) -> None:
        x, y = locate(place)
        self._place(x, y)

    @as_rule
    def move_by(self, dx: Any, dy: Any) -> None:
        self._place(self._x + dx, self._y + dy)

    def after(self, dx: float, dy: float) -> tuple[Any, Any]:
        """The place at an offset, not yet wrapped or clamped. On a grid it is the nearest cell."""
        return self._read_x + dx, self._read_y + dy

    def wander(self) -> None:
        """Step to a random adjacent cell, or one unit in a random direction."""
        x, y = self._space._step_from(self._x, self._y)
        self._place(x, y)

    def _locate(self) -> tuple[Any, Any]:
        return self._read_x, self._read_y

    def _start_at(self, place: Any) -> None:
        x, y = locate(place)
        self._write_x, self._write_y = self._space._fit(x, y)

    def _place(self, x: Any, y: Any) -> None:
        old_x, old_y = self._x, self._y
        self._write_x, self._write_y = self._space._fit(x, y)
        self._table._moved(self._at, old_x, old_y)


class CellView(PositionView):
    """A position on a grid."""

    def after(self, dx: float, dy: float) -> tuple[int, int]:
        return self._space._after(self._read_x, self._read_y, dx, dy)
