"""Arrays for rules that run as Python: they refuse what compiled code refuses, where numpy would go on in silence."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .faults import DOES_NOT_FIT, FLOAT_IN_INT_ARRAY, OVERFLOW, Fault

_DIVISIONS = ("divide", "floor_divide", "remainder", "divmod")
_MAY_OVERFLOW: dict[Any, Any] = {
    **{ufunc: ufunc for ufunc in (np.add, np.subtract, np.multiply, np.power, np.negative, np.absolute, np.square)},
    np.floor_divide: np.floor_divide,
    np.left_shift: lambda values, counts: values * 2.0 ** np.minimum(counts, 100),
}
"""What gives the true result, near enough, from floats."""


class _Log:
    def write(self, warning: str) -> None:
        """numpy writes, for instance, "Warning: overflow encountered in scalar add"."""
        trouble, _, operation = warning.removeprefix("Warning: ").strip().partition(" encountered in ")
        if trouble in ("divide by zero", "invalid value") and operation.removeprefix("scalar ") in _DIVISIONS:
            raise ZeroDivisionError
        if (trouble, operation) == ("invalid value", "cast"):
            raise Fault("this is NaN, infinite or past 64 bits, so it cannot become an int.")
        if trouble == "overflow" and operation.startswith("scalar "):
            raise Fault("this overflows the type of an array's element. Put int() or float() around the element.")


def strict_numpy() -> AbstractContextManager[Any]:
    """Within it, dividing by zero and overflowing an element are errors, and numpy warns of nothing else."""
    return np.errstate(divide="log", over="log", invalid="log", call=_Log())


def checked(values: Any) -> Any:
    """The same array, or number, as a rule gets it."""
    if isinstance(values, np.float32):
        return float(values)
    if not isinstance(values, np.ndarray):
        return values
    return values.view(Ints if values.dtype.kind in "iu" else Singles if values.dtype == np.float32 else np.ndarray)


def _plain(thing: Any) -> Any:
    return thing.view(np.ndarray) if isinstance(thing, Ints | Singles) else thing


def _widened(thing: Any) -> Any:
    if type(thing) in (tuple, list):
        return type(thing)(map(_widened, thing))
    if not isinstance(thing, Singles):
        return thing
    wide = np.array(thing, float)
    wide.flags.writeable = False  # a write to this copy would be lost
    return wide


def _refuse_misfits(values: Any, dtype: np.dtype) -> None:
    if type(values) is dtype.type or (type(values) is int and 0 <= values < 128):
        return
    values, bounds = np.asarray(values), np.iinfo(dtype)
    if values.dtype.kind == "f" and values.size:
        raise Fault(FLOAT_IN_INT_ARRAY)
    if (
        values.size
        and not np.can_cast(values.dtype, dtype)
        and not bounds.min <= values.min() <= values.max() <= bounds.max
    ):
        raise Fault(DOES_NOT_FIT.format(dtype))


class _Checked(np.ndarray):
    def __repr__(self) -> str:
        return repr(_plain(self))

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, out: Any = (), **options: Any) -> Any:
        if method == "at":
            wide = np.array(inputs[0], float if inputs[0].dtype.kind == "f" else np.int64)
            ufunc.at(wide, *map(_plain, inputs[1:]))
            inputs[0][...] = wide
            return None
        inputs = tuple(_plain(_widened(given)) for given in inputs)
        options = {name: _plain(option) for name, option in options.items()}
        if method != "__call__" or ufunc.nout != 1 or options:
            return checked(
                getattr(ufunc, method)(*inputs, **options, **({"out": tuple(map(_plain, out))} if out else {}))
            )
        result = ufunc(*inputs)
        if ufunc in _MAY_OVERFLOW and result.dtype.kind in "iu":
            with np.errstate(all="ignore"):
                true = _MAY_OVERFLOW[ufunc](*(np.asarray(given, float) for given in inputs))
            if np.any(abs(true - result) > 2.0 ** (8 * result.itemsize - 1)):
                raise Fault(OVERFLOW if result.dtype == np.int64 else DOES_NOT_FIT.format(result.dtype))
        if not out:
            return checked(result)
        if out[0].dtype.kind in "iu":
            _refuse_misfits(result, out[0].dtype)
        np.copyto(_plain(out[0]), result)
        return out[0]


class Ints(_Checked):
    """An int that does not fit is an error, and so is a float."""

    def __setitem__(self, where: Any, value: Any) -> None:
        if self.dtype.kind in "iu":
            _refuse_misfits(value, self.dtype)
        super().__setitem__(where, value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def astype(self, dtype: Any, *options: Any, **named: Any) -> Any:
        if self.dtype.kind in "iu" and np.dtype(dtype).kind in "iu":
            _refuse_misfits(self, np.dtype(dtype))
        return checked(_plain(self).astype(dtype, *options, **named))


class Singles(_Checked):
    """float32 only saves memory: what is read from it, or calculated from it, has 64 bits."""

    def __getitem__(self, where: Any) -> Any:
        return checked(super().__getitem__(where))

    def __iter__(self) -> Iterator[Any]:
        return map(checked, _plain(self))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in (np.copy, np.zeros_like, np.ones_like, np.empty_like, np.ravel, np.reshape, np.transpose):
            return checked(function(*map(_plain, arguments), **options))
        return function(*_widened(arguments), **{name: _widened(option) for name, option in options.items()})

    @property
    def flat(self) -> Any:
        return self.reshape(-1)

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self, other)

    def mean(self, *arguments: Any, **options: Any) -> Any:
        return np.mean(self, *arguments, **options)
