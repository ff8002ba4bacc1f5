"""`think` and `learn`: any family in any scenario, lives, heredity, lesions and messages."""

import dataclasses

import numpy as np
import pytest

from ecotope import systems
from ecotope.brains import Channels, Dense, Developmental, Family, Genome, Neat, Network, Scripted
from ecotope.components import Brain
from ecotope.ecs import (
    EcotopeError,
    Entity,
    Kind,
    Random,
    Scenario,
    actuator,
    array,
    component,
    sensor,
    setting,
    settings,
    system,
)
from ecotope.evolution import Trainer
from ecotope.scenarios import grid_world, predator_prey
from ecotope.systems.brain import brain_graph, brains_of, channels_of


@sensor
class Feel:
    values: np.ndarray = array(2)


@actuator
class Say:
    word: float


@settings
class Life:
    count: int = 6
    span: int = setting(0, doc="the age at which a child takes over; 0 for never")
    mutates: bool = False


@system
def hatch(bug: Kind, life: Life) -> None:
    for _ in range(life.count):
        bug.spawn()


@system
def feel(feel: Feel, rng: Random) -> None:
    feel.values[0], feel.values[1] = rng.normal(), rng.normal()


@system
def hand_over(me: Entity, life: Life) -> None:
    if life.span and me.age == life.span:
        if life.mutates:
            me.breed()
        else:
            me.copy()
        me.kill()


def count_ticks(inputs, outputs, memory):
    memory[0] += 1
    outputs[0] = memory[0]


class Tally(Family):
    """Runs as Python. It says its gene times its age."""

    name = "tally"

    def make(self, channels, rng):
        return np.array([10.0])

    def mutate(self, genes, rng):
        return genes + 1

    @staticmethod
    def vary(parameters, rng):
        parameters[0] = -1

    def build(self, genes, channels):
        return Network(genes, np.zeros(1))

    def step_batch(self, parameters, states, inputs):
        states += 1
        return parameters * states


DENSE, NEAT, COUNTER = Dense(hidden=3, recurrent=True, mutation_chance=1.0), Neat(), Scripted(count_ticks, memory=1)
CHANNELS = Channels(("feel.values[0]", "feel.values[1]"), ("say.word",))


def genome(family, seed=0):
    return Genome(family, family.make(CHANNELS, np.random.default_rng(seed)), CHANNELS)


BRAINS = {"dense": genome(DENSE), "neat": genome(NEAT), "counter": COUNTER, "tally": genome(Tally())}
# With every family among its champions, one compiled schedule serves all these tests.
BUGS = Scenario(
    kinds={"bug": [Feel, Brain, Say]},
    setup=[hatch],
    systems=[feel, systems.think, hand_over],
    brains={"bug": DENSE},
    champions={"bug": BRAINS},
)


def bugs(*brains, span=0, mutates=False, count=6, **options):
    chosen = {"life.span": span, "life.mutates": mutates, "life.count": count}
    return BUGS.world(1, set=chosen, brains={"bug": list(brains)}, **options)


def test_a_champion_of_a_family_that_was_replaced_is_not_the_default():
    def families(scenario):
        return {genome.family.name for genome in brains_of(scenario.world(1)).genomes("bug")}

    assert families(BUGS) == {"dense"} and families(BUGS.extend(brains={"bug": NEAT})) == {"neat"}
    with pytest.raises(EcotopeError, match="given by role"):
        BUGS.world(brains=BRAINS["dense"])


def test_a_nan_among_the_inputs_is_refused_before_a_brain_can_hide_it():
    world = BUGS.extend(remove=feel).world(debug=True)
    world["bug"].feel.values[2, 1] = np.nan
    with pytest.raises(EcotopeError, match="input is NaN"):
        world.step()


def words(world, arena=0):
    return world.columns("bug", arena).say.word.tolist()


def parameters(world, arena=0):
    return [world.blob("bug", id, "brain.parameters", arena) for id in world.columns("bug", arena).id.tolist()]


def dense_genes(world):
    return [DENSE.varied(BRAINS["dense"].genes, CHANNELS, own) for own in parameters(world)]


