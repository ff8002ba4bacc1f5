"""Reading neat-python's config files, strictly: every mistake is named with its file and line."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, read_text, unknown
from ..protocol import Channels
from .keys import GENOME, KEYS, REQUIRED

DEFAULT = Path(__file__).with_name("default.cfg")

_STILL = {key: default for key, (_, default) in KEYS[GENOME].items() if key.startswith("time_constant")}
_EVOLVING = _STILL | {
    "time_constant_init_mean": 0.3,
    "time_constant_init_stdev": 0.3,
    "time_constant_mutate_rate": 0.3,
    "time_constant_mutate_power": 0.15,
    "time_constant_replace_rate": 0.03,
}
_log = logging.getLogger("ecotope")
_HOME = {key: section for section, keys in KEYS.items() for key in keys}


@dataclass(frozen=True, eq=False)
class Rules:
    """A checked config file: the value of every key, and the line of each that the file states."""

    path: Path
    values: dict[str, Any]
    lines: dict[str, int]

    def mistake(self, key: str, message: str) -> EcotopeError:
        """An error at the line of `key`."""
        return EcotopeError(f"{self.path}, line {self.lines[key]}: {message}")

    @property
    def continuous(self) -> bool:
        """Whether the file gives time constants other than 1. Nothing else in one tells that it is for a CTRNN."""
        keys = (f"time_constant_{key}" for key in ("init_mean", "init_stdev", "mutate_rate", "replace_rate"))
        return any(self.values[key] != _STILL[key] for key in keys)

    def time_constants(self, continuous: bool) -> dict[str, Any]:
        """The values of those keys for one sort of network. The built-in file serves both, so it cannot state them."""
        if not continuous:
            return _STILL
        return _EVOLVING if self.path == DEFAULT else {key: self.values[key] for key in _STILL}

    def check(self, channels: Channels, max_genes: int) -> None:
        """Refuse stated counts that differ from the channels', and founders past the limit."""
        for key, names in ("num_inputs", channels.inputs), ("num_outputs", channels.outputs):
            if self.values[key] not in (None, len(names)):
                raise self.mistake(
                    key,
                    f"{key} is {self.values[key]}, but the scenario has {len(names)} ({', '.join(names)}). "
                    f"Delete the line, or write {key} = {len(names)}.",
                )
        if self.values["num_hidden"] * (len(channels.inputs) + len(channels.outputs) + 1) > max_genes:
            raise self.mistake(
                "num_hidden",
                f"so many hidden nodes, fully connected, pass the limit of {max_genes} genes. "
                "Use fewer, or raise the brain's setting `max_genes`.",
            )


def read_rules(path: Path, activations: Collection[str], aggregations: Collection[str]) -> Rules:
    """Read a file written for neat-python 0.92 to 2.0, which may name these functions."""
    sections = _sections(path)
    rules = Rules(path, {key: default for keys in KEYS.values() for key, (_, default) in keys.items()}, {})
    for name, keys in KEYS.items():
        header, entries = sections[name]
        for line, key, text in entries:
            earlier = rules.lines.get(key)
            rules.lines[key] = line
            if key in _HOME and key not in keys:
                raise rules.mistake(key, f"{key} belongs in the section [{_HOME[key]}]. Move it there.")
            if key not in keys and re.search("generation|(^|_)n?gens?$", key):
                raise rules.mistake(
                    key,
                    f"{key} is not one of neat-python's keys. Delete the line, and give the number of generations "
                    "with --generations, or as a Stage's `generations`.",
                )
            if key not in keys:
                raise rules.mistake(key, f"{unknown('key', key, keys)} If not, delete the line: it does nothing.")
            if earlier:
                raise rules.mistake(key, f"{key} is already set on line {earlier}. Delete one of the two.")
            try:
                rules.values[key] = keys[key][0](text)
            except ValueError as expected:
                raise rules.mistake(key, f"{key} cannot be {text!r}. It must be {expected}.") from None
        missing = [key for key in keys if rules.values[key] is REQUIRED]
        if name == "NEAT" and not rules.values["no_fitness_termination"]:
            missing += [key for key in ("fitness_criterion", "fitness_threshold") if key not in rules.lines]
        if missing:
            raise EcotopeError(f"{path}, line {header}: this section lacks {', '.join(missing)}. Add `key = value`.")
    _check_functions(rules, "activation", activations)
    _check_functions(rules, "aggregation", aggregations)
    _check_ranges(rules)
    if rules.values["seed"] is not None:
        _log.warning("%s, line %d: this seed is not used; the run's own is (--seed).", path, rules.lines["seed"])
    return rules


