"""A scenario file to start from."""

from importlib.resources import files
from typing import Any

from ...ecs import EcotopeError, unknown
from ..experiments.catalogue import built_in
from ..store.folder import PathLike, absolute, write


def new(file: PathLike, *, scenario: str | None = None) -> dict[str, Any]:
    """Write a short scenario that runs and trains, or a copy of a built-in one."""
    path = absolute(file)
    if path.suffix != ".py":
        raise EcotopeError(f"a scenario's file name ends in .py. Use {path.with_suffix('.py').name}.")
    if path.exists():
        raise EcotopeError(f"{path} exists already. Choose another name.")
    name = scenario and scenario.replace("_", "-")
    if name is not None and name not in built_in():
        raise EcotopeError(unknown("scenario", name, built_in()))
    source = (built_in()[name] if name else files(__package__) / "starter.py").read_bytes()
    write(path, source)
    return {"file": str(path)}
