"""Which stage has the next generation."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..brains import Genome
from ..ecs import EcotopeError
from .champions import Entry, HallOfFame
from .stages import Stage


@dataclass
class ActiveStage:
    """A stage that has begun."""

    number: int
    age: int = 0
    hall: HallOfFame = field(default_factory=HallOfFame)


class StageQueue:
    """Stages run one after another, except that those `alongside` take turns."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = stages
        self._groups: list[list[int]] = []
        for number, stage in enumerate(stages):
            if not stage.alongside:
                self._groups.append([])
            elif not self._groups or any(stages[other].role == stage.role for other in self._groups[-1]):
                raise EcotopeError(
                    f"a stage of {stage.role!r} with alongside=True must follow a stage of another role."
                )
            self._groups[-1].append(number)
        self.active = [ActiveStage(number) for number in self._groups[0]]
        """The first has the next turn. When there are none, training is over."""

    @property
    def unfinished(self) -> list[int]:
        """The numbers of the active stages, and then of those to come."""
        later = self._groups_after(self.active[0]) if self.active else []
        return [each.number for each in self.active] + [number for group in later for number in group]

    @property
    def generations_left(self) -> int:
        planned = sum(self._stages[number].generations for number in self.unfinished)
        return planned - sum(each.age for each in self.active)

    def pass_turn(self) -> None:
        self.active.append(self.active.pop(0))

    def end_stage(self, ended_roles: Container[str]) -> None:
        """End the one whose turn it is. Later stages of `ended_roles` never begin."""
        for group in self._groups_after(self.active.pop(0)):
            if not self.active:
                self.active = [ActiveStage(number) for number in group if self._stages[number].role not in ended_roles]

    def save(self) -> dict[str, Any]:
        turn, *waiting = self.active or [ActiveStage(len(self._stages))]
        return {
            "_stage": turn.number,
            "_age": turn.age,
            "hall": turn.hall.save(),
            "waiting": [[each.number, each.age, each.hall.save()] for each in waiting],
        }

    def restore(self, data: Mapping[str, Any], genome: Callable[[str, Any], Genome]) -> None:
        """`genome` reads one from its role and its data."""
        self.active = []
        for number, age, hall in ([data["_stage"], data["_age"], data["hall"]], *data.get("waiting", ())):
            if number < len(self._stages):
                entries = (Entry(at, fitness, genome(self._stages[number].role, best)) for at, fitness, best in hall)
                self.active.append(ActiveStage(number, age, HallOfFame(entries)))

    def _groups_after(self, stage: ActiveStage) -> list[list[int]]:
        return [group for group in self._groups if group[0] > stage.number]
