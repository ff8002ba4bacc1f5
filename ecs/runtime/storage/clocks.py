"""Each arena's clock, keys and tallies, under the names that a snapshot gives them."""

from collections.abc import Mapping

import numpy as np

from ...views.parts import kind_key
from ...views.random import mix
from .arenas import Storage, word

_OF_ARENA = {
    "tick": "_done", "awaits_setup": "_fresh", "stopping": "_stopping", "stopped": "_stopped", "layout": "_layout",
    "episode": "_episode", "episode_key": "_episode_key", "tick_key": "_tick_key", "last_id": "_serial",
    "agent_steps": "_steps",
}  # fmt: skip
_OF_KIND = {"seats": "_seats", "acts": "_acts"}


def _columns(storage: Storage) -> dict[str, np.ndarray]:
    columns = {name: storage.headers[:, word(member)] for name, member in _OF_ARENA.items()}
    for name, member in _OF_KIND.items():
        columns |= {f"{name}/{kind}": storage.column(kind_key(kind), member) for kind in storage.model.rows}
    return columns


def read(storage: Storage) -> dict[str, np.ndarray]:
    return {name: column.copy() for name, column in _columns(storage).items()}


def write(storage: Storage, saved: Mapping[str, np.ndarray]) -> None:
    if saved["tick"].min() < 0 or saved["last_id"].min() < 0:
        raise ValueError("a clock is below zero")
    for name, column in _columns(storage).items():
        column[:] = saved.get(name, column)
    for kind in storage.model.rows:
        storage.set_acting(kind, storage.column(kind_key(kind), "_acts")[0])  # for later resets too
    storage.headers[:, word("_tick")] = storage.done


def renew_luck(storage: Storage, seed: int) -> None:
    """Every later random stream is another, even if this is the seed that the world had."""
    keys = storage.headers[:, word("_episode_key")]
    keys[:] = [mix(mix(key, -1), seed) for key in keys.tolist()]
