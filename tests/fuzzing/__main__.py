import argparse
import contextlib
import io
import os
import sys
import tempfile
from collections import Counter

from .compare import fuzz

parser = argparse.ArgumentParser(description="Compare random rules with plain Python, and print those that differ.")
parser.add_argument("--rules", type=int, default=5000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--shrink", action=argparse.BooleanOptionalAction, default=True)
options, tally = parser.parse_args(), Counter()
with tempfile.TemporaryDirectory() as cache, contextlib.redirect_stderr(io.StringIO()):
    os.environ["ECOTOPE_CACHE"] = cache
    for finding in fuzz(options.seed, options.rules, tally, shrink=options.shrink):
        tally["findings"] += 1
        print(f"After {tally['rules']} rules:\n{finding}", flush=True)
print(dict(tally))
sys.exit(tally["findings"] > 0)
