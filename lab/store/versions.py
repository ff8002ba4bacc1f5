"""What a result depends on besides its scenario, settings and seed."""

import functools
import hashlib
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError

_LIBRARIES = ("numpy", "numba", "neat-python", "cmaes", "esper")
_PACKAGES = ("ecs", "components", "brains", "systems", "evolution", "scenarios")


@functools.cache
def versions() -> dict[str, str]:
    return {
        "ecotope": version("ecotope"),
        "ecotope source": _source_hash(),
        "python": ".".join(platform.python_version_tuple()[:2]),
        **{name: version(name) for name in _LIBRARIES},
        "machine": f"{platform.system()} {platform.machine()}",
    }


def library_versions(imported: Iterable[str]) -> dict[str, str]:
    """Of the further libraries that a scenario imports, by the names that they are installed under."""
    modules = sorted(set(imported) - {"ecotope", "neat", *_LIBRARIES, *sys.stdlib_module_names})
    return {name: version(name) for module in modules for name in _distributions().get(module, ()) if name}


def check_versions(folder: Path, recorded: dict[str, Any]) -> None:
    """Refuse to go on with other code than a run began with. Another machine is allowed."""
    installed = dict(versions())
    for name in recorded.keys() - installed.keys():
        with suppress(PackageNotFoundError, ValueError):  # if it is needed, importing it says so
            installed[name] = version(name)
    changes = [
        f"{name} was {recorded.get(name)} and is {now}"
        for name, now in installed.items()
        if name != "machine" and recorded.get(name) != now
    ]
    if changes:
        raise EcotopeError(
            f"{folder} cannot go on with changed code: {'; '.join(changes)}. Install what it began with, "
            "or train on from its champions in a new folder with `ecotope train --from`."
        )


_distributions = functools.cache(packages_distributions)


def _source_hash() -> str:
    """Of all that takes part in a simulation. Drawing and the lab change no result."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in _PACKAGES:
        files = {file.relative_to(root).as_posix(): file for file in (root / package).rglob("*.*")}
        for name, file in sorted(files.items()):
            if file.suffix in (".py", ".cfg", ".json") and not name.startswith("systems/render/"):
                digest.update(name.encode() + file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
