"""Saving a training between generations, so that a kill at any moment loses and doubles nothing."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...brains.collector import collector_paused
from ...ecs import EcotopeError
from ...ecs.files import InUse
from ...evolution import Population, Trainer
from ...evolution.keeping import Keeping
from ...evolution.role_search import family_of
from .folder import (
    CHAMPIONS,
    CHECKPOINT,
    FORMAT,
    HISTORY,
    POPULATIONS,
    checksum,
    encode,
    plain,
    read_json,
    read_manifest,
    write,
    writing,
)

SAVING_SHARE = 0.025
"""Of a run's time. The dearer a save was, the longer until the next."""

_AGAIN = f"Delete {CHECKPOINT}, and `ecotope resume` will train from the first generation to the same result."


def as_json(make: Callable[[], Any]) -> bytes:
    """What `make` returns, which may be whole populations. It is gone before the collector could look at it."""
    with collector_paused():
        return json.dumps(make(), default=plain, check_circular=False).encode()


class Checkpoints:
    """The history grows a row at a time. A checkpoint says how much of it is final, and resuming cuts off the rest."""

    def __init__(self, folder: Path, trainer: Trainer) -> None:
        """Puts the trainer and the history where the folder's checkpoint has them."""
        self._folder, self._trainer = folder, trainer
        self._manifest = checksum(encode(read_manifest(folder)))
        self._history, self._length = hashlib.sha256(), 0
        self._latest_best: dict[str, Any] = {}
        self._written: dict[str, Population] = {}
        self._due = 0.0
        if (folder / CHECKPOINT).exists():
            self._restore()
        with writing(folder / HISTORY), (folder / HISTORY).open("ab") as file:
            file.truncate(self._length)

    def add(self, row: dict[str, Any]) -> None:
        """Take the row of the generation that has just ended, and save if it is time."""
        line = encode(row)
        with writing(self._folder / HISTORY), (self._folder / HISTORY).open("ab") as file:
            file.write(line)
        self._history.update(line)
        self._length += len(line)
        self._latest_best[row["role"]] = self._trainer.best
        if self._trainer.done:
            self.save()
        elif (started := time.perf_counter()) >= self._due:
            with contextlib.suppress(InUse):  # the next save makes up for it
                self.save()
            self._due = started + (time.perf_counter() - started) / SAVING_SHARE

    def save(self) -> None:
        started, folder, trainer = time.perf_counter(), self._folder, self._trainer
        with writing(folder / HISTORY), (folder / HISTORY).open("ab") as file:
            os.fsync(file.fileno())
        self._write_results()
        state = {"manifest": self._manifest, "history": [self._length, self._history.hexdigest()]}
        text = as_json(lambda: state | {"trainer": trainer.save(populations=not trainer.done)})
        head = f'{{"format": {FORMAT}, "sha256": "{checksum(text)}", "state": '
        write(folder / CHECKPOINT, head.encode() + text + b"}\n")
        trainer.seconds += time.perf_counter() - started

    def _write_results(self) -> None:
        """Until training ends, a role has its best so far, and its population so far if that is what matters."""
        trainer = self._trainer
        champions, populations = trainer.champions, trainer.populations
        if not trainer.done:
            unnamed = {stage.role for stage in trainer.stages if stage.champion is None}
            keeping = {stage.role for stage in trainer.stages if isinstance(stage.optimiser, Keeping)}
            champions = {role: best for role, best in (self._latest_best | champions).items() if role not in unnamed}
            so_far = {role: trainer.population_so_far(role) for role in unnamed | keeping}
            populations = populations | {role: population for role, population in so_far.items() if population}
        for role, genome in champions.items():
            write(self._folder / CHAMPIONS / f"{role}.json", encode(genome.to_data()))
        for role, population in populations.items():
            if population is not self._written.get(role):
                write(self._population_file(role), population.encoded())
                self._written[role] = population

    def _population_file(self, role: str) -> Path:
        return self._folder / POPULATIONS / f"{role}.jsonl"

    def _restore(self) -> None:
        folder = self._folder
        saved = read_json(folder / CHECKPOINT, "checkpoint", _AGAIN)
        state = saved.get("state", {})
        if checksum(json.dumps(state).encode()) != saved.get("sha256"):
            raise EcotopeError(f"the checkpoint {folder / CHECKPOINT} is damaged. {_AGAIN}")
        if state["manifest"] != self._manifest:
            raise EcotopeError(
                f"the checkpoint in {folder} was saved with another run.json. Put that back, or train on with other "
                "settings in a new folder with `ecotope train --from`."
            )
        self._length, expected = state["history"]
        if (folder / HISTORY).exists():
            with (folder / HISTORY).open("rb") as file:
                self._history.update(file.read(self._length))
        if self._history.hexdigest() != expected:
            raise EcotopeError(f"the history {folder / HISTORY} is cut off or damaged. {_AGAIN}")
        trainer = self._trainer
        trainer.restore(state["trainer"])
        for role in dict.fromkeys(stage.role for stage in trainer.stages if trainer.done):  # these are stored once
            trainer.populations[role] = Population.load(
                self._population_file(role), [family_of(trainer.scenario, role)]
            )
