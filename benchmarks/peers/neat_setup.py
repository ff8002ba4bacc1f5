"""Configuring and seeding neat-python."""

import configparser
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import neat

THESIS_CONFIG = Path(__file__).with_name("neat.cfg")


def load_config(path: str | Path, population: int, inputs: int, outputs: int, **genome_keys: float) -> neat.Config:
    """The file's configuration, with the given sizes and genome keys in place of its own."""
    parser = configparser.ConfigParser(inline_comment_prefixes="#")
    # Left out, this key acts as true in neat-python 2.0, against its documented default.
    parser.read_dict({"DefaultGenome": {"single_structural_mutation": "False"}})
    parser.read_string(Path(path).read_text(encoding="utf-8-sig"))
    genome = {"num_inputs": inputs, "num_outputs": outputs, **genome_keys}
    parser.read_dict({"NEAT": {"pop_size": population}, "DefaultGenome": genome})
    with tempfile.TemporaryDirectory() as folder:  # neat-python reads only from a path
        complete = Path(folder, "neat.cfg")
        with complete.open("w") as file:
            parser.write(file)
        return neat.Config(
            neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, str(complete)
        )


@contextmanager
def seeded_population(seed: int, config: neat.Config) -> Iterator[neat.Population]:
    """A new population. neat-python draws from the global generator, which is put back afterwards."""
    before = random.getstate()
    try:
        yield neat.Population(config, seed=seed)
    finally:
        random.setstate(before)
