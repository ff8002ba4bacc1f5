"""Stages that take turns, opponents from the archive, and tournaments."""

import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest

from ecotope.ecs import EcotopeError
from ecotope.evolution import Arenas, PastAndPresent, Stage, Tournament, Trainer, Training, evaluate, train
from ecotope.evolution.tournament import progress
from ecotope.scenarios import arms_race, predator_prey
from ecotope.systems.brain import as_genomes

RACE = arms_race.scenario.set({"training.predator_arenas": 2, "training.prey_arenas": 2})
SHORT = {"set": predator_prey.EPISODE, "ticks": 60}


def stage(role, generations, **options):
    return Stage(role, "score", generations, 6, 2, rescoring=2, **SHORT, **options)


def trained_by(*stages, **options):
    return predator_prey.scenario.extend(training=Training(stages, held_out=2, **options))


def finished(trainer):
    while not trainer.done:
        trainer.step()
    return trainer


@pytest.fixture
def played(monkeypatch):
    """The brains and episodes of every batch that is played."""
    batches, play = [], Arenas.play

    def spy(self, brains, seating, episodes, *rest, **options):
        batches.append((brains, set(episodes.tolist())))
        return play(self, brains, seating, episodes, *rest, **options)

    monkeypatch.setattr(Arenas, "play", spy)
    return batches


UNEVEN = trained_by(stage("predator", 2), stage("prey", 4, alongside=True), stage("predator", 1))


def test_stages_alongside_take_turns_and_the_next_waits_for_both():
    trainer, order = Trainer(UNEVEN), []
    while not trainer.done:
        assert trainer.planned == 7
        order.append(trainer.step()["stage"])
    assert order == [0, 1, 0, 1, 1, 1, 2]


@pytest.mark.parametrize("scenario", [UNEVEN, RACE], ids=["uneven", "arms-race"])
def test_restoring_in_every_generation_changes_neither_champions_nor_tournament(scenario):
    def new():
        return Trainer(scenario, 2, **({"generations": 3, "population": 6} if scenario is RACE else {}))

    trainer = new()
    while not trainer.done:
        trainer.step()
        saved, trainer = json.dumps(trainer.save()), new()
        trainer.restore(json.loads(saved))
    straight = finished(new())
    assert (trainer.digest, trainer.analyses()) == (straight.digest, straight.analyses())


@pytest.mark.parametrize("against", [{}, {"prey": PastAndPresent(1)}], ids=["by default", "picked"])
def test_a_side_meets_the_others_first_population_and_then_its_latest_best(played, against):
    trainer = Trainer(trained_by(stage("predator", 3, against=against), stage("prey", 3, alongside=True)))
    founders = [genome.genes for genome in trainer.population("prey")]
    trainer.step()
    assert all(genome.genes in founders for genome in played[-1][0]["prey"])
    trainer.step()
    best = trainer.best
    trainer.step()
    assert {genome.genes for genome in played[-1][0]["prey"]} == {best.genes}


