"""The prisoner's dilemma on a grid: each player takes up the move of the best scorer in sight, and plays it."""

from ecotope.components import Look, Position
from ecotope.ecs import Entity, Grid, Kind, Random, Scenario, Space, component, count, system

PAYOFF = {(True, True): 1, (True, False): 0, (False, True): 1.6, (False, False): 0}
"""By whether the player and its opponent cooperate."""


@component
class Game:
    cooperates: bool
    score: float


@system
def fill(player: Kind, space: Space, rng: Random) -> None:
    for x in range(space.width):
        for y in range(space.height):
            player.spawn((x, y)).game.cooperates = rng.chance(0.5)


@system
def play(me: Entity, game: Game, player: Kind) -> None:
    neighbours = player.near(me, 1)
    game.cooperates = max([*neighbours, me], key=lambda other: other.game.score).game.cooperates
    game.score += sum(PAYOFF[game.cooperates, other.game.cooperates] for other in neighbours)


scenario = Scenario(
    kinds={"player": [Position, Game]},
    space=Grid(50, 50, wrap=True),
    setup=[fill],
    systems=[play],
    series={"cooperating": count("player.game.cooperates", True)},
    looks={"player": Look({True: "royalblue", False: "red"}, "square", by="game.cooperates")},
)
