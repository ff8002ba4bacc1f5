"""Turns numba's errors, and failures at run time, into a few lines that point at the user's code."""

import re
import traceback
from typing import Any

from ..errors import EcotopeError, at_line, is_engine_module
from ..model.reach import Reach, in_library, is_foundation
from ..views.faults import NONE_HAS_NO_FIELDS, OVERFLOW, UNASSIGNED, Fault

WAYS_OUT = "Write it another way, or run this system as Python with @system(compiled=False)."
OR_AS_PYTHON = " Or run this system as Python with @system(compiled=False)."
RECURSION = "{} calls itself, and compiled code cannot. Use a loop instead." + OR_AS_PYTHON
_NO_NEW_COMPONENTS = (
    "a rule cannot make a `{0}` of its own. Write a place as a pair, as in `kind.spawn((x, y))`, and set other fields "
    "on the entity that `spawn` gives."
)
_NUMBA_SAYS = (
    (r"NameError: name '(\w+)' is not defined", "`{0}` is not defined. Define or import it above the scenario."),
    (r"Untyped global name '(\w+)'", "`{0}` cannot be used in compiled code. " + WAYS_OUT),
    (r"Use of unsupported NumPy function '([\w.]+)'", "`{0}` cannot be compiled. " + WAYS_OUT),
    (
        r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'",
        "`{1}.{0}` does not exist or cannot be compiled. " + WAYS_OUT,
    ),
    (r"Unknown attribute '(\w+)' of type none", "this is always None here, so it has no `{0}`."),
    (r"Unknown attribute '(\w+)' of type (?P<type>.+)", "{1} has no `{0}` in compiled code. " + WAYS_OUT),
    (
        r"Cannot unify (?:int64|Literal\[int\]\(0\)) and array\(.+? for 'total\.in",
        "a sum of arrays must start from one. Write sum(arrays, np.zeros(n))." + OR_AS_PYTHON,
    ),
    (
        r"Cannot unify (?P<type>.+?) and (?P<type2>.+?) for '([^\W\d]\w*?)(?:__\d+)?[.']",
        "`{2}` is {0} on one path and {1} on another. Use two names." + OR_AS_PYTHON,
    ),
    (r"Cannot unify (?P<type>.+?) and (?P<type2>.+?) for '", "this is {0} on one path and {1} on another. " + WAYS_OUT),
    (r"unify return type from the following types: (?P<types>.+)", "this returns {0} on different paths. " + WAYS_OUT),
    (
        r"A list cannot hold \((?P<types>.+)\)",
        "one list cannot hold {0}. Use a tuple." + OR_AS_PYTHON,
    ),
    (
        r">>> tuple\((?:list|array)",
        "only a tuple or a position can follow `*` in a call, or be given to tuple(). Index it." + OR_AS_PYTHON,
    ),
    (r"tuple index out of range", "this index is out of range. Keep it below the len() of the tuple."),
    (r"Int value is too large", OVERFLOW),
    (r"format spec in f-strings", "a format such as `:.2f` cannot be compiled. Use round()." + OR_AS_PYTHON),
    (r">>> setitem\(readonly", "this array is read-only. Keep what changes in a component or a @state class."),
    (
        r">>> (?:static_)?[gs]etitem\((?:array|list)\(.*\)(?:<iv=None>)?, float",
        "an index must be an int, and this is a float. Use int().",
    ),
    (r">>> (?:eq|ne)\(.*Enum<\w+>\((\w+)\)", "a {0} compares only with a member of {0}, not with its number."),
    (
        r">>> (?:<unknown function>|(?:static_)?(?P<name>\w+))\((?P<types>.*)\)",
        "{0} cannot be compiled for {1}. " + WAYS_OUT,
    ),
    (
        r"Invalid use of (?:.*?(?P<name>getiter|(?<=\.)\w+(?= for )))?.* with parameters \((?P<types>.*)\)",
        "{0} cannot be compiled for {1}. " + WAYS_OUT,
    ),
    (r"wrong tuple length.*expected (\d+), got (\d+)", "this unpacks {0} items, and there are {1}."),
    (r"failed to unpack (?P<type>.+)", "{0} cannot be unpacked. " + WAYS_OUT),
    (
        r"unsupported opcode \(STORE_GLOBAL|opcode \(STORE_GLOBAL",
        "compiled code cannot change a global. Keep it in a @state class." + OR_AS_PYTHON,
    ),
)
"""A group named `type` or `types` holds numba's names for types, and one named `name` its name for an operation."""
_OPERATIONS = {
    "add": "`+`", "sub": "`-`", "mul": "`*`", "truediv": "`/`", "floordiv": "`//`", "mod": "`%`", "eq": "`==`",
    "ne": "`!=`", "lt": "`<`", "le": "`<=`", "gt": "`>`", "ge": "`>=`", "iadd": "`+=`", "isub": "`-=`", "or_": "`|`",
    "and_": "`&`", "contains": "`in`", "getitem": "indexing", "setitem": "storing by index", "getiter": "a loop",
}  # fmt: skip
_TYPES = (
    (r"(Literal\[)?bool", "bool"), (r"Literal\[int|u?int\d", "int"), (r"float", "float"), (r"complex", "complex"),
    (r"Literal\[str|unicode", "str"), (r"(readonly |unaligned )*array", "array"), (r"(Uni|StarArg)*Tuple", "tuple"),
    (r"range", "range"), (r"slice", "slice"), (r"(keys|values|items)\(", "view of a dict"), (r"Module", "module"),
    (r"(iter|cursor|enumerate|zip)\(", "iterator"), (r"(Bound)?Function|\w+\(\)$", "function"),
    (r"Found_view", "query's result"),
)  # fmt: skip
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

    def locate(self, error: Exception, function: Any, lowered: Any, is_users: bool) -> Exception:
        """The error to pass on to the caller of a function that failed to compile."""
        text, placed = self._find(error) or (_reason(error), False)
        code, named = function.__code__, re.search(r"Untyped global name '(\w+)'", str(error))
        if named and getattr(function.__globals__.get(named[1]), "__ecotope__", None) == "component":
            text = _NO_NEW_COMPONENTS.format(named[1])
        if is_foundation(function):
            text = f"`{function.__module__}.{function.__name__}` cannot be compiled. {WAYS_OUT}"
        if is_users and not placed:
            loc: Any = lowered or getattr(error, "loc", None)
            stated = None if loc else re.search(r"line (\d+)", str(error))
            line = getattr(loc, "line", None) or (stated and int(stated[1])) or code.co_firstlineno
            filename = loc.filename if hasattr(loc, "within") else code.co_filename  # it may have been copied in
            return self.new(at_line(filename, line, text), placed=True)
        return self.new(text, placed)

    def message(self, error: Exception) -> str | None:
        found = self._find(error)
        return found[0] if found else None

    def _find(self, error: Exception) -> tuple[str, bool] | None:
        number = re.search(r"ecotope-problem-(\d+)", str(error))
        return self._problems[int(number[1])] if number else None


