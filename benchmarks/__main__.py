"""`python -m benchmarks [PART ...]` prints the rows behind docs/reference/performance.md. Run it on an idle machine."""

import argparse
import importlib

from .harness import HEAD

PARTS = [
    "models",
    "grid",
    "neuroevolution",
    "crowds",
    "interfaces",
    "rendering",
    "live",
    "commands",
    "operations",
    "awkward",
    "verbs",
    "gallery",
    "sex",
    "snapshots",
    "idioms",
    "control",
    "foragers",
    "water_world",
    "networks",
    "plain_rules",
    "overheads",
    "released",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    print(HEAD)
    for part in parts:
        for row in importlib.import_module(f"{__package__}.{part}").rows():
            print(row, flush=True)