def dense_by_numpy(genes, history):
    """A recurrent network of 2 inputs, 3 hidden units and 1 output."""
    first, last, hidden = genes[4:22].reshape(3, 6), genes[22:], np.zeros(3)
    for inputs in history:
        hidden = np.tanh(first @ [1, *inputs, *hidden])
    return np.tanh(last @ [1, *hidden])


def test_families_mix_in_one_kind_and_each_thinks_as_it_would_alone():
    import neat

    from ecotope.brains.neat import to_neat_python

    world, history = bugs("dense", "neat", "counter", "tally", None, count=5), []
    network = neat.nn.FeedForwardNetwork.create(to_neat_python(BRAINS["neat"].genes), NEAT.neat_python_config(CHANNELS))
    for tick in range(1, 6):
        history.append(world.step()["bug"].inputs.copy())
        dense = dense_by_numpy(BRAINS["dense"].genes, [inputs[0] for inputs in history])
        assert words(world) == pytest.approx([dense, *network.activate(history[-1][1]), tick, 10 * tick, 0], abs=1e-6)


@pytest.mark.parametrize("mutates", [False, True])
def test_compiled_equals_plain_python(mutates):
    compiled, plain = (bugs(*BRAINS, None, span=3, mutates=mutates, debug=debug).step(14) for debug in (False, True))
    assert words(compiled) == words(plain) and compiled.digest() == plain.digest()


def test_state_starts_afresh_in_each_life_and_after_a_reset():
    world = bugs("counter", "tally", span=4, count=2)
    assert words(world.step(3)) == [3, 30]
    assert sorted(words(world.step(3))) == [2, 20]
    world.reset()
    assert words(world.step()) == [1, 10]


@pytest.mark.parametrize("name", ["dense", "neat"])
def test_a_copy_has_its_parents_brain(name):
    world = bugs(name, span=2).step(9)
    assert world["bug"].id.min() > 6
    for values in parameters(world):
        np.testing.assert_array_equal(values, BRAINS[name].network.parameters)


def test_compiled_mutations_add_up_down_the_generations():
    original = BRAINS["dense"].network.parameters.copy()
    world = bugs("dense", span=1, mutates=True, count=200).step(10)  # the tenth generation has not woken yet
    changes = np.array(dense_genes(world)) - BRAINS["dense"].genes
    assert not changes[:, :4].any()
    assert changes[:, 4:].std() == pytest.approx(DENSE.mutation_sigma * 9**0.5, rel=0.05)
    np.testing.assert_array_equal(BRAINS["dense"].network.parameters, original)


def test_a_bred_child_thinks_with_its_own_weights_from_a_blank_state():
    world = bugs("dense", span=3, mutates=True).step(4)
    wanted = [dense_by_numpy(genes, [x]) for genes, x in zip(dense_genes(world), world["bug"].inputs, strict=True)]
    assert words(world) == pytest.approx(wanted, abs=1e-6) and len(set(wanted)) == 6


def test_python_mutations_add_up_and_a_script_breeds_true():
    world = bugs("tally", "counter", span=3, mutates=True, count=2).step(11)
    assert sorted(words(world)) == [2, 2 * 13]


def test_bred_neat_children_think_as_their_own_genomes():
    import neat

    from ecotope.brains.neat import to_neat_python

    world = bugs("neat", span=2, mutates=True, arenas=2).step(41)
    genomes = [brains_of(world).genome("bug", 1, number) for number in world.rows("bug", 1)["brain.genome"]]
    config = NEAT.neat_python_config(CHANNELS)
    networks = [neat.nn.FeedForwardNetwork.create(to_neat_python(child.genes), config) for child in genomes]
    wanted = [net.activate(inputs)[0] for net, inputs in zip(networks, world.rows("bug", 1)["inputs"], strict=True)]
    assert words(world, 1) == pytest.approx(wanted, abs=1e-6)
    assert max(len(child.genes.nodes) for child in genomes) > len(BRAINS["neat"].genes.nodes)


