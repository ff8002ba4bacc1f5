"""Run folders, sweeps and the command line. Each command is one of these functions, and prints what it returns.

Each name is imported when it is first used, so that `ecotope --help` loads neither numpy nor numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .catalogue import list_scenarios
    from .describing import describe
    from .evaluating import evaluate
    from .experiment import load_scenario
    from .inspecting import inspect
    from .lineage import export_phylogeny, family_tree_figure, phylogeny
    from .records import RunRecord, SweepRecord, read
    from .resuming import resume
    from .running import run
    from .sweeping import sweep
    from .template import new
    from .training import train
    from .updates import Update

__all__ = [
    "RunRecord", "SweepRecord", "Update", "describe", "evaluate", "export_phylogeny", "family_tree_figure", "inspect",
    "list_scenarios", "load_scenario", "new", "phylogeny", "read", "resume", "run", "sweep", "train",
]  # fmt: skip

_MODULES = {
    "RunRecord": "records",
    "SweepRecord": "records",
    "Update": "updates",
    "describe": "describing",
    "evaluate": "evaluating",
    "export_phylogeny": "lineage",
    "family_tree_figure": "lineage",
    "inspect": "inspecting",
    "list_scenarios": "catalogue",
    "load_scenario": "experiment",
    "new": "template",
    "phylogeny": "lineage",
    "read": "records",
    "resume": "resuming",
    "run": "running",
    "sweep": "sweeping",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
