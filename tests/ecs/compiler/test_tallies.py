"""Only a sum that counts from a small start goes without its check for overflow."""

import pytest

from ecotope.ecs import EcotopeError, Scenario, settings, state, system


@settings
class Start:
    way: int = 0
    large: int = 2**63 - 3


@state
class Result:
    count: int


def count_on(count, turns):
    for _ in range(turns):
        count += 1
    return count


@system
def tally(start: Start, result: Result) -> None:
    plain = late = 0
    high = 9223372036854775805
    for turn in range(5):
        plain += turn > 1
        if start.way == 1:
            high += 1
        if start.way == 2 and turn == 0:
            late = start.large
        late += 1
    result.count = count_on(start.large if start.way == 3 else plain + late, 5)


def test_counting_from_anything_large_still_overflows():
    scenario = Scenario(systems=[tally])
    assert scenario.world().step().state(Result).count == 13
    for way in 1, 2, 3:
        with pytest.raises(EcotopeError, match="overflows"):
            scenario.world(set={"start.way": way}).step()
