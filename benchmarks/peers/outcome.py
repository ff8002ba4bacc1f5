"""What every peer returns."""

from typing import NamedTuple


class Outcome(NamedTuple):
    agent_steps: int
    statistics: dict[str, float]  # for checking that two sides simulate the same thing
    seconds: float | None = None  # the time without set-up, from peers that are compared without it
