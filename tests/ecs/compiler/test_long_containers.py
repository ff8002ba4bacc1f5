"""Containers that are long enough to have an index or an allocation of their own, under random changes."""

import heapq
from collections import Counter, defaultdict, deque

import pytest

from ecotope.ecs import EcotopeError, Scenario, settings, state, system

STEPS, PRIME = 20_000, 1_000_003
MANY = {k: k for k in range(30)}


def draw(luck):
    return (luck * 48_271 + 11) % 2_147_483_647


def is_growing(step, luck):
    """So that a container fills and empties several times."""
    return luck // 1000 % 10 < (7 if step // 2000 % 2 == 0 else 1)


def dicts(luck, span):
    table, rows, counts, check = {}, defaultdict(list), Counter(), 0
    for step in range(STEPS):
        luck = draw(luck)
        key = luck % span
        if is_growing(step, luck):
            table[key] = step
            rows[key].append(step)
            counts[key] += 1
        else:
            check += table.pop(key, -1) + (sum(rows.pop(key)) if key in rows else 0)
            del counts[key]
        if luck % 499 == 0:
            check += (key, step) in table.items()
            table = table.copy()
            check += sum(n * (k + v + len(rows[k]) + counts[k]) for n, (k, v) in enumerate(table.items()))
        check = (check * 31 + len(table) + len(rows) + len(counts) + bool(table) + (step % span in table)) % PRIME
    return check


def sets(luck, span):
    members, odd, check = set(), {(k, 0) for k in range(1, span, 2)}, 0
    for step in range(STEPS):
        luck = draw(luck)
        if is_growing(step, luck):
            members.add((luck % span, 0))
        else:
            members.discard((luck % span, 0))
        if luck % 499 == 0:
            check += (
                len(members - odd) + 3 * len(odd & members) + sum(n * k for n, (k, _) in enumerate(sorted(members)))
            )
            few = {(k, 0) for k in range(luck % 5)}
            check += len(few - members) + 5 * len(few.intersection(members)) + 7 * (few <= members)
            check += 11 * few.isdisjoint(members)
            members -= few
            members &= odd if luck % 8 == 0 else members
        check = (check * 31 + len(members) + ((step % span, 0) in members)) % PRIME
    return check


def queues(luck, span):
    pairs, rows, flags, heap, check = deque(), [], deque(), [0], 0
    for step in range(STEPS):
        luck = draw(luck)
        if is_growing(step, luck):
            if luck % span % 3 == step // 5000:
                pairs.append((step, luck % span))
                rows.insert(luck % span - 20, [step, luck])
                flags.append(luck % 2 == 0)
            else:
                pairs.appendleft((step, luck % span))
                rows.insert(0, [step, luck])
                flags.appendleft(luck % 2 == 0)
            heapq.heappush(heap, step)
        elif pairs and luck % 7 == 0:
            pairs.appendleft(pairs.pop())
            check += heapq.heappushpop(heap, step)
        elif pairs:
            check += sum(pairs.popleft()) + sum(rows.pop(0)) + flags.popleft() + heap.pop(0)
            heap.sort()
        if luck % 499 == 0:
            check += sum(n * a for n, (a, _) in enumerate(pairs)) + sum(row[0] for row in rows[::3])
        check = (check * 31 + len(pairs)) % PRIME
    return check


@settings
class Trial:
    luck: int = 1
    span: int = 12
    misuse: int = 0


@state
class Checks:
    of_dicts: int
    of_sets: int
    of_queues: int


@system
def churn(trial: Trial, checks: Checks):
    if trial.misuse == 1:
        MANY.pop(3)
    if trial.misuse == 2:
        table = MANY.copy()
        for key in table:
            del table[29 - key]
    checks.of_dicts = dicts(trial.luck, trial.span)
    checks.of_sets = sets(trial.luck, trial.span)
    checks.of_queues = queues(trial.luck, trial.span)


SCENARIO = Scenario(kinds={}, systems=[churn])


@pytest.mark.parametrize("span", [12, 40, 700])
@pytest.mark.parametrize("luck", [1, 2, 3])
def test_they_hold_what_pythons_do(luck, span):
    checks = SCENARIO.set({"trial.luck": luck, "trial.span": span}).world().step().state(Checks)
    assert [checks.of_dicts, checks.of_sets, checks.of_queues] == [one(luck, span) for one in (dicts, sets, queues)]


@pytest.mark.parametrize(("misuse", "message"), [(1, "read-only"), (2, "lost a key during a loop")])
def test_a_removal_is_refused_where_a_short_ones_is(misuse, message):
    with pytest.raises(EcotopeError, match=message):
        SCENARIO.set({"trial.misuse": misuse}).world().step()
