"""The compilation in progress, as the rest of the backend sees it. Numba's compiler lock guards it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...views.view import Effect


@dataclass
class Compiled:
    """One function for one list of argument types."""

    function: Any
    is_entry: bool = False
    keeps_site: bool = False  # it is one of the generated loops, which note where a failure was raised
    is_users: bool = False  # errors name its lines
    is_rule: bool = False  # it must mean what it means in CPython; the engine's own functions need not
    origins: tuple[Any, ...] = ()  # of its parameters, if any may be numpy's and that matters
    minds_origins: bool = False
    verb_key: Any = None
    line: int = 0  # how far lowering has come
    effects: set[Effect] = field(default_factory=set)
    signature: Any = None
    descriptor: Any = None
    failure: Exception | None = None


class Compilation(Protocol):
    """What `session.Session` offers to passes, types and lowering."""

    root: Any
    library: Any
    typing: Any
    result_origins: dict[Any, Any]

    @property
    def current(self) -> Compiled: ...

    def problem(self, reason: str, placed: bool = False) -> Exception: ...

    def specialise(self, function: Any, arguments: Sequence[Any], origins: tuple[Any, ...] = ()) -> Compiled: ...

    def share_environment(self, lower: Any) -> None: ...


under_way: list[Compilation] = []


def session() -> Compilation:
    return under_way[-1]
