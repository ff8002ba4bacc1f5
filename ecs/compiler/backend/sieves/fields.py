"""What a strip of rows loads and stores. Stores are put off until it is known which lanes come to their turn's end."""

from collections.abc import Collection
from typing import NamedTuple

from ....views.sifting import WIDTH
from .writing import SIZES, Code, Unsupported, vector

_GATHER = 6  # costs as much as so many fields


class Place(NamedTuple):
    """So many bytes into the arena's "header" or the lane's own "row"."""

    origin: str
    offset: int


class Fields:
    """`%header` is the arena's and `%row` the strip's first. Each turn has the header's `private` words to itself."""

    def __init__(self, code: Code, stride: int, private: Collection[int]) -> None:
        self._code, self._stride, self._private = code, stride, private
        self._at_first: dict[Place, tuple[str, str]] = {}  # the type and the value, as the turn began
        self._stored: dict[Place, str] = {}
        self.accesses = 0
        """How many loads and stores are made lane by lane."""

    def addresses(self, place: Place) -> str:
        step = self._stride if place.origin == "row" else 0
        offsets = ", ".join(f"i64 {place.offset + lane * step}" for lane in range(WIDTH))
        return self._code.value(f"getelementptr i8, ptr %{place.origin}, {vector('i64')} <{offsets}>")

    def load(self, place: Place, kind: str) -> str:
        held, first = self._first_value(place, kind)
        return self._as(self._stored.get(place, first), held, kind)

    def store(self, place: Place, kind: str, value: str, mask: str) -> None:
        if place.origin == "header" and place.offset not in self._private:
            raise Unsupported
        held, first = self._first_value(place, kind)
        self._stored[place] = self._code.select(mask, held, self._as(value, kind, held), self._stored.get(place, first))

    def gather(self, kind: str, addresses: str, mask: str) -> str:
        """Lane by lane, which most processors do faster than their own instruction for it."""
        code = self._code
        vector(kind)
        safe = code.select(mask, "ptr", addresses, self.addresses(Place("header", 0)))
        self.accesses += _GATHER
        loads = [code.value(f"load {kind}, ptr {code.lane('ptr', safe, lane)}, align 1") for lane in range(WIDTH)]
        return code.joined(kind, loads)

    def without_those_stored(self, addresses: str, mask: str) -> str:
        """The lanes of `mask` whose load from these addresses cannot meet a store that has been put off."""
        code = self._code
        for origin, offset in self._stored:
            ends = addresses, self.addresses(Place(origin, offset - 7))
            gap = code.binary("sub", "i64", *(code.cast("ptrtoint", "ptr", end, "i64") for end in ends))
            mask = code.binary("and", "i1", mask, code.binary("icmp ugt", "i64", gap, 14))
        return mask

    def commit(self, done: str) -> None:
        """The other lanes write back what they found."""
        code = self._code
        for place in (place for place in self._stored if place.origin == "row"):
            kind, first = self._at_first[place]
            values = code.select(done, kind, self._stored[place], first)
            for lane, address in enumerate(self._in_rows(place)):
                code.lines.append(f"store {kind} {code.lane(kind, values, lane)}, ptr {address}, align 1")

    def _first_value(self, place: Place, kind: str) -> tuple[str, str]:
        if place in self._at_first:
            return self._at_first[place]
        code, size = self._code, SIZES.get(kind, 0)
        overlaps = any(
            other.origin == place.origin and -SIZES[its] < other.offset - place.offset < size
            for other, (its, _) in self._at_first.items()
        )
        if not size or overlaps or (place.origin == "row" and not 0 <= place.offset <= self._stride - size):
            raise Unsupported
        if place.origin == "row":
            values = code.joined(kind, [code.value(f"load {kind}, ptr {at}, align 1") for at in self._in_rows(place)])
        else:
            address = code.value(f"getelementptr i8, ptr %header, i64 {place.offset}", once=True)
            values = code.joined(kind, [code.value(f"load {kind}, ptr {address}, align 1", once=True)] * WIDTH, True)
        self._at_first[place] = kind, values
        return kind, values

    def _in_rows(self, place: Place) -> list[str]:
        self.accesses += 1
        offsets = range(place.offset, place.offset + WIDTH * self._stride, self._stride)
        return [self._code.value(f"getelementptr i8, ptr %row, i64 {offset}") for offset in offsets]

    def _as(self, value: str, kind: str, wanted: str) -> str:
        if kind != wanted and (SIZES.get(kind) != SIZES.get(wanted) or "ptr" in (kind, wanted)):
            raise Unsupported
        return value if kind == wanted else self._code.cast("bitcast", kind, value, wanted)
