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
from ...evolution import Trainer
from .folder import (
    CHAMPIONS,
    CHECKPOINT,
    FORMAT,
    HISTORY,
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
        for role, genome in (self._latest_best | trainer.champions).items():
            write(folder / CHAMPIONS / f"{role}.json", encode(genome.to_data()))
        state = {"manifest": self._manifest, "history": [self._length, self._history.hexdigest()]}
        text = as_json(lambda: state | {"trainer": trainer.save()})
        head = f'{{"format": {FORMAT}, "sha256": "{checksum(text)}", "state": '
        write(folder / CHECKPOINT, head.encode() + text + b"}\n")
        trainer.seconds += time.perf_counter() - started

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
        self._trainer.restore(state["trainer"])
