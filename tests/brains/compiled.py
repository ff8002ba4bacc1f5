"""Compile a family's plain functions without a world, as the engine does: bounds checks on, helpers inlined."""

import dis
import functools
import types

import numba


@functools.cache
def compiled(function):
    def reached(value):
        return compiled(value) if isinstance(value, types.FunctionType) else value

    names = {step.argval for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL"}
    scope = {name: reached(value) for name, value in function.__globals__.items() if name in names}
    cells = tuple(types.CellType(reached(cell.cell_contents)) for cell in function.__closure__ or ())
    scope["__name__"] = __name__
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    return numba.njit(boundscheck=True, forceinline=True)(copy)