def in_words(kind: Any) -> str:
    """One of numba's types, or its name, as a Python programmer would call it."""
    text = str(kind).strip()
    if inner := re.fullmatch(r"OptionalType\((.+)\).*", text):
        return f"{in_words(inner[1])} or None"
    if text == "none":
        return "None"
    if held := re.match(r"(list|deque|set|dict|defaultdict|Counter)\((.*)\)", text):
        item = _split(held[2])[held[1] not in ("list", "deque", "set")]
        return f"a {held[1]}" + ("" if item == "undefined" else f" (each item {in_words(item)})")
    own = re.match(r"(?:Int)?Enum<\w+>\((\w+)\)|(\w+?)_view\d+|([A-Z]\w*)\(", text)
    noun = next((noun for start, noun in _TYPES if re.match(start, text)), own and own[own.lastindex or 0]) or "object"
    return f"{'an' if noun[0].lower() in 'aeio' else 'a'} {noun}"


def _split(listed: str) -> list[str]:
    """At the commas that are in no brackets."""
    parts, depth = [""], 0
    for character in listed:
        depth += (character in "([") - (character in ")]")
        parts[-1:] = [parts[-1], ""] if character == "," and depth == 0 else [parts[-1] + character]
    return [re.sub(r"^\w+=", "", part.strip()) for part in parts if part]


def _reason(error: Exception) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    for pattern, reason in _NUMBA_SAYS:
        if found := re.search(pattern, text):
            roles = {number: role for role, number in found.re.groupindex.items()}
            return reason.format(*(_worded(roles.get(n), part) for n, part in enumerate(found.groups(), 1)))
    return f"this cannot be compiled. {WAYS_OUT}"


def _worded(role: str | None, part: str | None) -> str | None:
    if role == "name":
        return _OPERATIONS.get(part, f"`{re.sub('^(npy|array)_', '', part)}`") if part else "this"
    return (" and ".join(map(in_words, _split(part or ""))) or "no arguments") if role else part


def explain_failure(error: Exception, reach: Reach, site: int, blamed: tuple[float, float], when: str) -> EcotopeError:
    """What a system raised while it ran. `site` is 0 if it ran as plain Python."""
    if isinstance(error, Fault):
        reason = str(error).replace("{0}", f"{blamed[0]:.15g}").replace("{1}", f"{blamed[1]:.15g}")
    elif isinstance(error, EcotopeError):
        return error
    elif isinstance(error, AttributeError) and "'NoneType'" in str(error):
        reason = NONE_HAS_NO_FIELDS
    elif (
        isinstance(error, NameError)
        and "associated with a value" in str(error)
        and (name := re.search(r"'(\w+)'", str(error)))
    ):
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
