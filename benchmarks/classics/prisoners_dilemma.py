"""Nowak and May's spatial prisoner's dilemma: each plays its neighbours, then copies whoever scored best."""

from ecotope.ecs import Before, Entity, Grid, Kind, Position, Random, Scenario, Space, component, settings, system


@component
class Strategy:
    cooperates: bool
    score: float


@settings
class Game:
    temptation: float = 1.6
    cooperators: float = 0.9


def payoff(mine, theirs, temptation):
    if not theirs:
        return 0.0
    return 1.0 if mine else temptation


@system
def seat(player: Kind, space: Space, game: Game, rng: Random):
    for x in range(space.width):
        for y in range(space.height):
            player.spawn((x, y)).strategy.cooperates = rng.chance(game.cooperators)


@system
def play(me: Entity, strategy: Strategy, player: Kind, game: Game):
    moves = [other.strategy.cooperates for other in player.near(me, 1)]
    strategy.score = sum([payoff(strategy.cooperates, move, game.temptation) for move in moves])


@system
def imitate(position: Position, strategy: Strategy, player: Before[Kind]):
    neighbours = player.near(position, 1)
    scores = [other.strategy.score for other in neighbours]
    if max(scores) > strategy.score:
        strategy.cooperates = neighbours[scores.index(max(scores))].strategy.cooperates


scenario = Scenario(
    kinds={"player": [Position, Strategy]},
    space=Grid(50, 50, wrap=True),
    setup=[seat],
    systems=[play, imitate],
    ticks=50,
)


def statistics(world):
    return {"cooperators": world["player"].strategy.cooperates.mean()}
