import re
from pathlib import Path

import pytest

from ecotope.brains.neat import Neat
from ecotope.ecs import EcotopeError

from .configs import CHANNELS, SPELT_OUT, config_text, library_config, write_config


def read(path):
    return values(Neat(config=path).neat_python_config(CHANNELS))


def values(config):
    parts = (
        config,
        config.genome_config,
        config.species_set_config,
        config.stagnation_config,
        config.reproduction_config,
    )
    plain = int | float | str | None
    found = {k: v for part in parts for k, v in vars(part).items() if isinstance(v, plain) or k.endswith("_options")}
    return found | {"enabled_default": found["enabled_default"].lower()}


def test_a_file_means_what_it_means_to_neat_python_and_its_saved_files_load(tmp_path):
    path = write_config(tmp_path, **SPELT_OUT, initial_connection="partial_direct 0.25", activation_options="tanh sin")
    assert read(path) == values(library_config(path))
    library_config(path).save(tmp_path / "saved.cfg")
    assert read(tmp_path / "saved.cfg") == read(path)


def test_leaving_a_key_out_is_spelling_its_default(tmp_path):
    defaults = {"no_fitness_termination": False, "single_structural_mutation": False, "num_inputs": 3, "elitism": 0}
    defaults |= {"structural_mutation_surer": "default", "initial_connection": "unconnected", "min_species_size": 1}
    defaults |= {"survival_threshold": 0.2, "species_fitness_func": "mean", "max_stagnation": 15, "species_elitism": 0}
    defaults |= {"activation_default": "random", "weight_init_type": "gaussian", "enabled_rate_to_true_add": 0}
    spelt = write_config(tmp_path, **SPELT_OUT | defaults)
    assert read(write_config(tmp_path, **SPELT_OUT | dict.fromkeys(defaults))) == values(library_config(spelt))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  # why = this\n"),
        lambda text: text.replace("\n", "; note\n"),
        lambda text: text.replace(" ", " \t ").replace("\n", "\n   "),
        lambda text: text.replace(" = ", ":").replace("True", "1").replace("pop_size", "Pop_Size"),
        lambda text: text.replace("DefaultGenome", "LanderGenome"),
        lambda text: text.replace("tanh relu", "tanh\n    relu").replace(
            "partial 0.5", "\n\tpartial\n  # half\n\n\t0.5"
        ),
        lambda text: text + "\n[Game]\nspeed = 3\n",
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, change):
    clean = write_config(tmp_path, activation_options="tanh relu", initial_connection="partial 0.5")
    path = tmp_path / "mój config.txt"
    path.write_bytes(change(clean.read_text()).encode())
    assert read(path) == read(clean)


def test_a_default_function_need_not_be_among_the_options(tmp_path):
    search = Neat(config=write_config(tmp_path, activation_default="relu")).optimiser(CHANNELS, 3, 0, ())
    assert {node[3] for genes in search.ask() for node in genes.nodes} == {"relu"}


def test_a_seed_in_the_file_is_announced_and_does_not_make_replicates_alike(tmp_path, caplog):
    family = Neat(config=write_config(tmp_path, seed=42))
    assert family.optimiser(CHANNELS, 3, 0, ()).ask() != family.optimiser(CHANNELS, 3, 1, ()).ask()
    assert "seed is not used" in caplog.text


@pytest.mark.parametrize(
    "key, value, fix",
    [
        ("conn_ad_prob", 0.5, "Did you mean 'conn_add_prob'"),
        ("generations", 300, "with --generations"),
        ("num_generations", 300, "with --generations"),
        ("conn_add_prob", 7, "a probability from 0 to 1"),
        ("weight_mutate_rate", "nan", "a probability"),
        ("weight_mutate_power", "0,5", "a number"),
        ("weight_min_value", 31, "above weight_max_value"),
        ("pop_size", 0, "from 1 to"),
        ("seed", "abc", "whole number"),
        ("feed_forward", "maybe", "True or False"),
        ("activation_options", "tanh sigmod", "Did you mean 'sigmoid'"),
        ("activation_options", "", "one or more names"),
        ("aggregation_default", "my_norm", r"Neat\(aggregations=\{'my_norm'"),
        ("initial_connection", "partial", "with a share"),
        ("initial_connection", "partial 2", "share from 0 to 1"),
        ("num_inputs", 16, r"has 3 \(a, b, c\). Delete the line, or write num_inputs = 3"),
        ("num_outputs", 1, "num_outputs = 2"),
        ("num_hidden", 10**9, "max_genes"),
        ("time_constant_max_value", 0.001, "above time_constant_max_value"),
    ],
)
def test_a_bad_value_is_refused_with_file_line_and_fix(tmp_path, key, value, fix):
    path = write_config(tmp_path, **{key: value})
    line = path.read_text().split("\n").index(f"{key} = {value}") + 1
    with pytest.raises(EcotopeError, match=f"^{re.escape(str(path))}, line {line}: .*{fix}"):
        Neat(config=path).check(CHANNELS)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", r"no section \[NEAT\]"),
        ("pop_size = 3\n", "line 1: expected a section"),
        (config_text() + "stray words\n", "expected `key = value`"),
        (config_text() + "elitism = 3\n", r"already set on line \d+"),
        (config_text() + "[NEAT]\n", "already began"),
        (config_text() + "max_stagnation = 3\n", r"belongs in the section \[DefaultStagnation\]"),
        (config_text(node_add_prob=None), "lacks node_add_prob"),
        (config_text(no_fitness_termination=None), "lacks fitness_criterion, fitness_threshold"),
        (config_text().replace("Stagnation]", "Stagnaton]"), r"\[DefaultStagnaton\], on line \d+"),
        (config_text().replace("DefaultGenome", "IZGenome"), "spiking"),
        ("[phenotype]\ninput_nodes = 2\n", "older"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_malformed_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.cfg").write_text(text)
    with pytest.raises(EcotopeError, match=message):
        Neat(config=tmp_path / "bad.cfg").check(CHANNELS)


def test_the_manuals_examples_run(capsys):
    page = (Path(__file__).parents[3] / "docs" / "guide/neat.md").read_text(encoding="utf-8")
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), scope)
    assert scope["saved"]["generation"] == 5 and capsys.readouterr().out.startswith("[")
