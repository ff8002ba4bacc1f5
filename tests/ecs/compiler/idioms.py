"""Fifty idioms from agent-based models, as a modeller would first write them. Each gives a number for one agent."""
# ruff: noqa: B905, RUF005

import bisect
import heapq
import itertools
import math
import statistics
from collections import Counter, defaultdict, deque
from enum import IntEnum
from operator import attrgetter, itemgetter

import numpy as np

from ecotope.ecs import Id, array, component


class Stage(IntEnum):
    EGG = 0
    LARVA = 1
    ADULT = 2


@component
class Self:
    wealth: float
    opinion: float
    party: int
    stage: Stage
    sick: bool
    leader: Id
    memory: np.ndarray = array(6)


SURVIVAL = {Stage.EGG: 0.3, Stage.LARVA: 0.6, Stage.ADULT: 1}
NEXT_STAGE = {Stage.EGG: Stage.LARVA, Stage.LARVA: Stage.ADULT}
TAX_BANDS = [(0, 0.0), (3, 0.2), (7.5, 0.45)]
HEADINGS = [(0, 1), (1, 0), (0, -1), (-1, 0)]
CONTACTS = [[3, 1.5, 0.2], [1.5, 4, 1], [0.2, 1, 2]]
SPECIES = {"oak": {"growth": 0.2, "shade": 3}, "pine": {"growth": 0.5, "shade": 1}}
BEATS = {0: {1}, 1: {2}, 2: {0}}
AGE_LIMITS = [2, 5, 8]
CONTAGIOUS = {Stage.LARVA, Stage.ADULT}


# Opinions and culture


def hegselmann_krause(me, people, space, rng):
    close = [other.self.opinion for other in people if abs(other.self.opinion - me.self.opinion) < 0.3]
    return sum(close) / len(close)


def majority_rule(me, people, space, rng):
    votes = Counter(other.self.party for other in people.near(me, 2))
    if not votes:
        return me.self.party
    party, count = votes.most_common(1)[0]
    return party * 100 + count


def axelrod_overlap(me, people, space, rng):
    other = people.nearest(me)
    shared = sum(a == b for a, b in zip(me.self.memory, other.self.memory))
    differing = [i for i, (a, b) in enumerate(zip(me.self.memory, other.self.memory)) if a != b]
    return shared + (differing[0] if differing else -1)


def granovetter_threshold(me, people, space, rng):
    thresholds = sorted(other.self.opinion for other in people)
    return next((i for i, threshold in enumerate(thresholds) if threshold > i / len(thresholds)), len(thresholds))


def social_impact(me, people, space, rng):
    return sum(
        (1 if other.self.party == me.self.party else -1) * other.self.wealth / (1 + space.distance(me, other) ** 2)
        for other in people.near(me, 4)
    )


def naming_game(me, people, space, rng):
    mine = {int(word) for word in me.self.memory}
    theirs = {int(word) for word in people.nearest(me).self.memory}
    return len(mine & theirs) / len(mine | theirs)


def polarisation(me, people, space, rng):
    opinions = [other.self.opinion for other in people.near(me, 3)]
    return statistics.stdev(opinions) if len(opinions) > 1 else 0.0


def shannon_diversity(me, people, space, rng):
    counts = Counter(other.self.party for other in people.near(me, 3))
    total = sum(counts.values())
    return -sum(n / total * math.log(n / total) for n in counts.values())


def hotelling_closest_party(me, people, space, rng):
    platforms = [0.2, 0.5, 0.8]
    return min(range(len(platforms)), key=lambda k: abs(platforms[k] - me.self.opinion))


def plurality_by_dict(me, people, space, rng):
    tally = {}
    for other in people.near(me, 3):
        tally[other.self.party] = tally.get(other.self.party, 0) + 1
    return max(tally, key=tally.get) if tally else -1


# Markets


def double_auction(me, people, space, rng):
    bids = sorted((o.self.wealth for o in people if o.self.party == 0), reverse=True)
    asks = sorted(o.self.wealth for o in people if o.self.party == 1)
    trades = [(bid + ask) / 2 for bid, ask in zip(bids, asks) if bid >= ask]
    return trades[-1] if trades else 0


def second_price(me, people, space, rng):
    bidders = sorted(people.near(me, 4), key=lambda o: (-o.self.wealth, o.id))
    if len(bidders) < 2:
        return 0.0
    winner, runner_up, *_ = bidders
    return winner.id + runner_up.self.wealth


def gini(me, people, space, rng):
    x = sorted(o.self.wealth for o in people)
    n = len(x)
    return 1 + 1 / n - 2 * sum(xi * (n - i) for i, xi in enumerate(x)) / (n * sum(x))


