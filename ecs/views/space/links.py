"""Links between entities: their verbs, one link, and the kinds that they join.

An entity is the node `row << shift | end` of a `LinkTable`. Where the two ends differ, by kind or by direction, `shift`
is 1, and `end` is 0 for a source and 1 for a target. Otherwise both are 0.
"""

import types
from typing import Any

from ..arena import InArena
from ..entity import Entity
from ..faults import NONE_HAS_NO_FIELDS, Fault
from ..kind import Kind
from ..memory import halves, prefetch, words
from ..view import Maker, Sequence, by_type, effect, out_of_line
from .link_table import STRUCK, LinkTable
from .queries import SpatialKind

_UNCACHED = 1 << 19  # entries; a smaller network stays in the processor's cache
_ALIVE = Entity._alive.offset  # a loop over neighbours reads this first, and then their fields
_WRONG_KINDS = (
    "these links do not join entities of these kinds, in this order. "
    'Say which they join, as in links=[Relation("owns", "farmer", "field")].'
)


def _by_id(id: Any, kind: Any) -> Any:
    if id is None:
        raise Fault(NONE_HAS_NO_FIELDS)
    return kind[id]


_entity_for = by_type(lambda entity, kind: entity, _by_id)


def _far_kind(links: Any, entity: Any) -> Any:
    return entity._table._NAME


def far_kind_reader(name: str) -> Any:
    """A method that gives the member of this name of an entity's kind, whose class is then known to the compiler."""
    return types.FunctionType(_far_kind.__code__.replace(co_names=("_table", name)), globals())


class Links(LinkTable, Sequence):
    """The links that the parameter is named after. Loop over them, count them, or ask for an entity's."""

    _bit = 0  # no index of theirs follows moves

    @effect("read", "links")
    def of(self, entity: Any) -> Any:
        """The entities that this one is linked to, oldest link first."""
        near = _entity_for(entity, self._sources)
        node, far = self._node_of(near), self._far_kind(near)
        if near._own and self._pooled > _UNCACHED:
            self._look_ahead(node, near._table, far)
        return self._others(node, far)

    @effect("read", "links")
    def to(self, entity: Any) -> Any:
        """The entities that have a directed link to this one."""
        return self._others(self._target_node(entity), self._sources)

    @effect("read", "links")
    def links_of(self, entity: Any) -> Any:
        """The links themselves, in the order of `of`."""
        return self._links_at(self._node_of(_entity_for(entity, self._sources)))

    @effect("read", "links")
    def links_to(self, entity: Any) -> Any:
        return self._links_at(self._target_node(entity))

    @effect("read", "links")
    def degree(self, entity: Any) -> int:
        """`len(of(entity))`, which takes no longer for a hub."""
        node = self._node_of(_entity_for(entity, self._sources))
        return self._list(node).degree if node < self._listed else 0

    @effect("write", "links")
    @effect("use", "commit")
    def add(self, a: Any, b: Any) -> Any:
        """Link two entities unless they are linked already, and return the link. One to the dead is removed at once."""
        source, target = self._nodes(a, b)
        number, shift = self._join(source, target), self._shift
        if not (self._sources._numbered(source >> shift)._alive and self._targets._numbered(target >> shift)._alive):
            self._cut(number)
        return self._entity(self._address(number))

    @effect("write", "links")
    @effect("use", "commit")
    def remove(self, a: Any, b: Any) -> bool:
        """False if they were not linked."""
        number = self._between(a, b)
        if number >= 0:
            self._cut(number)
        return number >= 0

    def has(self, a: Any, b: Any) -> bool:
        return self._between(a, b) >= 0

    def get(self, a: Any, b: Any) -> Any:
        """The link between two entities, or None."""
        number = self._between(a, b)
        return self._entity(self._address(number)) if number >= 0 else None

    def __getitem__(self, pair: Any) -> Any:
        a, b = pair
        number = self._between(a, b)
        if number < 0:
            raise Fault("these entities are not linked. Use `.get(a, b)`, which then gives None.")
        return self._entity(self._address(number))

    @effect("read", "links")
    def __len__(self) -> int:
        return self._total - self._removed

    def __bool__(self) -> bool:
        return len(self) > 0

    @effect("read", "links")
    def _seek(self, position: int) -> int:
        """A position's upper half is where the loop ends, so that links which it adds do not keep it going."""
        if position == 0:
            position = self._total << 32
        while position & STRUCK < position >> 32:
            if self._item(position)._alive:
                return position
            position += 1
        return -1

    def _item(self, position: int) -> Any:
        return self._entity(self._address(position & STRUCK))

    @effect("read", "links")
    @effect("use", "index")
    def _choose(self, rng: Any) -> Any:
        while True:
            chosen = self._item(rng.integer(self._total if len(self) else 0))
            if chosen._alive:
                return chosen

    def _prepare(self, in_order: bool) -> None:
        """A system that draws links begins with no removed ones, so when they were last dropped changes no result."""
        if self._removed:
            self._rebuild()

    @effect("read", "links")
    def _between(self, a: Any, b: Any) -> int:
        source, target = self._nodes(a, b)
        return self._find(source, target)

    def _nodes(self, a: Any, b: Any) -> tuple[int, int]:
        """Those of the source and of the target."""
        first, second = _entity_for(a, self._sources), _entity_for(b, self._targets)
        row, other_row = first._table._number_of(first._at), second._table._number_of(second._at)
        if _is_of(first, self._sources) and _is_of(second, self._targets):
            return row << self._shift, other_row << self._shift | self._shift
        if self._directed or not (_is_of(first, self._targets) and _is_of(second, self._sources)):
            raise Fault(_WRONG_KINDS)
        return other_row << 1, row << 1 | 1

    def _node_of(self, entity: Any) -> int:
        end = not _is_of(entity, self._sources)
        if end and not _is_of(entity, self._targets):
            raise Fault(_WRONG_KINDS)
        return entity._table._number_of(entity._at) << self._shift | end

    def _target_node(self, entity: Any) -> int:
        target = _entity_for(entity, self._targets)
        if not _is_of(target, self._targets):
            raise Fault(_WRONG_KINDS)
        return self._node_of(target) | 1

    def _others(self, node: int, kind: Any) -> Any:
        found, count = words(kind._open(self._used(node))), 0
        for i in range(self._used(node)):
            other = self._entries(node)[i] & STRUCK
            found[count] = kind._numbered(other >> self._shift)._at
            count += other != STRUCK
        return kind._close(count)

    def _look_ahead(self, node: int, kind: Any, far: Any) -> None:
        """While each entity in turn asks for its neighbours, fetch those of the next few, a step for each."""
        row, end = node >> self._shift, node & self._shift
        if row == self._expected:
            self._fetch_list(kind._coming(row, 6) << self._shift | end)
            self._fetch_entries(kind._coming(row, 4) << self._shift | end)
            soon = kind._coming(row, 2) << self._shift | end
            for i in range(min(self._used(soon), 64)):
                other = far._item((self._entries(soon)[i] & STRUCK) >> self._shift)._at
                prefetch(other + _ALIVE)
                prefetch(other + min(far._stride - 1, _ALIVE + 64))
        self._expected = kind._coming(row, 1)

    def _links_at(self, node: int) -> Any:
        found, count = words(self._open(self._used(node))), 0
        for i in range(self._used(node)):
            entry = self._entries(node)[i]
            found[count] = self._address(entry >> 32)
            count += entry & STRUCK != STRUCK
        return self._close(count)

    _open: Any = SpatialKind._open
    _close: Any = SpatialKind._close


