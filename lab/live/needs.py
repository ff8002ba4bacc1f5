"""The libraries of the `live` extra."""

import importlib.util

from ...ecs import EcotopeError


def require(library: str, purpose: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise EcotopeError(f'{purpose} needs {library}. Install it: pip install "ecotope[live]".')
