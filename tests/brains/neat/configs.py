"""Small NEAT config files for tests, made by changing keys of the built-in one."""

import re

from ecotope.brains.neat.config import DEFAULT
from ecotope.brains.neat.keys import KEYS
from ecotope.brains.protocol import Channels

CHANNELS = Channels(("a", "b", "c"), ("x", "y"))
# What neat-python itself needs in order to read the file, and to read it as documented.
SPELT_OUT = {
    "num_inputs": 3,
    "num_outputs": 2,
    "fitness_criterion": "max",
    "fitness_threshold": 1e9,
    "single_structural_mutation": False,
}


def config_text(**changes):
    """A value of None leaves the key out."""
    text = DEFAULT.read_text()
    for key, value in changes.items():
        section = next((name for name, keys in KEYS.items() if key in keys), "DefaultGenome")
        text = re.sub(rf"(?m)^{key} = .*\n", "", text)
        if value is not None:
            text = text.replace(f"[{section}]\n", f"[{section}]\n{key} = {value}\n")
    return text


def write_config(folder, **changes):
    path = folder / f"brain{len(list(folder.iterdir()))}.cfg"
    path.write_text(config_text(**changes))
    return path


def library_config(path):
    import neat

    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    return neat.Config(*parts, str(path))
