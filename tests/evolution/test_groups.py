"""Selection on groups obeys Hamilton's rule, and a crowded training spends little on its champion."""

import numpy as np
import pytest

from ecotope.ecs import EcotopeError, Kind, Scenario, component, gene, settings, state, system
from ecotope.evolution import Stage, Trainer, Training, train
from ecotope.evolution.genetic import truncated
from ecotope.evolution.teams import Teams


@settings
class Game:
    seats: int = 8
    cost: float = 1.0
    benefit: float = 2.0


@component
class Player:
    gives: float = gene(0.5, 0.0, 1.0, sigma=0.1)
    payoff: float = 0.0


@state
class Pot:
    gifts: float = 0.0


@system
def seat(player: Kind, game: Game):
    for _ in range(game.seats):
        player.spawn()


@system
def give(player: Player, pot: Pot):
    pot.gifts += player.gives


@system
def share(player: Player, pot: Pot, game: Game):
    player.payoff = game.benefit * (pot.gifts - player.gives) / (game.seats - 1) - game.cost * player.gives


def game(*stages, **training):
    return Scenario(
        kinds={"player": [Player]},
        setup=[seat],
        systems=[give, share],
        ticks=1,
        measures={"payoff": "player.payoff", "gives": "player.gives"},
        training=Training(list(stages), **training),
    )


def giving(changes=None, **options):
    stage = Stage("player", "payoff", 40, 120, 8, champion="last", **options)
    return train(game(stage, held_out=1).set(changes or {}), 3).history[-1]["measures"]["gives"]


@pytest.mark.parametrize("relatedness", [0, 0.25, 0.75, 1])
def test_giving_spreads_where_relatedness_times_benefit_beats_cost(relatedness):
    gives = giving(relatedness=relatedness)
    assert gives > 0.8 if relatedness * 2 > 1 else gives < 0.2


def test_selecting_teams_makes_strangers_give_if_the_team_gains():
    harsh = {"genetic.truncation": 0.25}
    assert giving(harsh, selection="team") > 0.8
    assert giving(harsh | {"game.cost": 3}, selection="team") < 0.2


def test_teams_have_the_relatedness_asked_for_and_score_each_genome_by_its_own_seats():
    rng = np.random.default_rng(0)
    for _ in range(200):
        seats, relatedness = int(rng.integers(2, 20)), rng.choice([0, rng.random()])
        size = int(rng.integers(10 * seats, 300))
        teams, values = Teams.of(size, seats, relatedness), rng.random((2, size * seats, seats, 3))
        values = values[:, : len(teams.places)]
        own = [teams.counts & (teams.places == place) for place in range(size)]
        assert all(where.any(axis=1).sum() == 1 for where in own)
        assert np.mean([(where.sum() - 1) / (seats - 1) for where in own]) == pytest.approx(relatedness, abs=0.03)
        np.testing.assert_allclose(teams.own_means(values, size), [values[:, where].mean(axis=1) for where in own])


def test_truncation_takes_only_the_best_and_favours_no_place_in_a_tie():
    rng = np.random.default_rng(1)
    assert np.bincount(truncated(np.arange(10.0), 12, 0.3, rng)).tolist() == [0] * 7 + [4] * 3
    tied = np.concatenate([truncated(np.zeros(10), 2, 0.2, rng) for _ in range(2000)])
    assert np.bincount(tied) == pytest.approx(400, abs=70)


def test_a_target_ends_its_stage_and_the_next_begins():
    first, second = (Stage("player", "gives", 200, 10, 2, clones=True, target=goal) for goal in (0.75, 0.99))
    trainer, rows = Trainer(game(first, second), 1), []
    while not trainer.done:
        rows.append(trainer.step())
    for number, goal in enumerate([0.75, 0.99]):
        *before, last = [row["best"] for row in rows if row["stage"] == number]
        assert last >= goal > max(before, default=0)
    assert trainer.evaluations == 20 * len(rows)
    assert "target of 0.99" in trainer.endings["player"]


def test_a_crowded_training_spends_at_most_a_quarter_on_its_champion_and_says_what_it_does():
    crowded = game(Stage("player", "gives", 30, 200, 1, ticks=3000)).set({"game.seats": 200})
    trainer, notes = Trainer(crowded), []
    trainer.announce = notes.append
    while not trainer.done:
        trainer.step()
    judged, searched = trainer.held_out(), 30 * 200 * 3000
    assert searched < trainer.agent_steps + judged.agent_steps <= 1.25 * searched
    assert judged.episodes == 2
    assert {note.partition(":")[0] for note in notes} == {"choosing the champion of player", "judging the champions"}
    assert train(game(Stage("player", "gives", 2, 8))).held_out.episodes == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relatedness": 1.5}, "between 0"),
        ({"relatedness": 0.5, "clones": True}, "only one"),
        ({"selection": "group"}, "'individual' or 'team'"),
        ({"target": float("nan")}, "`target`"),
    ],
)
def test_nonsense_is_refused(options, message):
    with pytest.raises(EcotopeError, match=message):
        Stage("player", "payoff", **options)
