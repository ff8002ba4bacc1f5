"""The key of a part of an arena's header."""

from typing import NamedTuple


class PartKey(NamedTuple):
    """`role` is that of a system's parameter, such as "kind", "layer", "state", "settings" or "data"."""

    role: str
    name: str = ""
    before: bool = False  # it is the copy that a `Before` parameter gets

    @property
    def original(self) -> "PartKey":
        return PartKey(self.role, self.name)

    def __str__(self) -> str:
        """Its name as an attribute of the header's view, and so in generated source."""
        return "_".join(word for word in ("before" if self.before else "", self.role, self.name) if word)


ARENA, SPACE = PartKey("arena"), PartKey("space")


def kind_key(name: str) -> PartKey:
    return PartKey("kind", name)
