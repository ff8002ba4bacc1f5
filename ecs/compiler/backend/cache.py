"""Compiled programs on disk: one checksummed file each, named by the hash of all that it was made from."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import platformdirs
from numba.core import compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from ...errors import EcotopeError
from ...files import write_atomically

MOST_FILES = 1000


def cache_folder() -> Path:
    return Path(os.environ.get("ECOTOPE_CACHE") or platformdirs.user_cache_dir("ecotope"))


def read(name: str) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        contents = _path(name).read_bytes()
    except OSError:
        return None
    return contents[32:] if hashlib.sha256(contents[32:]).digest() == contents[:32] else None


def write(name: str, contents: bytes) -> None:
    """A cache that cannot be written costs a compile in each process, and no more."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(_path(name), hashlib.sha256(contents).digest() + contents)
    except (OSError, EcotopeError):
        _say_unwritable(cache_folder())
    _prune()


@functools.cache
def _say_unwritable(folder: Path) -> None:
    print(f"The cache {folder} cannot be written, so each run compiles. Set ECOTOPE_CACHE to another.", file=sys.stderr)


def load(name: str) -> tuple[str, Any] | None:
    """A program's source and numba's result."""
    if (contents := read(name)) is None:
        return None
    context = cpu_target.target_context
    rtsys.initialize(context)
    source, wanted, result = pickle.loads(contents)  # numba's own format for machine code
    if not all(map(llvm.address_of_symbol, wanted)):
        context.refresh()  # it imports all that numba can compile, which would be a third of a warm start
    return source, compiler.CompileResult._rebuild(context, *result)


def store(name: str, source: str, result: Any) -> None:
    if not result.library.has_dynamic_globals:  # such code holds addresses in this process, as of a very large array
        module = result.library._final_module
        outside = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
        wanted = [symbol for symbol in outside if not symbol.startswith("llvm.")]
        write(name, serialize.dumps((source, wanted, result._reduce())))


def _prune() -> None:
    """Every edit of a system leaves a file. Those written longest ago go, and are made again if they are wanted."""
    with contextlib.suppress(OSError):  # another process is at it
        for path in sorted(cache_folder().glob("ecotope_*.bin"), key=os.path.getmtime)[:-MOST_FILES]:
            path.unlink()


def _path(name: str) -> Path:
    """Machines with different processors may share a folder."""
    processor = hashlib.sha256(repr(cpu_target.target_context.codegen().magic_tuple()).encode()).hexdigest()[:8]
    return cache_folder() / f"{name}-{processor}.bin"
