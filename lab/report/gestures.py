"""A log of interventions as a reader sees it: one drag of a creature, a brush or a slider is one gesture."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...ecs.runtime.interventions import Intervention
from ..store.folder import as_text

_LONGEST_PAUSE = 10  # ticks


@dataclass
class Gesture:
    first: int
    last: Intervention
    times: int = 1

    @property
    def what(self) -> str:
        return _subject(self.last) + f" \N{MULTIPLICATION SIGN} {self.times:,}" * (self.times > 1)

    @property
    def how(self) -> str:
        """The last time."""
        if not self.last.is_edit:
            return as_text(self.last.value)
        shown = {name: float(f"{one:.5g}") if type(one) is float else one for name, one in self.last.value.items()}
        return ", ".join(f"{name} {as_text(one)}" for name, one in shown.items() if name not in ("kind", "layer"))

    @property
    def when(self) -> str:
        return f"{self.first:,}" + f" to {self.last.tick:,}" * (self.last.tick > self.first)

    @property
    def label(self) -> str:
        return self.what if self.last.is_edit else str(self.last)


def gestures(changes: Iterable[Mapping[str, Any]]) -> list[Gesture]:
    """Of a setting's changes, only three or more in quick succession are taken as one."""
    runs: list[list[Intervention]] = []
    latest: dict[str, list[Intervention]] = {}
    for one in (Intervention(change["tick"], change["setting"], change["value"]) for change in changes):
        run = latest.get(_subject(one))
        if not (run and 0 <= one.tick - run[-1].tick <= _LONGEST_PAUSE):
            runs.append(run := [])
            latest[_subject(one)] = run
        run.append(one)
    parts = [part for run in runs for part in ([run] if run[0].is_edit or len(run) > 2 else [[one] for one in run])]
    return sorted((Gesture(part[0].tick, part[-1], len(part)) for part in parts), key=lambda gesture: gesture.first)


def _subject(one: Intervention) -> str:
    return str(one) if one.setting in ("drop", "paint") else one.setting
