"""Reading run and sweep folders as data. No code of theirs is run, and unfinished ones can be read too."""

import contextlib
import json
import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ecs import EcotopeError, unknown
from ...ecs.files import too_deep
from .folder import (
    CHECKPOINT,
    FAILURE,
    HISTORY,
    RECORDING,
    RESULT,
    RUNS,
    PathLike,
    absolute,
    read_json,
    read_manifest,
    read_result,
)
from .privacy import shortened
from .snapshots import snapshot_files
from .sweep_plan import PlannedRun, planned_runs

if TYPE_CHECKING:
    from ...brains import Graph


class Missing(EcotopeError):
    """A folder holds nothing of the sort that was asked for. A report leaves such a figure out."""


def read(folder: PathLike) -> "RunRecord | SweepRecord":
    """Open the folder of a training, a run or a sweep."""
    path = absolute(folder)
    return SweepRecord(path) if read_manifest(path)["command"] == "sweep" else RunRecord(path)


class _Record:
    def __init__(self, folder: PathLike) -> None:
        self.folder = absolute(folder)
        self.manifest = manifest = read_manifest(self.folder)
        self.command: str = manifest["command"]
        """"train", "run" or "sweep"."""
        self.name: str = manifest["scenario"].get("name", "")
        self.description: str = manifest["scenario"].get("description", "")
        self.seed: int = manifest["seed"]
        self.settings: dict[str, Any] = manifest["settings"]
        self.versions: dict[str, str] = manifest["versions"]
        self.repeat: str | None = shlex.join(manifest["repeat"]) if manifest.get("repeat") else None
        """The command that repeats it. None if it was made from a Scenario object."""
        self.holds_code: bool = manifest["scenario"].get("kind") == "file"
        """Whether playing it would run code of its own."""
        self.first_tick: int = manifest["options"].get("from", {}).get("tick", 0)
        """Where it began, if it goes on from a snapshot."""
        self.copied: list[str] = list(manifest["files"])
        self.left_out: list[str] = list(manifest.get("left_out", ()))
        """Where the inputs that it does not hold would be."""