@pytest.mark.parametrize("name", ["dense", "neat", "tally"])
def test_heredity_is_the_same_on_any_threads_and_batching(name):
    def outcome(world, arena):
        return words(world, arena), [values.tolist() for values in parameters(world, arena)]

    options = {"span": 3, "mutates": True, "count": 12}
    together = bugs(name, arenas=3, threads=3, **options).step(11)
    for arena in range(3):
        alone = bugs(name, episode=arena, threads=1, **options).step(2).step(9)
        assert outcome(alone, 0) == outcome(together, arena)
    assert name == "tally" or outcome(together, 0) != outcome(together, 1)  # Tally draws nothing


def test_one_large_arena_breeds_the_same_when_split_over_threads():
    digests = {bugs("dense", span=2, mutates=True, count=5000, threads=n).step(5).digest() for n in (1, 3)}
    assert len(digests) == 1


def test_genomes_loaded_into_a_world_play_as_in_one_made_with_them():
    first, second = genome(DENSE, 1), genome(NEAT, 2)
    world = bugs("dense", arenas=2).step(2)
    brains = brains_of(world)
    brains.load("bug", [first, second])
    world.reset()
    brains.seat("bug", [[1, 0], [0, 0]])
    world.step(3)
    assert words(world, 0) == words(bugs(second, first).step(3))
    assert words(world, 1) == words(bugs(first, episode=1).step(3))


def test_a_world_refuses_genomes_and_seats_that_it_cannot_play():
    brains = brains_of(bugs("dense"))
    with pytest.raises(EcotopeError, match="unknown role 'bugs'"):
        brains.load("bugs", [None])
    with pytest.raises(EcotopeError, match="not compiled for scripted brains"):
        brains.load("bug", [genome(Scripted(count_ticks))])
    with pytest.raises(EcotopeError, match="does not have the channels"):
        brains.load("bug", [genome(DENSE).adapted(Channels(("other.input",), CHANNELS.outputs))])
    for seating in [1], [-1], [], [0.5], 0:
        with pytest.raises(EcotopeError, match="the seating of 'bug' must"):
            brains.seat("bug", seating)


def test_genomes_of_the_dead_are_let_go():
    world = bugs("tally", span=1, mutates=True, count=10)
    assert max(len(brains_of(world.step()).mutants("bug")) for _ in range(100)) < 150
    assert words(world) == [10 + 99] * 10


def test_brains_of_the_dead_are_freed():
    resource = pytest.importorskip("resource")
    world = bugs(genome(Dense(hidden=60, recurrent=True)), span=1, mutates=True, count=100, series=False).step(10)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    world.step(300)  # 30,000 children of 31 kB each would take 0.9 GB
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1.2 * before


def test_random_genomes_differ_between_founders_and_seeds():
    scenario = dataclasses.replace(BUGS, champions={})
    first, again, other = (np.array(parameters(scenario.world(seed, debug=True).step())) for seed in (1, 1, 2))
    assert len(np.unique(first, axis=0)) == 6 and (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    ("channel", "held"),
    [
        ("values[1]", [1]),
        ("feel.values[0]", [0]),
        ("bug.feel.values", [0, 1]),
        ("bug.values", [0, 1]),
        ("feel", [0, 1]),
    ],
)
def test_a_lesion_holds_an_input_before_the_brain_sees_it(channel, held):
    inputs = bugs("dense").step()["bug"].inputs.copy()
    inputs[:, held] = 0.25
    wanted = [dense_by_numpy(BRAINS["dense"].genes, [row]) for row in inputs]
    assert words(bugs("dense", lesions={channel: 0.25}).step()) == pytest.approx(wanted, abs=1e-6)


def test_the_graph_of_a_living_brain_has_its_own_weights_and_signals():
    world = bugs("dense", "neat", "counter", None, span=2, mutates=True, count=4)
    assert brain_graph(world, "bug", 1) is None  # it has not woken yet
    rows = world.step(3).rows("bug")
    ids = [int(rows["id"][rows["brain.family"] == family][0]) for family in (0, 1, 2, -1)]
    dense, neat, *blank = (brain_graph(world, "bug", id) for id in ids)
    own = DENSE.varied(BRAINS["dense"].genes, CHANNELS, world.blob("bug", ids[0], "brain.parameters"))
    assert {link.weight for link in dense.links} < set(own)
    assert not {link.weight for link in dense.links} & set(BRAINS["dense"].genes.astype(np.float32).tolist())
    signals = [node.signal for node in dense.nodes if node.role == "hidden"]
    assert signals == world.blob("bug", ids[0], "brain.state")[:3].tolist()
    assert [node.label for node in neat.nodes if node.role != "hidden"] == [*CHANNELS.inputs, *CHANNELS.outputs]
    assert blank == [None, None] and brain_graph(world, "bug", 1) is None