def test_past_and_present_covers_the_archive_evenly():
    rng, archive = np.random.default_rng(0), list(range(20))
    picks = np.array([PastAndPresent(0.5)(archive, rng, 8) for _ in range(2000)])
    assert (picks[:, :4] // 5 == np.arange(4)).all()
    assert np.bincount(picks[:, :4].ravel()) == pytest.approx(np.full(20, 400), rel=0.2)
    assert (picks[:, 4:] == 19).all()
    alone = [PastAndPresent(0.25)(archive, rng, 1)[0] == 19 for _ in range(4000)]
    assert np.mean(alone) == pytest.approx(0.25 + 0.75 / 20, abs=0.03)


def test_a_tournament_seats_each_pair_where_it_says():
    games = Tournament("predator", "prey", "meals", arenas=12, **arms_race.MATCH)
    trainer = Trainer(trained_by(stage("predator", 1), stage("prey", 1), analyses={"games": games}))
    trainer.archive["predator"] = as_genomes(trainer.scenario, "predator", [None, "scripted"])
    trainer.archive["prey"] = as_genomes(trainer.scenario, "prey", [None, None, "scripted"])
    result = json.loads(json.dumps(games(trainer)))
    idle, hunter = result["values"]
    assert (result["row_generations"], result["column_generations"]) == ([0, 1], [0, 1, 2])
    assert hunter[:2] == pytest.approx([3.26, 3.26], abs=0.5)  # the scripted hunter's yardstick on static prey
    assert max(*idle, hunter[2]) < 1
    assert min(side["gain"] / side["stderr"] for side in result["progress"].values()) > 5


def test_a_long_archive_is_thinned_and_plays_only_in_new_arenas(played):
    games = Tournament("predator", "prey", "meals", most=3, **SHORT)
    result = train(trained_by(stage("predator", 5), stage("prey", 2), analyses={"games": games})).analyses["games"]
    assert (result["row_generations"], result["column_generations"]) == ([0, 2, 4], [0, 1])
    *before, matches = (episodes for _, episodes in played)
    assert len(matches) == 3 * 2 * 2
    assert matches.isdisjoint(set().union(*before))


def test_the_error_of_a_gain_is_its_spread_over_repeats():
    rng = np.random.default_rng(1)
    skill = np.linspace(0, 1, 21)[:, None, None] + 3 * rng.normal(size=(1, 15, 1))
    repeats = [progress(skill + rng.normal(size=(21, 15, 2))) for _ in range(1500)]
    gains = [repeat["gain"] for repeat in repeats]
    assert np.mean(gains) == pytest.approx(1 - 0.025, abs=0.02)
    assert np.mean([repeat["stderr"] for repeat in repeats]) == pytest.approx(np.std(gains), rel=0.08)


GAMES = Tournament("predator", "prey", "meals")
BOTH = stage("predator", 1), stage("prey", 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: trained_by(stage("prey", 1, alongside=True)), "must follow a stage of another role"),
        (lambda: trained_by(stage("prey", 1), stage("prey", 1, alongside=True)), "must follow a stage of another"),
        (lambda: trained_by(stage("prey", 1, against={"predator": PastAndPresent()})), "no stage trains 'predator'"),
        (lambda: trained_by(BOTH[0], analyses={"games": GAMES}), "no stage trains 'prey'"),
        (lambda: trained_by(*BOTH, analyses={"games": dataclasses.replace(GAMES, measure="meal")}), "mean 'meals'"),
        (lambda: trained_by(*BOTH, analyses={"games": dataclasses.replace(GAMES, set={"prey.sped": 1})}), "prey.speed"),
        (lambda: dataclasses.replace(GAMES, arenas=1), "from 2 to"),
        (lambda: dataclasses.replace(GAMES, columns="predator"), "needs two roles"),
        (lambda: PastAndPresent(1.5), "from 0 to 1"),
    ],
)
def test_a_bad_plan_is_refused_before_training(make, message):
    with pytest.raises(EcotopeError, match=message):
        Trainer(make())


def test_the_shipped_champions_meet_yardsticks_that_can_see():
    """Against a pursuer that can see, motionless prey are nearly all eaten; a fleer that can see is hard to catch."""
    assert evaluate(RACE, {"prey": None}, 20).measures["survival"].mean < 0.3
    shipped = evaluate(RACE, episodes=40, seed=5).measures
    assert 0.7 < shipped["meals"].mean < 2.2
    assert shipped["survival"].mean > 0.35


def test_scripted_brains_steer_by_rays_when_those_are_on():
    def meals(prey, rays):
        arenas = Arenas(RACE.set(predator_prey.EPISODE | {"predator.rays": rays, "prey.rays": rays}))
        return arenas.play({"predator": "scripted", "prey": prey}, {}, np.arange(40), ticks=600)["predator"]["meals"]

    on_motionless = meals(None, rays=1).mean()
    assert on_motionless == pytest.approx(meals(None, rays=0).mean(), rel=0.02)
    assert meals("scripted", rays=1).mean() < 0.65 * on_motionless


@pytest.mark.parametrize("page", ["experiments/arms-race.md", "experiments/predator-prey-extras.md"])
def test_the_recipe_at_the_end_of_a_page_runs(page, capsys):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    code = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)[-1]
    exec(code.replace("print(sociable.world()", "print(sociable.world(debug=True)"), {})  # spares a compile
    assert capsys.readouterr().out
