"""The edits that can be made to a living world by hand. Each is JSON data, and is made wholly or not at all."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiler.table_ops import Op
from ..errors import EcotopeError, check_whole, unknown
from ..model.components import Field
from ..model.spaces import Position
from ..views.parts import PartKey
from . import editing, places, tables
from .hooks import hook
from .storage import Storage, clocks
from .travel import living_row


class Edit:
    """Its fields are the arguments of the `World` method that has its name."""

    def checked(self, world: Any) -> "Edit":
        """With plain values. It refuses what would be wrong at any tick."""
        raise NotImplementedError

    def make(self, world: Any) -> int | bool:
        """Of a checked edit. It gives the id of a newcomer, or else whether anything changed."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: value for field in fields if (value := getattr(self, field.name)) != field.default}


@dataclass
class Move(Edit):
    id: int
    x: float
    y: float
    arena: int = 0

    def checked(self, world: Any) -> "Move":
        return Move(_id(self.id), *places.checked(world._storage, self.x, self.y), world._arena(self.arena))

    def make(self, world: Any) -> bool:
        storage, (kind, me) = world._storage, living_row(world, self.id, self.arena)
        if (self.x, self.y) == _place_of(storage, kind, me):
            return False
        places.refuse_full(storage, self.arena, self.x, self.y)
        me["position.x"], me["position.y"] = self.x, self.y
        storage.table(kind, self.arena)._outdate()
        return True


@dataclass
class Kill(Edit):
    id: int
    arena: int = 0

    def checked(self, world: Any) -> "Kill":
        return Kill(_id(self.id), world._arena(self.arena))

    def make(self, world: Any) -> bool:
        editing.kill(world._storage, self.id, self.arena)
        return True


@dataclass
class Clone(Edit):
    id: int
    x: float | None = None
    y: float | None = None
    arena: int = 0

    def checked(self, world: Any) -> "Clone":
        return Clone(_id(self.id), *_place_if_any(world._storage, self.x, self.y), world._arena(self.arena))

    def make(self, world: Any) -> int:
        storage, (kind, me) = world._storage, living_row(world, self.id, self.arena)
        place: Any = None
        if self.x is not None:
            _place_of(storage, kind, me)
            places.refuse_full(storage, self.arena, *(place := (self.x, self.y)))
        elif Position in storage.model.rows[kind].components:
            place = places.nearest_with_room(storage, self.arena, *_place_of(storage, kind, me))
        editing.checked_values(storage, kind, {}, 1, self.arena, f"a clone of this {kind}")
        dowry = hook("endow")(world, kind, original=self.id) if storage.model.rows[kind].blobs else None
        storage.root(self.arena)._cause = 0
        twin = storage.table(kind, self.arena).get(self.id).copy()
        if place:
            twin.position._start_at(place)
        id = twin.id
        storage.do(Op.COMMIT, self.arena)
        if dowry:
            dowry.give(id, self.arena)
        return id