# The two experiments.


@pytest.mark.parametrize(
    ("scenario", "family"),
    [
        (grid_world.scenario, Neat()),
        (grid_world.scenario, Dense()),
        (predator_prey.scenario, Dense()),
        (predator_prey.scenario, Developmental(valid_quads=True)),
        (predator_prey.scenario, Developmental()),
    ],
    ids=["grid-neat", "grid-dense", "predator-prey-dense", "predator-prey-developmental", "mostly-invalid"],
)
def test_any_family_trains_in_any_scenario(scenario, family):
    changed = scenario.extend(brains=dict.fromkeys(scenario.brains, family))
    trainer, history = Trainer(changed, generations=4, population=30), []
    while not trainer.done:
        history.append(trainer.step())
    assert {role: type(best.family) for role, best in trainer.champions.items()} == dict.fromkeys(
        scenario.brains, type(family)
    )
    assert all(best.network for best in trainer.champions.values())
    assert all(row["agent_steps"] > 0 for row in history) and history[-1]["best"] > history[-1]["worst"]


@pytest.mark.parametrize("scenario", [grid_world.scenario, predator_prey.scenario], ids=["grid", "predator-prey"])
def test_the_experiments_run_the_same_as_plain_python(scenario):
    assert scenario.world(3).step(30).digest() == scenario.world(3, debug=True).step(30).digest()


def test_learning_changes_weights_in_life_unless_it_is_off():
    def weights(enabled):
        world = grid_world.scenario.world(set={"learning.enabled": enabled})
        id = int(world["agent"].id[0])
        return [[link.weight for link in brain_graph(world.step(ticks), "agent", id).links] for ticks in (1, 20)]

    (early, late), (fixed, still) = weights(True), weights(False)
    assert early != late and fixed == still


# Messages.


def test_a_brain_that_does_not_fit_names_both_sets_of_channels(tmp_path):
    BRAINS["dense"].save(tmp_path / "bug.json")
    with pytest.raises(EcotopeError) as caught:
        grid_world.scenario.world(brains={"agent": tmp_path / "bug.json"})
    message = str(caught.value)
    assert all(part in message for part in ("bug.json does not fit 'agent'", "feel.values[0]", "ahead.food", "adapted"))
    moved = BRAINS["dense"].adapted(channels_of(grid_world.scenario, "agent"))
    assert grid_world.scenario.world(brains={"agent": moved}, debug=True).step().agent_steps == 1


class Nameless(Family):
    step = staticmethod(count_ticks)


class Mindless(Family):
    name = "mindless"


class Misshapen(Tally):
    def step_batch(self, parameters, states, inputs):
        return inputs


def say_nan(inputs, outputs):
    outputs[0] = np.nan


