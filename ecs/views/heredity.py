"""What a child gets from its parents."""

from collections.abc import Callable, Iterable
from typing import Any

from .arena import InArena
from .blob import BlobView
from .faults import Fault
from .memory import copy_bytes, words
from .variation import difference, inherit
from .view import Maker, effect


class Heredity(InArena):
    """A part of `Entity`."""

    def breed(self, mate: Any = None) -> Any:
        """Like `copy`, with genes and brain mutated and `per_life` fields afresh. A mate gives half of each."""
        other = self._at
        if mate is not None:
            if mate._table._template_offset != self._table._template_offset:
                raise Fault("a mate must be of the same kind.")
            other = mate._at
        child = self.copy()
        child._bred = True
        child._begin_life()
        child._vary(other)
        child._take_from_mate(0 if mate is None else other)
        if mate is not None:
            child._note_mate(mate._id)
        return child

    def genetic_distance(self, other: Any) -> float:
        """The mean difference between the `gene` fields of two of a kind, from 0 to 1."""
        if other._table._template_offset != self._table._template_offset:
            raise Fault("a genetic distance is between two of the same kind.")
        self._read_genes()
        other._read_genes()
        return difference(self._at, other._at, self._loci)

    def _vary(self, mate: int) -> None:
        """Kinds with genes cross and mutate them."""

    def _begin_life(self) -> None:
        """Kinds with `per_life` fields reset them."""

    def _take_from_mate(self, mate: int) -> None:
        """Kinds with `from_mate` fields fill them, or empty them if there is no mate."""

    def _note_mate(self, id: int) -> None:
        """Kinds that have room for it keep their second parent."""


def reader_of(components: Iterable[str]) -> Callable[[Any], None]:
    """A kind's `_read_genes`, which only states the effects: genes are read by their addresses."""

    @effect("read", *components)
    def _read_genes(self: Any) -> None:
        pass

    return _read_genes


class WithGenes(InArena):
    """`_loci` and `_options` describe them."""

    def _vary(self, mate: int) -> None:
        inherit(self._at, mate, self._loci, self._options, self._arena._random, True)


class WithOwnLife(InArena):
    """`_per_life` holds the offset and size of each field that is not inherited."""

    def _begin_life(self) -> None:
        for offset, size in self._per_life:
            copy_bytes(self._at + offset, self._table._template + offset, size)


class WithMate(InArena):
    """`mate` is the slot of its second parent's id, and `_mate_at` the offset of that."""

    def _note_mate(self, id: int) -> None:
        words(self._at + self._mate_at)[0] = id


class WithFromMate(InArena):
    """`_from_mate` holds each such field's offset, its source's offset, its size, and whether it is a blob."""

    _blob = Maker(BlobView)

    def _take_from_mate(self, mate: int) -> None:
        for offset, source, size, is_blob in self._from_mate:
            field = self._blob(self._at + offset)
            if is_blob:
                field._release()
            copy_bytes(field._at, mate + source if mate else self._table._template + offset, size)
            if is_blob:
                field._separate()