def _is_of(entity: Any, kind: Any) -> bool:
    return entity._table._template_offset == kind._template_offset


class Link(InArena):
    """One link. A layout adds its fields as attributes."""

    _is_entity = True

    @property
    def source(self) -> Any:
        node = halves(self._at)[0]
        return self._links._sources._numbered(max(node, ~node) >> self._links._shift)

    @property
    def target(self) -> Any:
        return self._links._targets._numbered(halves(self._at)[1] >> self._links._shift)

    def other(self, entity: Any) -> Any:
        """The end that is not this entity."""
        source, target = self.source, self.target
        if entity != source and entity != target:
            raise Fault("this entity is at neither end of the link.")
        return self._links._far_kind(entity)._entity(target._at if entity == source else source._at)

    @property
    def _alive(self) -> bool:
        return halves(self._at)[0] >= 0

    def __eq__(self, other: Any) -> bool:
        if other is None:
            return False
        return self._at == other._at

    def __ne__(self, other: Any) -> bool:
        return not self.__eq__(other)

    def __bool__(self) -> bool:
        return True


class LinkedKind(Kind):
    """`_link_ends` holds the offset of each table that its entities are nodes of, and their shift and end there."""

    _link_table = Maker(LinkTable)
    _open: Any = SpatialKind._open
    _close: Any = SpatialKind._close
    _drawn_row = Kind._drawn
    _bury_row, _settle_rows, _remove_dead_rows = Kind._bury, Kind._settle, Kind._remove_dead

    @effect("write", "links")
    def _bury(self, address: int) -> None:
        self._bury_row(address)
        for offset, shift, end in self._link_ends:
            self._link_table(self._base + offset)._isolate(self._number_of(address) << shift | end)

    def _drawn(self, turn: int) -> Any:
        self._turn = turn
        return self._drawn_row(turn)

    def _coming(self, row: int, turns: int) -> int:
        """A guess at the row whose turn comes so many after this one's."""
        arena, turn = self._arena, self._turn - 1
        if 0 <= turn < arena._order.capacity // 4 - turns and arena._in_turn(turn) == row:
            return arena._in_turn(turn + turns) & 2**30 - 1
        return row + turns

    def _settle(self, thorough: bool) -> None:
        self._settle_rows(thorough)
        for offset, _, _ in self._link_ends:
            self._link_table(self._base + offset)._tidy()

    @out_of_line
    def _remove_dead(self) -> None:
        new_rows, living = self._open(self._count >> 1), 0
        for row in range(self._count):
            halves(new_rows)[row] = living
            living += self._item(row)._alive
        for offset, shift, end in self._link_ends:
            self._link_table(self._base + offset)._renumber(new_rows, shift, end)
        rebuilt = 0
        for offset, _, _ in self._link_ends:
            if offset != rebuilt:
                self._link_table(self._base + offset)._rebuild()
            rebuilt = offset
        self._remove_dead_rows()