def _sections(path: Path) -> dict[str, tuple[int, list[tuple[int, str, str]]]]:
    """Each section's line, and its entries as (line, key, text). Unlike configparser, this keeps the lines."""
    sections: dict[str, tuple[int, list[tuple[int, str, str]]]] = {}
    entries: list[tuple[int, str, str]] | None = None
    key_indent = 0
    for line, whole in enumerate(read_text(path, "NEAT config file", limit=1 << 20).split("\n"), 1):
        text, indent = re.split("[#;]", whole)[0].strip(), len(whole) - len(whole.lstrip())
        if header := re.fullmatch(r"\[(.*)\]", text):
            name, entries = header[1].strip(), []
            if name in sections:
                raise EcotopeError(
                    f"{path}, line {line}: [{name}] already began on line {sections[name][0]}. Join them."
                )
            sections[name] = line, entries
        elif text:
            key, *value = re.split("[=:]", text, maxsplit=1)
            if not value and entries and indent > key_indent:  # the value above goes on
                first, key, start = entries[-1]
                entries[-1] = first, key, f"{start} {text}".strip()
                continue
            key_indent = indent
            if not value or entries is None:
                expected = "a section such as [NEAT]" if entries is None else "`key = value`"
                raise EcotopeError(
                    f"{path}, line {line}: expected {expected}, not {text[:60]!r}. Comments start with #."
                )
            entries.append((line, key.strip().lower(), value[0].strip()))

    if "phenotype" in sections and "NEAT" not in sections:
        raise EcotopeError(
            f"{path}, line {sections['phenotype'][0]}: this is the format of neat-python 0.8 and older, whose keys "
            f"later versions do not read either. Carry its values over to a copy of {DEFAULT}."
        )
    if GENOME not in sections and "IZGenome" in sections:
        raise EcotopeError(
            f"{path}, line {sections['IZGenome'][0]}: [IZGenome] is for spiking networks, which are not supported. "
            f"Replace it with a [{GENOME}] section, as in {DEFAULT}."
        )
    subclasses = [name for name in sections if name.endswith("Genome")]  # the section bears the genome class's name
    if GENOME not in sections and len(subclasses) == 1:
        sections[GENOME] = sections.pop(subclasses[0])
    others = [name for name in sections if name not in KEYS]
    for name in KEYS:
        if name not in sections:
            found = "".join(f" [{other}], on line {sections[other][0]}, is not a known section." for other in others)
            raise EcotopeError(f"{path} has no section [{name}].{found} Add it, as in {DEFAULT}.")
    for name in others:
        _log.warning("%s, line %d: the section [%s] is not used.", path, sections[name][0], name)
    return sections


def _check_functions(rules: Rules, gene: str, known: Collection[str]) -> None:
    default = rules.values[f"{gene}_default"]
    stated = {f"{gene}_default": [] if default == "random" else [default]}
    for key, names in (stated | {f"{gene}_options": rules.values[f"{gene}_options"]}).items():
        for name in names:
            if name not in known:
                raise rules.mistake(key, unknown_function(gene, name, known))


def unknown_function(gene: str, name: str, known: Collection[str]) -> str:
    """Say that there is no such activation or aggregation, and how to supply one."""
    return f"{unknown(gene, name, known)} If it is your own, give the scenario Neat({gene}s={{{name!r}: function}})."


def _check_ranges(rules: Rules) -> None:
    values = rules.values
    for gene in "bias", "response", "weight", "time_constant":
        low, high = f"{gene}_min_value", f"{gene}_max_value"
        if values[low] > values[high]:
            stated = low if low in rules.lines else high
            raise rules.mistake(stated, f"{low} is above {high}: {values[low]:g} and {values[high]:g}. Swap them.")
