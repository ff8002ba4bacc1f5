"""The generated source that is not a system's loop: series, the check of arrays, and what Python asks of tables."""

import enum
from collections.abc import Iterable, Mapping
from typing import Any

from ..model.series import Series, count, total
from ..views.parts import PartKey, kind_key
from ..views.view import Vector
from .layout import Layout

_NAN_IN_ARRAY = "{} holds a NaN. Look for 0 * inf, or the root of a negative number, in the systems that fill it."

_IF_ANY = "root._record(result if taken else NAN)"
_REDUCTIONS = {
    "count": ("0", "result += 1 if value else 0", "root._record(result)"),
    "total": ("0.0", "result += value", "root._record(result)"),
    "mean": ("0.0", "result += value", "root._record(result / taken if taken else NAN)"),
    "minimum": ("1e999", "result = float(value) if value < result or value != value else result", _IF_ANY),
    "maximum": ("-1e999", "result = float(value) if value > result or value != value else result", _IF_ANY),
    "quantile": ("0", "root._record(value)", "root._record_quantile(taken, {})"),
}
"""What `result` starts as, what is done with each `value`, and the last line."""


class Op(enum.IntEnum):
    """What the entry point can be asked to do to each arena."""

    RUN = 0
    COMMIT = 1  # apply births
    SETTLE = 2  # and remove the dead
    REFIT = 3  # take in what numpy may have written
    GATHER = 4  # copy the rows out to `Kind._exchange_at`
    SCATTER = 5  # and back in; and link the pairs that Python has listed
    REPORT = 6  # copy out the founders' last rows
    KILL = 7  # those whose ids lie at `Kind._exchange_at`; no row moves
    CLEAR = 8  # free the blobs
    RELEASE = 9  # free everything


def indent(lines: Iterable[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line for line in lines]


def check_arrays(layout: Layout) -> list[str]:
    """A NaN is refused as it is stored in a field. An array's elements are looked at once a tick.

    Inputs are left to the brain that takes them.
    """

    def check(path: str, view: type) -> list[str]:
        arrays = {name: m for name, m in vars(view).items() if isinstance(m, Vector) and m.dtype.kind == "f"}
        return [
            line
            for name, array in arrays.items()
            if array.what != "inputs"
            for line in (f"if has_nan({path}.{name}):", f"    raise Fault({_NAN_IN_ARRAY.format(array.label)!r})")
        ]

    lines = [line for part in layout.keys("state") for line in check(f"root.{part}", layout.parts[part].view)]
    for kind, rows in layout.kinds.items():
        entity = layout.parts[kind_key(kind)].view._entity.view  # type: ignore[attr-defined]
        names = [placement.name for placement in rows.components.values()]
        body = [line for name in names for line in check(f"me.{name}", getattr(entity, name).view)]
        lines += [f"for me in root.kind_{kind}:", *indent(body)] if body else []
    for part in layout.keys("links"):
        body = check("link", layout.parts[part].view._entity.view.__bases__[-1])  # type: ignore[attr-defined]
        lines += [f"for link in root.{part}:", *indent(body)] if body else []
    return lines


def record(layout: Layout, series: Mapping[str, Any]) -> list[str]:
    lines = [f"root._record(root.kind_{kind}._living)" for kind in layout.kinds]
    for number, one in enumerate(series.values()):
        is_reduced = isinstance(one, Series)
        lines += _reduce(layout, one, number) if is_reduced else [f"root._record(root.series_{number}.value)"]
    return lines


def _reduce(layout: Layout, series: Series, number: int) -> list[str]:
    name, _, rest = series.path.partition(".")
    roles = ("kind",) if "." in rest else ("links", "state") if rest else ("layer", "links", "kind")
    role = next(role for role in roles if PartKey(role, name) in layout.parts)
    owner = f"root.{role}_{name}"
    if role == "state":
        return [f"root._record({owner}.{rest})"]
    if role == "layer":
        if series == total(name):
            return [f"root._record({owner}.total())"]
        loop, thing = f"for cell in range({owner}.width * {owner}.height):", f"{owner}._nth(cell).value"
    elif series == count(name):
        return [f"root._record(len({owner}))"]
    else:
        loop, thing = f"for me in {owner}:", "me"
    value = f"me.{rest}" if rest else thing
    if hasattr(layout.root, f"_function_{number}"):
        value = f"root._function_{number}({value})"
    elif series.reduction == "count" and role != "layer" and not rest:
        value = "True"
    start, step, end = _REDUCTIONS[series.reduction]
    body = [f"value = {value}", step, "taken += 1"]
    if series.where:
        body = [f"if root._where_{number}({thing}):", *indent(body)]
    return [f"result, taken = {start}, 0", loop, *indent(body), end.format(series.value)]


def table_ops(layout: Layout) -> list[str]:
    tables = [f"root.kind_{kind}" for kind in layout.kinds]
    with_blobs = [f"root.kind_{kind}" for kind, rows in layout.kinds.items() if rows.blobs]
    placed = [f"root.kind_{kind}" for kind in layout.placed]
    free = [line for table in tables for line in (f"if not {table}._adopted:", f"    release({table}._rows)")]
    links = [f"root.{part}" for part in layout.keys("links")]
    free += [f"{table}._release_pages()" for table in links]
    free += ["root._release_workspace()", "root._release_buffers()"]
    branches = {
        f"== {Op.GATHER} or op == {Op.SCATTER}": [f"{table}._exchange(op == {Op.GATHER})" for table in tables],
        f"== {Op.SCATTER}": [
            *(line for table in placed for line in (f"if {table}._exchange_at:", f"    {table}._refit()")),
            *(f"{table}._join_listed()" for table in links),
        ],
        f"== {Op.REPORT}": [f"{table}._report_founders()" for table in tables],
        f">= {Op.CLEAR}": [f"{table}._release_blobs()" for table in with_blobs],
        f"== {Op.RELEASE}": free,
    }
    lines = [f"if op == {Op.KILL}:", *indent([*(f"{table}._kill_listed()" for table in tables), "return"])]
    for table in placed:  # numpy's writes are taken in before a table leaves the block that it sees
        wanted = f"op == {Op.REFIT} or (op < {Op.REFIT} and {table}._birth_block != {table}._rows)"
        lines += [f"if {table}._adopted and ({wanted}):", f"    {table}._refit()"]
    lines.append(f"commit(root, op == {Op.SETTLE})")
    for test, body in branches.items():
        lines += [f"if op {test}:", *indent(body)] if body else []
    return lines
