"""Every key of a neat-python config file: its section, what it may hold, and its default."""

import math
from collections.abc import Callable
from typing import Any

GENOME = "DefaultGenome"
REQUIRED = object()
"""In place of a default."""

_Reader = Callable[[str], Any]
"""From a key's text to its value. It raises a ValueError that says what was expected."""
_FLAGS = {word: word in ("true", "yes", "on", "1") for word in ("true", "false", "yes", "no", "on", "off", "1", "0")}


def _number(kind: type, low: float, high: float, expected: str) -> _Reader:
    def read(text: str) -> Any:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise ValueError(expected)

    return read


def _word(*choices: str, **aliases: str) -> _Reader:
    def read(text: str) -> str:
        word = aliases.get(text.lower(), text.lower())
        if word not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return word

    return read


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError("True or False")
    return _FLAGS[text.lower()]


def _flag_or(word: str, **aliases: str) -> _Reader:
    return _word("true", "false", word, **aliases, **{text: str(flag).lower() for text, flag in _FLAGS.items()})


def _names(text: str) -> list[str]:
    if not text:
        raise ValueError("one or more names, with spaces between them")
    return text.split()


def _connection(text: str) -> str:
    # neat-python takes the short names to mean the long ones, but prints a warning for each founder.
    whole = ("unconnected", "fs_neat_nohidden", "fs_neat_hidden", "full_nodirect", "full_direct")
    short = {"fs_neat": "fs_neat_nohidden", "full": "full_nodirect", "partial": "partial_nodirect"}
    match [short.get(word, word) for word in text.lower().split()]:
        case [name] if name in whole:
            return name
        case ["partial_nodirect" | "partial_direct" as name, share]:
            return f"{name} {_number(float, 0, 1, f'{name} with a share from 0 to 1')(share)}"
    raise ValueError(f"one of {', '.join(whole)}, or partial_direct or partial_nodirect with a share, such as 0.5")


_REAL = _number(float, -1e300, 1e300, "a finite number")
_LIMIT = _number(float, -math.inf, math.inf, "a number")
_SIZE = _number(float, 0, 1e300, "a number that is not negative")
_CHANCE = _number(float, 0, 1, "a probability from 0 to 1")
_COUNT = _number(int, 0, math.inf, "a whole number that is not negative")


def _float_gene(name: str, *defaults: Any) -> dict[str, tuple[_Reader, Any]]:
    readers = {"init_mean": _REAL, "init_stdev": _SIZE, "min_value": _LIMIT, "max_value": _LIMIT}
    readers |= {"mutate_rate": _CHANCE, "mutate_power": _SIZE, "replace_rate": _CHANCE}
    pairs = zip(readers.items(), defaults or [REQUIRED] * len(readers), strict=True)
    keys = {f"{name}_{key}": (reader, default) for (key, reader), default in pairs}
    return keys | {f"{name}_init_type": (_word("gaussian", "uniform", gauss="gaussian", normal="gaussian"), "gaussian")}


def _function_gene(name: str, default: str) -> dict[str, tuple[_Reader, Any]]:
    return {
        f"{name}_default": (lambda text: "random" if text.lower() in ("none", "random") else text, "random"),
        f"{name}_options": (_names, [default]),
        f"{name}_mutate_rate": (_CHANCE, REQUIRED),
    }


# Each key's reader and default, by section.
KEYS: dict[str, dict[str, tuple[_Reader, Any]]] = {
    "NEAT": {
        "pop_size": (
            _number(int, 1, 10**6, "a whole number from 1 to 1000000 (--population can go higher)"),
            REQUIRED,
        ),
        "no_fitness_termination": (_flag, False),
        "fitness_criterion": (_word("max", "min", "mean"), "max"),
        "fitness_threshold": (_LIMIT, math.inf),
        "reset_on_extinction": (_flag, REQUIRED),
        "seed": (
            lambda text: _number(int, -math.inf, math.inf, "a whole number")(text) if text != "None" else None,
            None,
        ),
    },
    GENOME: {
        "num_inputs": (_COUNT, None),
        "num_outputs": (_COUNT, None),
        "num_hidden": (_COUNT, REQUIRED),
        "feed_forward": (_flag, REQUIRED),
        "initial_connection": (_connection, "unconnected"),
        "compatibility_disjoint_coefficient": (_SIZE, REQUIRED),
        "compatibility_weight_coefficient": (_SIZE, REQUIRED),
        **{f"{gene}_{change}_prob": (_CHANCE, REQUIRED) for gene in ("conn", "node") for change in ("add", "delete")},
        "single_structural_mutation": (_flag, False),
        "structural_mutation_surer": (_flag_or("default"), "default"),
        "enabled_default": (_flag_or("random", none="random"), REQUIRED),
        "enabled_mutate_rate": (_CHANCE, REQUIRED),
        "enabled_rate_to_true_add": (_number(float, -1, 1, "a number from -1 to 1"), 0.0),
        "enabled_rate_to_false_add": (_number(float, -1, 1, "a number from -1 to 1"), 0.0),
        **_function_gene("activation", "sigmoid"),
        **_function_gene("aggregation", "sum"),
        **_float_gene("bias"),
        **_float_gene("response"),
        **_float_gene("weight"),
        **_float_gene("time_constant", 1.0, 0.0, 0.01, 10.0, 0.0, 0.0, 0.0),
    },
    "DefaultSpeciesSet": {"compatibility_threshold": (_SIZE, REQUIRED)},
    "DefaultStagnation": {
        "species_fitness_func": (_word("max", "min", "mean", "median", "median2"), "mean"),
        "max_stagnation": (_COUNT, 15),
        "species_elitism": (_COUNT, 0),
    },
    "DefaultReproduction": {
        "elitism": (_COUNT, 0),
        "survival_threshold": (_CHANCE, 0.2),
        "min_species_size": (_COUNT, 1),
    },
}
