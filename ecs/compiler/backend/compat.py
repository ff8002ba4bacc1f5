"""What we use of numba beyond its documented API. It is checked on import, so that a rename cannot pass in silence."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba

from ...errors import EcotopeError

F = TypeVar("F", bound=Callable[..., Any] | property)

PRIVATE = {
    "numba.core.base": "_has_loc",
    "numba.core.byteflow": "TraceRunner",
    "numba.core.callconv:CPUCallConv": "_get_arg_packer _get_excinfo_argument return_user_exc",
    "numba.core.codegen:JITCPUCodegen": "_module_pass_manager _pass_builder magic_tuple",
    "numba.core.codegen:JITCodeLibrary": "_get_module_for_linking has_dynamic_globals",
    "numba.core.compiler:CompileResult": "_rebuild _reduce",
    "numba.core.cpu:CPUContext": "call_internal declare_function get_env_name",
    "numba.core.interpreter:Interpreter": "post_process",
    "numba.core.ir_utils": "remove_dead",
    "numba.core.lowering:Lower": "_alloca_var _find_singly_assigned_variable fold_call_args getvar",
    "numba.core.pythonapi:PythonAPI": "err_fetch nrt_adapt_ndarray_to_python serialize_object unserialize",
    "numba.core.typed_passes:PreLowerStripPhis": "_strip_phi_nodes",
    "numba.core.typeinfer": "ExhaustIterConstraint TypeInferer",
    "numba.core.typing:Context": "_get_global_type",
    "numba.cpython.listobj": "ListInstance",
    "numba.cpython.unicode": "compile_time_get_string_data",
    "numba.np.arrayobj": "extents_may_overlap get_array_memory_extents",
}
"""Names that we call or replace. Methods that we override are marked `@hook`, and passes are looked for by `passes`."""


def require(found: bool, what: str) -> None:
    if not found:
        raise EcotopeError(
            f"numba {numba.__version__} has no {what}, which ecotope's compiler relies on. "
            "Install a release of numba that ecotope asks for, or run with debug=True."
        )


class _Hook:
    def __init__(self, method: Any) -> None:
        self._method = method

    def __set_name__(self, owner: type, name: str) -> None:
        theirs = next(base for base in owner.__mro__ if base.__module__.startswith("numba."))
        require(hasattr(theirs, name), f"{theirs.__name__}.{name}")
        setattr(owner, name, self._method)


def hook(method: F) -> F:
    """Marks a method that overrides one of numba's. Were that renamed, ours would simply never be called."""
    return cast(F, _Hook(method))


@contextmanager
def replaced(module: Any, **names: Any) -> Iterator[None]:
    """Some names of one of numba's modules, for a while."""
    usual = {name: getattr(module, name) for name in names}
    vars(module).update(names)
    try:
        yield
    finally:
        vars(module).update(usual)


def check_private_names() -> None:
    for path, names in PRIVATE.items():
        try:
            owner = pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            owner = None
        for name in names.split():
            require(hasattr(owner, name), f"{path.replace(':', '.')}.{name}")


check_private_names()
