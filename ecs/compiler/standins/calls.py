"""The Python side of a call from machine code into the interpreter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...views.checked import checked, strict_numpy
from ...views.faults import OVERFLOW, Fault
from .marks import routed

T = TypeVar("T")


@routed
def in_python(like: T, function: Callable[..., Any], *arguments: Any) -> T:
    """For a stand-in's rare cases: what the interpreter gives, as a value of the type of `like`."""
    return function(*arguments)


def show(*things: Any, starred: tuple[Any, ...] = ()) -> None:
    print(*things, *starred)


@dataclass(frozen=True)
class Method:
    name: str

    def __call__(self, owner: Any, *arguments: Any, **options: Any) -> Any:
        return getattr(owner, self.name)(*arguments, **options)


class ArrayOf(NamedTuple):
    dtype: np.dtype
    dimensions: int
    layout: str
    writable: bool


@dataclass(frozen=True)
class Call:
    """A function, the names of its last arguments, and the form in which compiled code expects its result."""

    function: Callable[..., Any]
    keywords: tuple[str, ...]
    form: Any

    def __call__(self, *arguments: Any) -> Any:
        given = [checked(argument) if isinstance(argument, np.ndarray) else argument for argument in arguments]
        split = len(given) - len(self.keywords)
        with strict_numpy():
            result = self.function(*given[:split], **dict(zip(self.keywords, given[split:], strict=True)))
        return _conformed(result, self.form)


def _conformed(result: Any, form: Any) -> Any:
    if type(form) is tuple:
        return tuple(_conformed(*pair) for pair in zip(result, form, strict=True))
    if not isinstance(form, ArrayOf | np.dtype):
        return result
    wanted = form if isinstance(form, ArrayOf) else ArrayOf(form, 0, "A", False)
    values = np.asarray(result)
    if values.dtype == object or (
        values.dtype == np.uint64 and wanted.dtype == np.int64 and values.max(initial=0) >= 2**63
    ):
        raise Fault(OVERFLOW)
    if values.dtype != wanted.dtype and np.can_cast(values.dtype, np.float64 if wanted.dtype.kind != "c" else complex):
        with np.errstate(all="ignore"):
            cast = values.astype(wanted.dtype)
        values = cast if np.array_equal(cast, values, equal_nan=True) else values
    if (values.dtype, values.ndim) != (wanted.dtype, wanted.dimensions):
        raise Fault(f"this gives {result!r:.60}, which is not of the type that compiled code expects here.")
    if form is not wanted:
        return values.item()
    needs: Any = {"ALIGNED", wanted.layout, "WRITEABLE" if wanted.writable else "ALIGNED"}
    return np.require(values, None, needs)