@dataclass
class Drop(Edit):
    kind: str
    x: float | None = None
    y: float | None = None
    genome: Any = None
    fields: Mapping[str, Any] | None = None
    arena: int = 0

    def checked(self, world: Any) -> "Drop":
        storage, kind = world._storage, world._kind(_name("kind", self.kind))
        place, layout = _place_if_any(storage, self.x, self.y), storage.model.rows[kind]
        if place[0] is not None and Position not in layout.components:
            raise EcotopeError(f"the kind {kind!r} has no Position. Leave out x and y.")
        if not isinstance(given := {} if self.fields is None else self.fields, Mapping):
            raise EcotopeError('`fields` takes values by name, like {"energy.value": 20}.')
        if {"position.x", "position.y"} & given.keys():
            raise EcotopeError("give the place as x and y, and leave it out of `fields`.")
        values = tables.converted(_one_row(given), layout.named_fields, f"the new {kind}")
        fields = {name: _finite(name, column[0]).tolist() for name, column in values.items()} or None
        genome = None if self.genome is None else hook("endow")(world, kind, self.genome).as_data()
        return Drop(kind, *place, genome, fields, world._arena(self.arena))

    def make(self, world: Any) -> int:
        storage, kind, fields = world._storage, self.kind, dict(self.fields or {})
        dowry = None if self.genome is None else hook("endow")(world, kind, self.genome)
        if placement := storage.model.rows[kind].components.get(Position):
            start = placement.defaults
            if self.x is None:
                place = places.nearest_with_room(storage, self.arena, *places.checked(storage, start.x, start.y))
            else:
                places.refuse_full(storage, self.arena, *(place := (self.x, self.y)))
            fields["position.x"], fields["position.y"] = place
        values = editing.checked_values(storage, kind, _one_row(fields), 1, self.arena, f"a new {kind}")
        storage.root(self.arena)._cause = 0
        id = int(editing.spawn_many(storage, kind, values, 1, self.arena)[0])
        if dowry:
            dowry.give(id, self.arena)
            _, me = living_row(world, id, self.arena)
            for name in values:  # they come before the genome's traits
                me[name] = values[name][0]
        return id


@dataclass
class Paint(Edit):
    layer: str
    x: float
    y: float
    radius: float
    value: float
    arena: int = 0

    def checked(self, world: Any) -> "Paint":
        storage = world._storage
        if _name("layer", self.layer) not in storage.model.layers:
            raise EcotopeError(unknown("layer", self.layer, storage.model.layers))
        if not (isinstance(self.radius, numbers.Real) and 0 <= self.radius < 1e18):
            raise EcotopeError(f"the radius must be a finite number of at least 0, not {self.radius!r}.")
        field = Field("value", storage.layers[PartKey("layer", self.layer)].dtype)
        value = tables.converted(_one_row({"value": self.value}), {"value": field}, f"the paint for {self.layer!r}")
        place, plain = places.checked(storage, self.x, self.y), _finite("the value", value["value"][0]).item()
        return Paint(self.layer, *place, float(self.radius), plain, world._arena(self.arena))

    def make(self, world: Any) -> bool:
        cells = world._storage.layers[PartKey("layer", self.layer)][self.arena]
        brushed = places.cells_within(world._storage, self.x, self.y, self.radius)
        if (cells[brushed] == self.value).all():
            return False
        cells[brushed] = self.value
        return True


@dataclass
class Reseed(Edit):
    seed: int

    def checked(self, world: Any) -> "Reseed":
        return Reseed(check_whole("the seed", self.seed, 0, 2**63 - 1))

    def make(self, world: Any) -> bool:
        clocks.renew_luck(world._storage, self.seed)
        return True


EDITS: dict[str, Any] = {cls.__name__.lower(): cls for cls in (Move, Kill, Clone, Drop, Paint, Reseed)}


def _id(id: Any) -> int:
    return check_whole("the id", id, 0, 2**63 - 1)


def _name(what: str, name: Any) -> str:
    if not isinstance(name, str):
        raise EcotopeError(f"a {what} is given by its name, not as {name!r}.")
    return name


def _finite(name: str, value: Any) -> Any:
    """JSON has no infinity."""
    if not all(map(math.isfinite, np.ravel(value))):
        raise EcotopeError(f"{name} must be finite, not {value}.")
    return value


def _one_row(values: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {str(name): tables.as_column([value]) for name, value in values.items()}


def _place_if_any(storage: Storage, x: Any, y: Any) -> tuple[Any, Any]:
    return (None, None) if x is None and y is None else places.checked(storage, x, y)


def _place_of(storage: Storage, kind: str, row: np.void) -> tuple[Any, Any]:
    if Position not in storage.model.rows[kind].components:
        raise EcotopeError(f"{kind} {row['id']} has no Position, so it cannot be given a place.")
    return row["position.x"].item(), row["position.y"].item()
