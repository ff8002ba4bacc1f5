"""What a result depends on besides its scenario, settings and seed."""

import functools
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..ecs import EcotopeError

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


def check_versions(folder: Path, recorded: dict[str, Any]) -> None:
    """Refuse to go on with other code than a run began with. Another machine is allowed."""
    changes = [
        f"{name} was {recorded.get(name)} and is {now}"
        for name, now in versions().items()
        if name != "machine" and recorded.get(name) != now
    ]
    if changes:
        raise EcotopeError(
            f"{folder} cannot go on with changed code: {'; '.join(changes)}. Install what it began with, "
            "or train on from its champions in a new folder with `ecotope train --from`."
        )


def _source_hash() -> str:
    """Of all that takes part in a simulation. Drawing and the lab change no result."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for package in _PACKAGES:
        files = {file.relative_to(root).as_posix(): file for file in (root / package).rglob("*.*")}
        for name, file in sorted(files.items()):
            if file.suffix in (".py", ".cfg", ".json") and not name.startswith("systems/render/"):
                digest.update(name.encode() + file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