def progressive_tax(me, people, space, rng):
    for floor, rate in reversed(TAX_BANDS):
        if me.self.wealth >= floor:
            return (me.self.wealth - floor) * rate
    return 0


def el_farol(me, people, space, rng):
    history = list(me.self.memory)
    forecasts = [history[-1], sum(history[-3:]) / 3, max(history), 2 * history[-1] - history[-2]]
    errors = [abs(forecast - 2) for forecast in forecasts]
    return forecasts[errors.index(min(errors))]


def minority_game_history(me, people, space, rng):
    return sum(int(bit > 1) << i for i, bit in enumerate(me.self.memory[-3:]))


def logit_choice(me, people, space, rng):
    utilities = [me.self.wealth, me.self.opinion, 1]
    top = max(utilities)
    weights = [math.exp(u - top) for u in utilities]
    shares = [w / sum(weights) for w in weights]
    draw = rng.uniform()
    return bisect.bisect(list(itertools.accumulate(shares)), draw)


def wealth_by_party(me, people, space, rng):
    totals = defaultdict(float)
    for other in people:
        totals[other.self.party] += other.self.wealth
    party, total = max(totals.items(), key=lambda item: item[1])
    return party + total


def cheapest_three(me, people, space, rng):
    shops = heapq.nsmallest(3, people.near(me, 5), key=lambda o: o.self.wealth)
    return sum(shop.id for shop in shops)


def moving_average_trader(me, people, space, rng):
    prices = me.self.memory
    returns = [b - a for a, b in itertools.pairwise(prices)]
    return np.sign(np.mean(returns)) * np.std(returns)


# Ecology


def stage_survival(me, people, space, rng):
    if rng.chance(SURVIVAL[me.self.stage]):
        return NEXT_STAGE.get(me.self.stage, Stage.ADULT)
    return -1


def rock_paper_scissors(me, people, space, rng):
    return len([o for o in people.near(me, 2) if o.self.party in BEATS[me.self.party]])


def forest_gap(me, people, space, rng):
    traits = SPECIES["oak"] if me.self.party == 0 else SPECIES["pine"]
    taller = [o for o in people.near(me, 2) if o.self.wealth > me.self.wealth]
    return traits["growth"] * max(0, 1 - len(taller) / traits["shade"])


def dominance_rank(me, people, space, rng):
    troop = [me, *people.near(me, 3)]
    troop.sort(key=lambda o: o.self.wealth, reverse=True)
    return troop.index(me)


def topological_flock(me, people, space, rng):
    seven = sorted((o for o in people if o != me), key=lambda o: space.distance(me, o))[:7]
    dxs, dys = zip(*[space.offset(me, o) for o in seven])
    return math.atan2(sum(dys), sum(dxs))


def vicsek_heading(me, people, space, rng):
    angles = [o.self.opinion * math.tau for o in people.near(me, 2)] + [me.self.opinion * math.tau]
    return math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles)))


def best_of_n_mate(me, people, space, rng):
    suitors = [o for o in people.near(me, 3) if o.self.stage == Stage.ADULT and not o.self.sick]
    mate = max(suitors, key=attrgetter("self.wealth"), default=None)
    if mate is None:
        return 0
    return mate.id


def optimal_diet(me, people, space, rng):
    prey = [(o.self.wealth / (1 + space.distance(me, o)), o.id) for o in people.near(me, 3)]
    prey.sort(reverse=True)
    eaten, gut = 0, 3
    while prey and gut:
        value, _ = prey.pop(0)
        eaten += value
        gut -= 1
    return eaten


def age_class(me, people, space, rng):
    classes = [0] * (len(AGE_LIMITS) + 1)
    for other in people:
        classes[sum(other.self.wealth >= limit for limit in AGE_LIMITS)] += 1
    return classes.index(max(classes))


def moran_roulette(me, people, space, rng):
    everyone = list(people)
    spin = rng.uniform(0, sum(o.self.wealth for o in everyone))
    for other in everyone:
        spin -= other.self.wealth
        if spin <= 0:
            break
    else:
        other = everyone[-1]
    return other.id


# Disease


def force_of_infection(me, people, space, rng):
    escape = math.prod(1 - 0.05 * CONTACTS[me.self.stage][o.self.stage] for o in people.near(me, 2) if o.self.sick)
    return 1 - escape


def contact_tracing(me, people, space, rng):
    seen = {me.id}
    queue = deque([me])
    while queue:
        current = queue.popleft()
        for other in people.near(current, 1):
            if other.id not in seen:
                seen.add(other.id)
                queue.append(other)
    return len(seen)


