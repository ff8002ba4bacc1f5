"""Hegselmann and Krause's bounded confidence: each moves to the mean of the opinions close to its own. No space."""

from ecotope.ecs import Before, Kind, Random, Scenario, component, settings, system


@component
class Opinion:
    value: float


@settings
class Debate:
    count: int = 300
    confidence: float = 0.15


@system
def convene(voter: Kind, debate: Debate, rng: Random):
    for _ in range(debate.count):
        voter.spawn().opinion.value = rng.uniform()


@system
def listen(opinion: Opinion, voter: Before[Kind], debate: Debate):
    heard = [other.opinion.value for other in voter if abs(other.opinion.value - opinion.value) < debate.confidence]
    opinion.value = sum(heard) / len(heard)


scenario = Scenario(kinds={"voter": [Opinion]}, setup=[convene], systems=[listen], ticks=20, scales=["debate.count"])


def statistics(world):
    values = world["voter"].opinion.value
    return {"mean": values.mean(), "spread": values.std()}
