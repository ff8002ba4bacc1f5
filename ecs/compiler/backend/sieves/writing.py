"""Vector instructions in LLVM's text."""

import itertools

from ....views.sifting import WIDTH

SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "ptr": 8}
NONE, ALL = "zeroinitializer", "splat (i1 true)"
_LOW_HALF = 2**32 - 1


class Unsupported(Exception):
    """The lanes that come to this instruction are left over."""


def vector(kind: str) -> str:
    if kind != "i1" and kind not in SIZES:
        raise Unsupported
    return f"<{WIDTH} x {kind}>"


class Code:
    """The body of a loop over strips of rows. A `kind` is the type of one lane."""

    def __init__(self) -> None:
        self.once: list[str] = []
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self._numbers = itertools.count()

    def value(self, instruction: str, once: bool = False) -> str:
        """With `once`, it stands before the loop."""
        name = f"%v{next(self._numbers)}"
        (self.once if once else self.lines).append(f"{name} = {instruction}")
        return name

    def binary(self, operation: str, kind: str, first: str, second: str | int) -> str:
        second = f"splat ({kind} {second})" if isinstance(second, int) else second
        return self.value(f"{operation} {vector(kind)} {first}, {second}")

    def cast(self, operation: str, kind: str, value: str, wanted: str) -> str:
        return self.value(f"{operation} {vector(kind)} {value} to {vector(wanted)}")

    def select(self, mask: str, kind: str, chosen: str, other: str) -> str:
        return self.value(f"select {vector('i1')} {mask}, {vector(kind)} {chosen}, {vector(kind)} {other}")

    def lane(self, kind: str, values: str, lane: int) -> str:
        return self.value(f"extractelement {vector(kind)} {values}, i64 {lane}")

    def joined(self, kind: str, scalars: list[str], once: bool = False) -> str:
        values = "poison"
        for lane, scalar in enumerate(scalars):
            values = self.value(f"insertelement {vector(kind)} {values}, {kind} {scalar}, i64 {lane}", once)
        return values

    def call(self, result: str, name: str, arguments: list[tuple[str, str]]) -> str:
        self.declarations[f"declare {result} @{name}({', '.join(kind for kind, _ in arguments)})"] = None
        return self.value(f"call {result} @{name}({', '.join(map(' '.join, arguments))})")

    def wide_product(self, first: str, second: str) -> tuple[str, str]:
        """The low and high word of an unsigned product, from those of 32 bits that vectors have."""

        def do(operation: str, left: str, right: str | int) -> str:
            return self.binary(operation, "i64", left, right)

        (a, b), (c, d) = ((do("and", value, _LOW_HALF), do("lshr", value, 32)) for value in (first, second))
        lowest = do("mul", a, c)
        middle = do("add", do("mul", b, c), do("lshr", lowest, 32))
        other = do("add", do("mul", a, d), do("and", middle, _LOW_HALF))
        high = do("add", do("add", do("mul", b, d), do("lshr", middle, 32)), do("lshr", other, 32))
        return do("or", do("shl", other, 32), do("and", lowest, _LOW_HALF)), high