def ring_vaccination(me, people, space, rng):
    ring = {second.id for first in people.near(me, 1) for second in people.near(first, 1)} - {me.id}
    return len(ring)


def any_contagious(me, people, space, rng):
    return any(o.self.sick and o.self.stage in CONTAGIOUS for o in people.near(me, 1))


def triage(me, people, space, rng):
    ward = sorted(filter(lambda o: o.self.sick, people), key=lambda o: (o.self.stage, -o.self.wealth))
    beds = ward[:4]
    return me in beds


def strain_distance(me, people, space, rng):
    return min(
        (sum(x != y for x, y in zip(me.self.memory, o.self.memory)) for o in people.near(me, 2) if o.self.sick),
        default=len(me.self.memory),
    )


# Movement and space


def langton_turn(me, people, space, rng):
    dx, dy = HEADINGS[(me.self.party + (1 if me.self.sick else -1)) % len(HEADINGS)]
    x, y = me.position
    return (x + dx) * 100 + y + dy


def floor_field_step(me, people, space, rng):
    x, y = me.position
    steps = [(x + dx, y + dy) for dx, dy in itertools.product((-1, 0, 1), repeat=2) if (dx, dy) != (0, 0)]
    free = [cell for cell in steps if space.contains(cell) and not people.any_at(cell)]
    best = min(free, key=lambda cell: math.dist(cell, (0, 0)), default=(x, y))
    return best[0] * 100 + best[1]


def traffic_gap(me, people, space, rng):
    x, y = me.position
    gap = next((d for d in range(1, 6) if people.any_at(((x + d) % space.width, y))), 6) - 1
    return min(me.self.party + 1, 5, gap)


def flood_fill(me, people, space, rng):
    start = (me.position.x, me.position.y)
    stack, cluster = [start], {start}
    while stack:
        x, y = stack.pop()
        for dx, dy in HEADINGS:
            cell = (x + dx, y + dy)
            if cell not in cluster and space.contains(cell) and people.any_at(cell):
                cluster.add(cell)
                stack.append(cell)
    return len(cluster)


def dijkstra(me, people, space, rng):
    frontier = [(0.0, me.id)]
    best = {me.id: 0.0}
    while frontier:
        cost, at = heapq.heappop(frontier)
        for other in people.near(people[at], 2):
            further = cost + space.distance(people[at], other)
            if further < best.get(other.id, math.inf):
                best[other.id] = further
                heapq.heappush(frontier, (further, other.id))
    return max(best.values())


def crowded_cells(me, people, space, rng):
    by_cell = defaultdict(list)
    for other in people:
        by_cell[other.position.x // 3, other.position.y // 3].append(other)
    return max(len(group) for group in by_cell.values())


def same_cell(me, people, space, rng):
    return sum(1 for other in people if other.position == me.position and other is not me)


def centre_of_kin(me, people, space, rng):
    kin = [o for o in people.near(me, 4) if o.self.party == me.self.party] or [me]
    x = statistics.fmean(o.position.x for o in kin)
    y = statistics.fmean(o.position.y for o in kin)
    return math.hypot(x - me.position.x, y - me.position.y)


# Learning, games and groups


def q_learning(me, people, space, rng):
    q = {action: me.self.memory[action] for action in range(4)}
    best = max(q.values())
    ties = [action for action, value in q.items() if math.isclose(value, best)]
    return rng.choice(ties)


def public_goods(me, people, space, rng):
    group = list(people.near(me, 1)) + [me]
    pot = 1.6 * sum(o.self.opinion for o in group)
    payoffs = {o.id: 1 - o.self.opinion + pot / len(group) for o in group}
    return sorted(payoffs.items(), key=itemgetter(1))[-1][0]


def structural_balance(me, people, space, rng):
    def sign(a, b):
        return 1 if a.self.party == b.self.party else -1

    pairs = itertools.combinations(people.near(me, 2), 2)
    return sum(sign(me, a) * sign(me, b) * sign(a, b) < 0 for a, b in pairs)


def follow_the_richest(me, people, space, rng):
    if richer := [o for o in people.near(me, 3) if o.self.wealth > me.self.wealth]:
        me.self.leader = max(richer, key=lambda o: o.self.wealth)
    return me.self.leader


def pair_off(me, people, space, rng):
    queue = sorted(people, key=lambda o: o.self.opinion)
    for a, b in zip(queue[::2], queue[1::2]):
        if me in (a, b):
            return (b if a == me else a).id
    return 0


def clamp_and_round(me, people, space, rng):
    wealths = [o.self.wealth for o in people.near(me, 3)]
    aspiration = statistics.median(wealths) if wealths else me.self.wealth
    return round(float(np.clip(me.self.wealth - aspiration, -1, 1)), 2)
