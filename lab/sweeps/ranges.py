"""Ranges among a varied setting's values: `1..5`, or `0..1:0.25` with a step. Both ends are included."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ...ecs import EcotopeError

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.(?!\.){_NUMBER}(?::{_NUMBER})?")
_OTHER_SPELLING = re.compile(rf"{_NUMBER}(?::|\.\.+|-){_NUMBER}(?::{_NUMBER})?")


def with_ranges(key: str, values: Any, is_number: bool, most: int) -> Sequence[Any]:
    """The values with each range spelt out, if the setting is a number. No range may have more than `most`."""
    if isinstance(values, str) and is_number and _RANGE.fullmatch(values):
        values = [values]
    if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise EcotopeError(f"{key} needs a list of values to vary over, not {values!r}.")
    if not (is_number and isinstance(values, list | tuple)):
        return values
    return [one for value in values for one in (_spelt_out(key, value, most) if isinstance(value, str) else [value])]


def _spelt_out(key: str, text: str, most: int) -> list[Any]:
    if not (found := _RANGE.fullmatch(text)):
        if _OTHER_SPELLING.fullmatch(text):
            raise EcotopeError(f"{key}={text} is not a value. A range is FROM..TO or FROM..TO:STEP, as in 0..1:0.25.")
        return [text]
    first, last = Decimal(found[1]), Decimal(found[2])  # so that three steps of 0.1 make 0.3
    if found[3] is None and not _whole(first, last):
        raise EcotopeError(f"the range {key}={text} needs a step, as in 0..1:0.25.")
    step = Decimal(found[3] or (1 if last >= first else -1))
    if not step or (last - first) / step < 0:
        raise EcotopeError(f"the range {key}={text} never reaches its end. Give it a step that leads there.")
    if (count := int((last - first) / step) + 1) > most:
        raise EcotopeError(f"the range {key}={text} is over {most:,} runs. If that is meant, raise limits.runs.")
    kind = int if _whole(first, step) else float
    return [kind(first + number * step) for number in range(count)]


def _whole(*numbers: Decimal) -> bool:
    return all(number == int(number) for number in numbers)
