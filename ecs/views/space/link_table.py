"""A graph on numbered nodes: its links in the order that they were made, and for each node a list of its own.

A link is two int32 nodes and then its fields. Links lie in pages that never move, since a rule may hold one while it
adds more. A removed link stays, with its first node inverted, until enough have gathered. Order survives their
removal, so when that happens changes no result.

The lists lie in one pool. An entry is a word: the link's number above the node at its other end. So a list is sorted,
and a link is found in a hub's by bisection.
"""

from typing import Any

import numpy as np

from ..arena import InArena
from ..buffers import Buffer, require
from ..faults import Fault
from ..memory import allocate, copy_bytes, fill_bytes, halves, prefetch, release, words
from ..view import Maker, Part, Slot, View, for_all_kinds, out_of_line, rare, size_of

PAGE_BITS = 8
PAGE = 1 << PAGE_BITS
STRUCK = 2**32 - 1
"""The low half of an entry whose link has been removed."""


class _List(View):
    start = Slot()  # in the pool
    used = Slot(np.int32)
    room = Slot(np.int32)
    degree = Slot(np.int32)  # those used that are not struck
    coming = Slot(np.int32)  # entries that are known to follow, so that it moves only once for them all


_LIST_BYTES = size_of(_List)


class LinkTable(InArena):
    """The starting values of a link lie right after it."""

    _link_bytes = Slot(fixed=True)
    _total = Slot()  # removed links included
    _removed = Slot()
    _pages = Part(Buffer)
    _page_count = Slot()
    _lists = Part(Buffer)
    _listed = Slot()  # nodes from this one on have no list
    _pool = Part(Buffer)
    _pooled = Slot()
    _exchange_at = Slot()  # where Python has listed pairs of nodes
    _exchange_count = Slot()
    _expected = Slot()  # the row that is thought to ask for its neighbours next
    _list_at = Maker(_List)

    def _address(self, number: int) -> int:
        return words(self._pages.address)[number >> PAGE_BITS] + (number & PAGE - 1) * self._link_bytes

    def _list(self, node: int) -> Any:
        return self._list_at(self._lists.address, node * _LIST_BYTES)

    def _entries(self, node: int) -> Any:
        return words(self._pool.address + 8 * self._list(node).start)

    def _used(self, node: int) -> int:
        return self._list(node).used if node < self._listed else 0

    def _fetch_list(self, node: int) -> None:
        prefetch(self._list(node)._at)

    def _fetch_entries(self, node: int) -> None:
        for i in range(0, min(self._used(node), 64) + 7 if node < self._listed else 0, 8):
            prefetch(self._pool.address + 8 * (self._list(node).start + i))

    @for_all_kinds
    def _find(self, a: int, b: int) -> int:
        """The number of the link between two nodes, or -1."""
        if self._used(a) > self._used(b):
            a, b = b, a
        if self._used(b):  # a change will need this list too
            prefetch(self._pool.address + 8 * (self._list(b).start + (self._used(b) >> 1)))
            prefetch(self._pool.address + 8 * (self._list(b).start + self._used(b)))
        for i in range(self._used(a)):
            if self._entries(a)[i] & STRUCK == b:
                return self._entries(a)[i] >> 32
        return -1

    @out_of_line
    @for_all_kinds
    def _join(self, a: int, b: int) -> int:
        """The same, of a new link if there is none."""
        number = self._find(a, b)
        if number < 0:
            number = self._total
            if number >> PAGE_BITS == self._page_count:
                self._add_page()
            link = self._address(number)
            copy_bytes(link, self._at + TEMPLATE, self._link_bytes)
            halves(link)[0], halves(link)[1] = a, b
            self._total += 1
            self._arena._changed = 1
            self._list_up_to(max(a, b))
            self._enter(a, number << 32 | b)
            if a != b:
                self._enter(b, number << 32 | a)
        return number

    @rare
    def _add_page(self) -> None:
        if self._total + PAGE >= 2**31:
            raise Fault("there cannot be more than 2**31 links of one name.")
        words(self._pages.reserve(8 * self._page_count + 8))[self._page_count] = require(
            allocate(PAGE * self._link_bytes)
        )
        self._page_count += 1

    def _list_up_to(self, node: int) -> None:
        if node >= self._listed:
            lists = self._lists.reserve((node + 1) * _LIST_BYTES)
            fill_bytes(lists + self._listed * _LIST_BYTES, 0, (node + 1 - self._listed) * _LIST_BYTES)
            self._listed = node + 1

    def _enter(self, node: int, entry: int) -> None:
        own = self._list(node)
        if own.used == own.room and 8 * own.degree < 7 * own.used:
            self._squeeze(node)
        if own.used == own.room:  # it moves to the end of the pool
            own.room, own.coming = own.used + max(own.coming, (own.used >> 1) + 4), 0
            pool = self._pool.reserve(8 * (self._pooled + own.room))
            copy_bytes(pool + 8 * self._pooled, pool + 8 * own.start, 8 * own.used)
            own.start = self._pooled
            self._pooled += own.room
        self._entries(node)[own.used] = entry
        own.used += 1
        own.degree += 1

    @out_of_line
    @for_all_kinds
    def _cut(self, number: int) -> None:
        ends = halves(self._address(number))
        self._strike(ends[0], number)
        if ends[0] != ends[1]:
            self._strike(ends[1], number)
        ends[0] = ~ends[0]
        self._removed += 1
        self._arena._changed = 1

    def _strike(self, node: int, number: int) -> None:
        own, entries = self._list(node), self._entries(node)
        low, high = 0, own.used - 1
        while low < high:
            middle = (low + high) >> 1
            if entries[middle] >> 32 < number:
                low = middle + 1
            else:
                high = middle
        entries[low] |= STRUCK
        own.degree -= 1
        if 3 * own.degree <= 2 * own.used:
            self._squeeze(node)

    def _squeeze(self, node: int) -> None:
        entries, kept = self._entries(node), 0
        for i in range(self._list(node).used):
            entries[kept] = entries[i]
            kept += entries[i] & STRUCK != STRUCK
        self._list(node).used = kept

    def _isolate(self, node: int) -> None:
        while self._used(node):
            last = self._entries(node)[self._used(node) - 1]
            if last & STRUCK == STRUCK:
                self._list(node).used -= 1
            else:
                self._cut(last >> 32)

    def _renumber(self, new_rows: int, shift: int, end: int) -> None:
        """Move the nodes `row << shift | end` to the rows that an array of int32 gives. `_rebuild` must follow."""
        for number in range(self._total):
            ends = halves(self._address(number))
            for side in range(2 if ends[0] >= 0 else 0):
                if ends[side] & shift == end:
                    ends[side] = halves(new_rows)[ends[side] >> shift] << shift | end

    def _tidy(self) -> None:
        size = self._total + self._listed
        if 2 * self._removed > size or self._pooled > 4 * size:
            self._rebuild()

    @out_of_line
    @for_all_kinds
    def _rebuild(self) -> None:
        """Drop the removed links, and lay the lists end to end, each with some room to grow."""
        kept = self._listed = self._pooled = 0
        for number in range(self._total):
            a, b = halves(self._address(number))[0], halves(self._address(number))[1]
            if a >= 0:
                if kept != number:
                    copy_bytes(self._address(kept), self._address(number), self._link_bytes)
                kept += 1
                self._list_up_to(max(a, b))
                self._list(a).room += 1
                self._list(b).room += a != b
        self._total, self._removed = kept, 0
        for node in range(self._listed):
            own = self._list(node)
            own.start, own.room = self._pooled, own.room + (own.room >> 2) + 2
            self._pooled += own.room
        self._pool.reserve(8 * self._pooled)
        for number in range(kept):
            a, b = halves(self._address(number))[0], halves(self._address(number))[1]
            self._enter(a, number << 32 | b)
            if a != b:
                self._enter(b, number << 32 | a)

    @for_all_kinds
    def _join_listed(self) -> None:
        """Each pair is replaced by the number of its link."""
        for i in range(2 * self._exchange_count):
            node = halves(self._exchange_at)[i]
            self._list_up_to(node)
            self._list(node).coming += 1
        for i in range(self._exchange_count):
            pair = halves(self._exchange_at + 8 * i)
            words(self._exchange_at)[i] = self._join(pair[0], pair[1])

    @for_all_kinds
    def _release_pages(self) -> None:
        for page in range(self._page_count):
            release(words(self._pages.address)[page])


LinkTable._common = LinkTable  # type: ignore[attr-defined]
TEMPLATE = size_of(LinkTable)
