"""The parts of a system's source that can run, once its settings are known."""

import ast
import functools
import inspect
from collections.abc import Generator, Mapping, Sequence
from types import CodeType
from typing import Any


@functools.lru_cache(maxsize=1024)
def body_of(code: CodeType) -> list[ast.stmt] | None:
    """A function's statements, or None if its source is not to be had."""
    try:
        source = inspect.getsource(code)
        tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError):
        return None
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == code.co_name)
    return next((function.body for function in functions), None)


def reached(
    body: Sequence[ast.stmt], groups: Mapping[str, Any], always: bool = True
) -> Generator[tuple[ast.AST, bool], None, bool]:
    """Each statement or condition that can run, and whether it does in every call. Returns whether the end is reached.

    `groups` are the settings, by the names of their parameters.
    """
    for statement in body:
        taken = [statement]
        if isinstance(statement, ast.If) and (truth := _truth(statement.test, groups)) is not None:
            taken = statement.body if truth else statement.orelse
            if not (yield from reached(taken, groups, always)):
                return False
        elif isinstance(statement, ast.If | ast.For | ast.While):
            yield statement.iter if isinstance(statement, ast.For) else statement.test, always
            yield from reached(statement.body, groups, False)
            yield from reached(statement.orelse, groups, False)
        else:
            yield statement, always
        if isinstance(statement, ast.Return | ast.Continue | ast.Break):
            return False
        always = always and not any(isinstance(node, ast.Return) for part in taken for node in ast.walk(part))
    return True


def decided(value: ast.expr, groups: Mapping[str, Any]) -> ast.expr:
    """What is left of an expression once the settings have picked from `a if b else c`, or given a factor of 0."""
    if isinstance(value, ast.IfExp) and (truth := _truth(value.test, groups)) is not None:
        return decided(value.body if truth else value.orelse, groups)
    is_product = isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult)
    return ast.Constant(0) if is_product and _truth(value, groups) is False else value


def _truth(test: ast.expr, groups: Mapping[str, Any]) -> bool | None:
    """None unless the settings alone decide it."""
    if isinstance(test, ast.BoolOp) or (isinstance(test, ast.BinOp) and isinstance(test.op, ast.Mult)):
        parts = test.values if isinstance(test, ast.BoolOp) else [test.left, test.right]
        truths, decisive = {_truth(part, groups) for part in parts}, isinstance(test.op, ast.Or)
        return decisive if decisive in truths else None if None in truths else not decisive
    if any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(test)):
        return None
    try:
        return bool(eval(compile(ast.Expression(test), "<settings>", "eval"), {"__builtins__": {}}, dict(groups)))
    except (NameError, AttributeError, ArithmeticError, LookupError, TypeError, ValueError):
        return None
