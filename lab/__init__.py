"""Run folders, sweeps and the command line. Each command is one of these functions, and prints what it returns.

Each name is imported when it is first used, so that `ecotope --help` loads neither numpy nor numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.by_hand import save_as_run
    from .commands.describe import describe
    from .commands.evaluate import evaluate
    from .commands.inspect import inspect
    from .commands.new import new
    from .commands.run import run
    from .commands.serve import serve
    from .commands.train import train
    from .experiments.catalogue import list_scenarios
    from .experiments.opening import load_scenario
    from .lineage.phylogeny import export_phylogeny, family_tree_figure, phylogeny
    from .progress import Update
    from .resuming import resume
    from .store.records import RunRecord, SweepRecord, read
    from .sweeps.sweep import sweep

__all__ = [
    "RunRecord", "SweepRecord", "Update", "describe", "evaluate", "export_phylogeny", "family_tree_figure", "inspect",
    "list_scenarios", "load_scenario", "new", "phylogeny", "read", "resume", "run", "save_as_run", "serve",
    "sweep", "train",
]  # fmt: skip

_MODULES = {
    "RunRecord": "store.records",
    "SweepRecord": "store.records",
    "Update": "progress",
    "describe": "commands.describe",
    "evaluate": "commands.evaluate",
    "export_phylogeny": "lineage.phylogeny",
    "family_tree_figure": "lineage.phylogeny",
    "inspect": "commands.inspect",
    "list_scenarios": "experiments.catalogue",
    "load_scenario": "experiments.opening",
    "new": "commands.new",
    "phylogeny": "lineage.phylogeny",
    "read": "store.records",
    "resume": "resuming",
    "run": "commands.run",
    "save_as_run": "commands.by_hand",
    "serve": "commands.serve",
    "sweep": "sweeps.sweep",
    "train": "commands.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