class RunRecord(_Record):
    """The folder of `train` or of `run --out`."""

    @cached_property
    def result(self) -> dict[str, Any] | None:
        """What the command gave; None until it has finished."""
        return read_result(self.folder)

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """A row for each generation so far."""
        file, result = self.folder / HISTORY, self.result or {}
        saved = 0 if result else self._saved_history()  # before the history, which a training may be adding to
        text = file.read_bytes() if file.exists() else b""
        try:
            rows = [json.loads(line) for line in text.split(b"\n")[:-1] if line.strip()]  # a kill may cut the last
        except (ValueError, RecursionError):
            rows = [None]
        if too_deep(rows) or not all(isinstance(row, dict) for row in rows):
            raise EcotopeError(f"the history {shortened(file)} is damaged. Restore it from a copy.")
        if len(text) < saved or len(rows) < result.get("generations", 0):
            raise EcotopeError(
                f"the history {shortened(file)} is cut off after {len(rows):,} rows. Restore it from a copy, or delete "
                f"{f'{RESULT} and ' * bool(result)}{CHECKPOINT}, and `ecotope resume` will train it again."
            )
        return rows

    def _saved_history(self) -> int:
        """How many bytes of it the checkpoint counts on."""
        with contextlib.suppress(EcotopeError, LookupError, TypeError, ValueError):
            return int(read_json(self.folder / CHECKPOINT, "checkpoint")["state"]["history"][0])
        return 0

    @cached_property
    def graphs(self) -> "dict[str, Graph]":
        """Each champion's network, where its family draws one."""
        from ...brains import Graph, Link, Node

        saved = {role: champion["graph"] for role, champion in (self.result or {}).get("champions", {}).items()}
        return {
            role: Graph(
                [Node(**node | {"place": node["place"] and tuple(node["place"])}) for node in graph["nodes"]],
                [Link(**link) for link in graph["links"]],
                [[(x, y) for x, y in outline] for outline in graph["outlines"]],
            )
            for role, graph in saved.items()
            if graph
        }

    @property
    def measures(self) -> dict[str, float | None]:
        """The outcome as plain numbers: held-out means; or final counts, final series and the founders' means."""
        result = self.result or {}
        means = {name: estimate["mean"] for name, estimate in result.get("measures", {}).items()}
        for role, left in result.get("populations", {}).items():  # how well an archive or a front has come out
            means |= {f"{role}.{name}": left[name] for name in ("members", "holding", "fitness") if "holding" in left}
        return means | result.get("counts", {}) | result.get("series", {}) | result.get("means", {})

    @property
    def snapshots(self) -> dict[int, Path]:
        """The file of each, by its tick."""
        return snapshot_files(self.folder)

    @property
    def interventions(self) -> list[dict[str, Any]]:
        """The `tick`, `setting` and `value` of each change so far, with those of a run that this one goes on from."""
        table = self.table("interventions") if "interventions" in self.tables else {}
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        return [{"tick": tick, "setting": setting, "value": json.loads(value)} for tick, setting, value in rows]

    @property
    def tables(self) -> list[str]:
        """The names of the recorded tables."""
        return sorted({part.parent.name for part in (self.folder / RECORDING).glob("*/[!.]*.parquet")})

    def table(self, name: str = "series") -> dict[str, np.ndarray]:
        """A whole recorded table, as columns that `pandas.DataFrame` takes."""
        from .parquet import read_columns

        return read_columns(self.parts(name))

    def links(self, name: str, tick: int | None = None) -> dict[str, np.ndarray]:
        """The table that `World.links` gave at a recorded tick; by default, at the last."""
        from .parquet import read_columns

        if (table := f"links-{name}") not in self.tables or "links" not in self.tables:
            known = [one.removeprefix("links-") for one in self.tables if one.startswith("links-")]
            raise EcotopeError(f"{self.folder}: {unknown('recorded links', name, known)}")
        looks = self.table("links")
        counts = dict(zip(*(looks[key][looks["name"] == name].tolist() for key in ("tick", "count")), strict=True))
        for wanted in sorted(counts, reverse=True) if tick is None else counts.keys() & {tick}:
            parts = self.parts(table)
            holding = [part for part in parts if wanted in read_columns([part], ["tick"])["tick"]]
            columns = read_columns(holding or parts[:1])
            chosen = columns.pop("tick") == wanted
            if chosen.sum() == counts[wanted]:  # a kill may have come between the two tables
                return {key: values[chosen] for key, values in columns.items()}
        raise EcotopeError(
            f"{self.folder} does not hold the links {name!r}{'' if tick is None else f' of tick {tick}'}. To keep them "
            f'as a run goes, put Record(["{name}"], every=...) in its schedule.'
        )

    def last_of_series(self) -> dict[str, Any]:
        from .parquet import read_columns

        return {name: column[-1] for name, column in read_columns(self.parts("series")[-1:]).items() if len(column)}

    def parts(self, name: str) -> list[Path]:
        """The Parquet files of a recorded table, in order."""
        if name not in self.tables:
            raise EcotopeError(f"{self.folder}: {unknown('recorded table', name, self.tables)}")
        return sorted((self.folder / RECORDING / name).glob("[!.]*.parquet"))


class SweepRecord(_Record):
    """The folder of `sweep`."""

    @property
    def vary(self) -> dict[str, list[Any]]:
        """The values of each varied setting."""
        return self.manifest["options"]["vary"]

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        """Every planned run: its `run` folder, `settings`, `replicate`, `seed`, `digest`, `measures` and `error`."""
        return [self.row(planned) for planned in planned_runs(self.manifest)]

    def row(self, planned: PlannedRun) -> dict[str, Any]:
        """One of `runs`, as it is now. The digest is None until the run has finished."""
        folder = self.folder / RUNS / planned.name
        result = read_result(folder)
        failed = not result and (folder / FAILURE).exists()
        return {
            "run": str(folder),
            "settings": planned.settings,
            "replicate": planned.replicate,
            "seed": planned.seed,
            "digest": result and result["digest"],
            "measures": RunRecord(folder).measures if result else {},
            "error": read_json(folder / FAILURE, "note of failure")["error"] if failed else None,
        }
