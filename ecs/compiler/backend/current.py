"""The compilation in progress, as the rest of the backend sees it. Numba's compiler lock guards it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, Protocol

from numba.core import ir

from ...views.view import Effect


class Place(ir.Loc):
    """A line of a user's that has been copied into another function. `within` ends with the code that it is from."""

    def __init__(self, filename: str, line: int, within: tuple[CodeType, ...] = ()) -> None:
        super().__init__(filename, line)
        self.within = within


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
    loc: Any = None  # how far lowering has come
    instructions: Any = None  # LLVM's function, once lowering has begun
    sifted: dict[int, Any] = field(default_factory=dict)  # what `sifting` has moved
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

    def users_function(self, code: CodeType) -> CodeType | None: ...

    def specialise(self, function: Any, arguments: Sequence[Any], origins: tuple[Any, ...] = ()) -> Compiled: ...

    def share_environment(self, lower: Any) -> None: ...


under_way: list[Compilation] = []


def session() -> Compilation:
    return under_way[-1]
