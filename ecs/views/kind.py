"""The entities of one kind in one arena: a table of rows in the order of their ids.

The dead stay as hidden rows until enough have gathered. Order survives their removal, so when that happens changes
no result. Births go after the last row, and show once the system that caused them is done.
"""

from typing import Any

from .buffers import Buffer, require
from .faults import Fault
from .memory import allocate, copy_bytes, halves, prefetch, release, words
from .sifting import Sifting
from .view import Part, Sequence, Slot, as_rule, effect, for_all_kinds, out_of_line, rare

KEEP_FOUNDERS, KEEP_ALL = 1, 2


class Kind(Sifting, Sequence):
    """All living entities of the kind that the parameter is named after. Loop over it, count it, or query it."""

    _rows = Slot()
    _birth_block = Slot()  # where births go: `_rows`, or a larger block that takes over at `_settle`
    _row_size = Slot(fixed=True)  # `_stride`, for code that serves all kinds
    _capacity = Slot()
    _adopted = Slot()  # numpy arrays look at `_rows`, so Python frees it
    _count = Slot()  # rows on show, hidden dead included
    _total = Slot()  # and with queued births
    _dead = Slot()
    _living = Slot()
    _seats = Slot()
    _acts = Slot(fixed=True)  # whether its entities count as agents
    _keeps = Slot(fixed=True)  # which of the dead go to the log
    _logged = Slot()
    _log = Part(Buffer)
    _copied = Part(Buffer)  # the rows of a `Before` copy
    _visits = Slot()  # how many rows a loop in any order goes through
    _route = Slot()  # their addresses, or 0 for the table's own order
    _exchange_at = Slot()  # where Python wants rows copied to or from, or has listed ids
    _exchange_count = Slot()

    @effect("read", "alive")
    def __len__(self) -> int:
        return self._living

    def __bool__(self) -> bool:
        return len(self) > 0

    @effect("read", "alive")
    def get(self, id: int) -> Any:
        """The living entity with this id, or None."""
        row = self._row_of(id)
        return self._item(row) if row >= 0 else None

    @as_rule
    def __contains__(self, entity: Any) -> bool:
        return entity is not None and self.get(entity.id) is not None

    @for_all_kinds
    def _row_of(self, id: int) -> int:
        if self._count == 0 or not 0 < id <= self._item(self._count - 1)._id:
            return -1
        # Ids rise by at least 1 from row to row. Where they have no gaps, these bounds meet.
        low = max(self._count - 1 - (self._item(self._count - 1)._id - int(id)), 0)
        high = min(int(id) - self._item(0)._id, self._count - 1)
        while low < high:
            middle = (low + high) >> 1
            if self._item(middle)._id < id:
                low = middle + 1
            else:
                high = middle
        return low if self._item(low)._id == id and self._item(low)._alive else -1

    def __getitem__(self, id: int) -> Any:
        found = self.get(id)
        if found is None:
            self._arena._blame(id, 0)
            raise Fault("no living entity of this kind has id {0}. Use `.get(id)`, which gives None for a stale id.")
        return found

    def spawn(self, place: Any = None) -> Any:
        """Queue a birth with the kind's default values, and return the entity so that they can be changed."""
        child = self._add(self._template)
        if place is not None:
            child.position._start_at(place)
        child._appear(True)
        return child

    @effect("read", "alive")
    @effect("use", "no dead")
    def _choose(self, rng: Any) -> Any:
        """The system begins with no hidden dead, so when they were last removed cannot change the result."""
        while True:
            chosen = self._item(rng.integer(self._count if self._living else 0))
            if chosen._alive:
                return chosen

    @effect("read", "alive")
    def _seek(self, row: int) -> int:
        while row < self._count:
            if self._item(row)._alive:
                return row
            row += 1
        return -1

    def _item(self, row: int) -> Any:
        return self._entity(self._rows, row * self._stride)

    def _numbered(self, row: int) -> Any:
        """Like `_item`, for a row that may also be a queued birth's."""
        block = self._birth_block
        while block != self._rows and row < words(block)[1]:
            block = words(block)[0]
        return self._entity(block, row * self._stride)

    def _number_of(self, address: int) -> int:
        """The row that `_numbered` finds at this address."""
        if self._shows(address):
            return (address - self._rows) // self._stride
        block, end = self._birth_block, self._capacity
        while not block <= address < block + end * self._stride:
            block, end = words(block)[0], words(block)[1]
        return (address - block) // self._stride

    @property
    def _template(self) -> int:
        return self._base + self._template_offset

    def _shows(self, address: int) -> bool:
        """False for a queued birth."""
        return (address >= self._rows) & (address - self._rows < self._count * self._stride)

    @effect("write", "births")
    @effect("use", "commit")
    def _add(self, source: int) -> Any:
        arena = self._arena
        if (self._total == self._capacity) | (self._total - self._dead >= arena._limit):
            self._grow()
        child = self._entity(self._birth_block, self._total * self._stride)
        copy_bytes(child._at, source, self._stride)
        self._total += 1
        arena._serial += 1
        arena._changed = 1
        child._id = arena._serial
        child._born = arena._tick
        child._stamp = 0
        child._seat = self._seats if arena._fresh else -1
        child._alive = 1
        child._bred = False
        child._note_mate(0)
        child._birth_cause = arena._cause
        child._death_cause = 0
        self._seats += arena._fresh
        return child

    @rare
    @for_all_kinds
    def _refuse_past_limit(self, more: int) -> None:
        if self._total - self._dead + more > self._arena._limit:
            self._arena._blame(self._total - self._dead + more, self._arena._limit)
            raise Fault("{0} entities of one kind pass the limit of {1}. If that is meant, raise limits.entities.")

    @rare
    @for_all_kinds
    def _grow(self) -> None:
        """Systems still hold rows of the old block, so it stays until `_merge`. The new block's start leads to it."""
        self._refuse_past_limit(1)
        capacity = max(2 * self._capacity, 32)
        block = require(allocate(capacity * self._stride))
        if self._capacity == 0:
            self._rows = block
        else:
            words(block)[0] = self._birth_block
            words(block)[1] = self._capacity
        self._birth_block = block
        self._capacity = capacity

    @rare
    @for_all_kinds
    def _merge(self) -> None:
        block, end = words(self._birth_block)[0], words(self._birth_block)[1]
        while block != self._rows:
            earlier, start = words(block)[0], words(block)[1]
            copy_bytes(
                self._birth_block + start * self._stride, block + start * self._stride, (end - start) * self._stride
            )
            release(block)
            block, end = earlier, start
        copy_bytes(self._birth_block, block, end * self._stride)
        if not self._adopted:
            release(block)
        self._rows = self._birth_block
        self._adopted = 0

    def _bury(self, address: int) -> None:
        self._dead += 1
        self._arena._changed = 1
        self._entity(address)._appear(False)
        if self._shows(address):
            self._living -= 1
            self._forget(address)

    def _settle(self, thorough: bool) -> None:
        """Show the queued births. Remove the dead if they are many, or if `thorough`."""
        if self._birth_block != self._rows:
            self._merge()
        if self._total != self._count:
            self._count = self._total
            self._living = self._total - self._dead
            self._outdate()
        if self._dead > (0 if thorough else self._count >> 2):
            self._remove_dead()
            self._outdate()

    @out_of_line
    def _remove_dead(self) -> None:
        stride, count = self._stride, self._count
        if self._keeps or self._has_blobs:
            for row in range(count):
                entity = self._item(row)
                if not entity._alive:
                    entity._release_blobs()
                    if self._keeps == KEEP_ALL or (self._keeps and entity._seat >= 0):
                        log = self._log.reserve((self._logged + 1) * stride)
                        copy_bytes(log + self._logged * stride, entity._at, stride)
                        self._logged += 1
        source = target = self._rows
        for _ in range(count):
            alive = self._entity(source)._alive
            copy_bytes(target, source, stride)
            target += alive * stride
            source += stride
        self._count = self._total = self._living
        self._dead = 0

    def _shuffle(self, key: int) -> int:
        """Order the living by lot for `_drawn`, and give their number."""
        if self._count > 1:
            self._arena._mix_order(key, self._enter_lot(0, 0))
        return self._living

    def _drawn(self, turn: int) -> Any:
        return self._own_item(self._arena._in_turn(turn) if self._count > 1 else 0)

    def _begin_turn(self, turn: int, key: int, cause: int) -> Any:
        """`_drawn` for a rule that runs as Python. It is one verb, so that one compiled call can stand in for it."""
        me = self._drawn(turn)
        self._arena._begin_call(key, me._id, cause)
        return me

    def _own_item(self, row: int) -> Any:
        return self._own_entity(self._rows, row * self._stride)

    @out_of_line
    @for_all_kinds
    def _enter_lot(self, count: int, first: int) -> int:
        """Add the living to the `count` that are in the lot, with their rows numbered from `first`."""
        order, rows = halves(self._arena._order.reserve(4 * (count + self._count) + 4)), self._rows
        for row in range(self._count):
            order[count] = first + row
            count += self._entity(rows, row * self._stride)._alive
        return count

    def _plan_route(self) -> None:
        """Before a loop that queries the space. Kinds on a plane may choose to go from neighbour to neighbour."""
        self._visits, self._route = self._count, 0

    def _visit(self, turn: int) -> Any:
        return self._own_entity(words(self._route)[turn] if self._route else self._rows + turn * self._stride)

    @out_of_line
    def _fetch_ahead(self, start: int, end: int) -> None:
        for turn in range(start, end if self._route else start):
            for line in range(0, self._stride + 63, 64):
                prefetch(words(self._route)[turn] + line)

    @out_of_line
    @for_all_kinds
    def _report_founders(self) -> None:
        for row in range(self._count + self._logged if self._exchange_count else 0):
            in_log = row >= self._count
            entity = self._entity(self._log.address + (row - self._count) * self._stride) if in_log else self._item(row)
            if 0 <= entity._seat < self._exchange_count and (entity._alive or self._keeps):
                copy_bytes(self._exchange_at + entity._seat * self._stride, entity._at, self._stride)

    def _kill_listed(self) -> None:
        for i in range(self._exchange_count):
            if entity := self.get(words(self._exchange_at)[i]):
                entity.kill()

    @for_all_kinds
    def _exchange(self, outward: bool) -> None:
        if self._exchange_at:
            target, source = (self._exchange_at, self._rows) if outward else (self._rows, self._exchange_at)
            copy_bytes(target, source, self._count * self._stride)

    def _mirror(self, source: Any) -> None:
        """Become a copy of another table as it is now."""
        if source._count > self._capacity:
            self._rows = self._copied.reserve(source._count * self._stride)
            self._capacity = source._count
        copy_bytes(self._rows, source._rows, source._count * self._stride)
        self._count = source._count
        self._living = source._living
        self._outdate()

    @out_of_line
    def _release_blobs(self) -> None:
        for row in range(self._count):
            self._item(row)._release_blobs()

    def _outdate(self) -> None:
        """Kinds in a space mark their index for rebuilding."""

    def _forget(self, address: int) -> None:
        """Kinds in a space take the dead out of their index."""
