"""The snapshots of a run folder."""

from pathlib import Path
from typing import Any

from ...ecs.runtime.snapshots import Reader
from .folder import INPUTS, SNAPSHOTS

START = f"{INPUTS}/start.snapshot"
"""That of a run which goes on from another."""
MOST_KEPT = 16


def snapshot_file(folder: Path, tick: int) -> Path:
    return folder / SNAPSHOTS / f"{tick:010}.snapshot"


def snapshot_files(folder: Path) -> dict[int, Path]:
    """By tick, earliest first."""
    files = sorted((folder / SNAPSHOTS).glob("[0-9]" * 10 + ".snapshot"))
    return {int(file.stem): file for file in files}


def about(snapshot: Any) -> dict[str, Any]:
    """What a snapshot says of itself."""
    with Reader(snapshot) as reader, reader.making_sense():
        return {key: reader.about[key] for key in ("tick", "seed", "arenas", "settings", "interventions", "notes")}


def thin(folder: Path, first_tick: int) -> None:
    """Delete those that leave the smallest gaps, so that the rest lie evenly. The last two stay."""
    files = snapshot_files(folder)
    while len(files) > MOST_KEPT:
        ticks = [first_tick, *files]
        gaps = {ticks[i]: ticks[i + 1] - ticks[i - 1] for i in range(1, len(ticks) - 2)}
        files.pop(min(gaps, key=gaps.__getitem__)).unlink(missing_ok=True)
