"""Turns numba's errors, and failures at run time, into a few lines that point at the user's code."""

import re
import traceback
from typing import Any

from ..errors import EcotopeError, at_line, is_engine_module
from ..model.reach import Reach, in_library, is_foundation
from ..views.faults import NONE_HAS_NO_FIELDS, OVERFLOW, UNASSIGNED, Fault

WAYS_OUT = "Rewrite it with numbers, tuples, arrays and `math`, or run it as Python with @column_system."
_NUMBA_SAYS = (
    (r"NameError: name '(\w+)' is not defined", "`{0}` is not defined. Define or import it above the scenario."),
    (r"Untyped global name '(\w+)'", "`{0}` cannot be used in compiled code. " + WAYS_OUT),
    (r"Use of unsupported NumPy function '([\w.]+)'", "`{0}` cannot be compiled. " + WAYS_OUT),
    (
        r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'",
        "`{1}.{0}` does not exist or cannot be compiled. " + WAYS_OUT,
    ),
    (r"Unknown attribute '(\w+)' of type none", "this is always None here, so it has no `{0}`."),
    (r"Unknown attribute '(\w+)' of type (.+)", "a {1} has no `{0}` in compiled code. " + WAYS_OUT),
    (r"Cannot unify (.+?) and (.+?) for '(\w+)", "`{2}` is a {0} on one path and a {1} on another. Use two names."),
    (r"Int value is too large", OVERFLOW),
    (r"yield in a closure", "a generator cannot be compiled. Put [] around it, or use a `for` loop."),
    (r"format spec in f-strings", "a format such as `:.2f` cannot be compiled. Use round()."),
    (
        r"reflected list.*variable '(\w+)' in globals",
        "the list `{0}` cannot be compiled in. Make it a tuple or an array.",
    ),
    (r">>> setitem\(readonly", "this array is read-only. Keep what changes in a component or a @state class."),
    (r">>> (?:static_)?[gs]etitem\(array\([^)]*\), float", "an index must be an int, and this is a float. Use int()."),
    (r">>> (?:eq|ne)\(.*Enum<\w+>\((\w+)\)", "a {0} compares only with a member of {0}, not with its number."),
    (r">>> (?:<unknown function>)?(.+)", "`{0}` cannot be compiled with these types. " + WAYS_OUT),
    (
        r"unsupported opcode \(STORE_GLOBAL|opcode \(STORE_GLOBAL",
        "compiled code cannot change a global. Keep it in a @state class.",
    ),
)
_PYTHON_SAYS = {
    ZeroDivisionError: "division by zero. Test the divisor first, or use max(divisor, 1).",
    RecursionError: "a function calls itself without end. Use a loop instead; compiled code cannot recurse at all.",
    IndexError: "an index is out of range. Keep it below the len() of what it indexes.",
}


class Problems:
    """Numba wraps messages in its own, so a problem travels through it as a number."""

    def __init__(self, carrier: type[Exception]) -> None:
        self._carrier = carrier
        self._problems: list[tuple[str, bool]] = []  # the text, and whether it has a place yet

    def new(self, text: str, placed: bool = False) -> Exception:
        self._problems.append((text, placed))
        return self._carrier(f"ecotope-problem-{len(self._problems) - 1}")

    def locate(self, error: Exception, function: Any, lowered_line: int, is_users: bool) -> Exception:
        """The error to pass on to the caller of a function that failed to compile."""
        text, placed = self._find(error) or (_reason(error), False)
        code = function.__code__
        if is_foundation(function):
            text = f"`{function.__module__}.{function.__name__}` cannot be compiled. {WAYS_OUT}"
        if is_users and not placed:
            stated = re.search(r"line (\d+)", str(error)) if not getattr(error, "loc", None) else None
            line = lowered_line or getattr(getattr(error, "loc", None), "line", None) or (stated and int(stated[1]))
            return self.new(at_line(code.co_filename, line or code.co_firstlineno, text), placed=True)
        return self.new(text, placed)

    def message(self, error: Exception) -> str | None:
        found = self._find(error)
        return found[0] if found else None

    def _find(self, error: Exception) -> tuple[str, bool] | None:
        number = re.search(r"ecotope-problem-(\d+)", str(error))
        return self._problems[int(number[1])] if number else None


def _reason(error: Exception) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m|_view\d+", "", str(error))
    for pattern, reason in _NUMBA_SAYS:
        if found := re.search(pattern, text):
            return reason.format(*found.groups())
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    return (
        f"this cannot be compiled: {lines[0].strip().rstrip('.')[:200] if lines else type(error).__name__}. {WAYS_OUT}"
    )


def explain_failure(error: Exception, reach: Reach, site: int, blamed: tuple[float, float], when: str) -> EcotopeError:
    """What a system raised while it ran. `site` is 0 if it ran as plain Python."""
    if isinstance(error, Fault):
        reason = str(error).replace("{0}", f"{blamed[0]:.15g}").replace("{1}", f"{blamed[1]:.15g}")
    elif isinstance(error, EcotopeError):
        return error
    elif isinstance(error, AttributeError) and "'NoneType'" in str(error):
        reason = NONE_HAS_NO_FIELDS
    elif isinstance(error, UnboundLocalError) and (name := re.search(r"'(\w+)'", str(error))):
        reason = UNASSIGNED.format(name[1])
    else:
        reason = _PYTHON_SAYS.get(type(error)) or f"{type(error).__name__}: {error}"
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not (is_engine_module(frame.f_globals) or frame.f_code.co_filename.startswith("<schedule"))
        and not in_library(frame.f_code.co_filename)
    ]
    place = reach.line_of(site) if site else frames[-1] if frames else None
    reason = f"In {when}: {reason}"
    return EcotopeError(at_line(*place, reason) if place else reason)