def reach_too_far(inputs, outputs):
    outputs[0] = inputs[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"brains": {"bugs": None}}, "Did you mean 'bug'"),
        ({"brains": {"bug": "dens"}}, "Did you mean 'dense'"),
        ({"brains": {"bug": []}}, "Give None"),
        ({"brains": {"bug": Dense()}}, r"Dense is a family.*extend\(brains="),
        ({"brains": {"bug": say_nan}}, r"Scripted\(say_nan\)"),
        ({"brains": {"bug": Genome(Nameless(), np.zeros(1), CHANNELS)}}, 'name = "nameless"'),
        ({"brains": {"bug": Genome(Mindless(), np.zeros(1), CHANNELS)}}, "Mindless cannot think"),
        ({"brains": {"bug": genome(Misshapen())}}, r"Misshapen.step_batch must give numbers of shape \(6, 1\)"),
        ({"brains": {"bug": Scripted(say_nan)}}, "a brain put out NaN"),
        ({"brains": {"bug": Scripted(reach_too_far)}}, r"(?s)test_brain_systems.py, line \d+.*inputs\[2\]"),
        ({"lesions": {"feel.value": 0}}, "unknown input channel"),
        ({"lesions": {"values": np.nan}}, "finite"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(EcotopeError, match=message):
        BUGS.world(debug=True, **options).step()


def test_a_brain_without_a_family_is_refused():
    with pytest.raises(EcotopeError, match="has a Brain but no family"):
        dataclasses.replace(BUGS, brains={}, champions={}).world(debug=True)


@system
def divide_at_once(me: Entity) -> None:
    if me.age == 1 and me.seat >= 0:
        me.copy()


@system
def hatch_from_egg(me: Entity, moth: Kind) -> None:
    if me.age == 2:
        me.become(moth)


def test_an_early_child_has_its_parents_genome_and_a_changed_kind_gets_its_own():
    def saying(word):
        def rule(inputs, outputs):
            outputs[0] = word

        return Scripted(rule)

    body = [Feel, Brain, Say]
    steps = [divide_at_once.on("bug"), hatch_from_egg.on("bug"), systems.think]
    scenario = Scenario(kinds={"bug": body, "moth": body}, setup=[hatch], systems=steps)
    world = scenario.world(debug=True, brains={"bug": [saying(n) for n in range(6)], "moth": saying(9)})
    bugs = world.step().entities("bug")
    assert list(bugs["say.word"][6:]) == list(bugs["parent"][6:] - 1)
    assert list(world.step()["moth"].say.word) == [9] * 6


@component
class Womb:
    def deliver(self, me):
        me.breed()


@system
def give_birth(me: Entity, womb: Womb) -> None:
    if me.seat >= 0:
        womb.deliver(me)


@system
def found_a_family(bug: Kind) -> None:
    mother = bug.spawn()
    for _ in range(12):
        mother.breed()


@pytest.mark.parametrize("family", [Tally(), Dense(mutation_chance=1)], ids=["in Python", "compiled"])
@pytest.mark.parametrize("steps", [{"systems": [systems.think, give_birth]}, {"setup": [found_a_family]}])
def test_breed_mutates_from_a_method_and_from_set_up(family, steps):
    parts = {"setup": [hatch], "systems": [systems.think], **steps}
    scenario = Scenario(kinds={"bug": [Feel, Say, Brain, Womb]}, brains={"bug": family}, **parts)
    channels = channels_of(scenario, "bug")
    genome = Genome(family, family.make(channels, np.random.default_rng(0)), channels)
    world = scenario.world(debug=True, brains={"bug": genome}).step(2)
    held = {world.blob("bug", id, "brain.parameters").tobytes() for id in world["bug"].id.tolist()}
    assert len(held) > 1


@system
def meddle(me: Entity, brain: Brain) -> None:
    if me.id == 1 and me.age == 1:
        brain.parameters.values[-1] += 1


def test_a_rule_that_takes_packed_parameters_for_weights_is_refused():
    kinds, rules = {"bug": [Feel(np.ones(2)), Say, Brain]}, [systems.think, meddle]
    scenario = Scenario(kinds=kinds, setup=[hatch], systems=rules, brains={"bug": Dense()})
    with pytest.raises(EcotopeError, match=r"(?s)values\[-1\] \+= 1.*are packed"):
        scenario.world(debug=True)


class Echo(Tally):
    """Compiled. It says its gene."""

    @staticmethod
    def step(parameters, state, inputs, outputs):
        outputs[0] = parameters[0]


@pytest.mark.parametrize("family", [Tally(), Echo()], ids=["in Python", "compiled"])
def test_writing_to_a_brain_changes_that_brain_alone(family):
    scenario = Scenario(kinds={"bug": [Feel(np.ones(2)), Say, Brain]}, setup=[hatch], systems=[systems.think])
    channels = channels_of(scenario, "bug")
    genome = Genome(family, family.make(channels, np.random.default_rng(0)), channels)
    words = [
        world.step(2).columns("bug", 1).say.word.tolist()
        for rules in ([], [meddle])
        for world in [scenario.extend(systems=rules).world(debug=True, arenas=2, brains={"bug": genome})]
    ]
    assert words[0][0] != words[1][0] and words[0][1:] == words[1][1:]
