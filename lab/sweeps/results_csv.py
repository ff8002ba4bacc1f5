"""A sweep's results as one tidy CSV table: a row for each run, a column for each setting and measure."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..store.folder import as_text


def as_csv(runs: Sequence[dict[str, Any]]) -> bytes:
    which = [*["row"] * ("row" in runs[0]), "replicate", "seed"]
    before, after = ["run", *which, *runs[0]["settings"]], ["status", "digest", "error"]
    measures = list(dict.fromkeys(name for run in runs for name in run["measures"]))
    text = io.StringIO()
    writer = csv.writer(text)
    names = [f"measure.{name}" if name in (*before, *after) else name for name in measures]
    writer.writerow(map(_cell, [*before, *names, *after]))
    for run in runs:
        status = "finished" if run["digest"] else "failed" if run["error"] else "waiting"
        where = [int(Path(run["run"]).name), *map(run.get, which), *run["settings"].values()]
        error = run["error"] and " ".join(run["error"].split())
        writer.writerow(map(_cell, [*where, *map(run["measures"].get, measures), status, run["digest"], error]))
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")  # Excel needs the mark


def _cell(value: Any) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    if isinstance(value, bool):
        return str(value).upper()  # the spelling that pandas, R and spreadsheets all read
    return "" if value is None else as_text(value)
