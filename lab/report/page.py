"""One HTML file with no script and no request to anywhere."""

import warnings
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style

from ...ecs import EcotopeError
from ..store.folder import PathLike, absolute, as_text, write
from . import run_page, sweep_page, training_page
from .blocks import PageContents
from .sources import Source, opened

REPORT = "report.html"

_CONTENTS: dict[str, Callable[[Any], PageContents]] = {
    "train": training_page.contents_of,
    "run": run_page.contents_of,
    "sweep": sweep_page.contents_of,
}


def write_report(folder: Source, file: PathLike | None = None) -> Path:
    """Write the page of a training, a recorded run or a sweep, finished or not: by default, `report.html` in it."""
    record = opened(folder)
    path = record.folder / REPORT if file is None else absolute(file)
    if path.suffix.lower() not in (".html", ".htm"):
        raise EcotopeError(f"a report is a web page, so the name {path.name!r} must end in .html.")
    with matplotlib.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        try:
            contents = _CONTENTS[record.command](record)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise EcotopeError(
                f"the history or the results in {record.folder} are not as ecotope writes them ({error!r}). "
                "If they were edited, restore them from a copy."
            ) from error
    varied = {name: ", ".join(map(as_text, values)) for name, values in getattr(record, "vary", {}).items()}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).render(
        record=record,
        page=contents,
        settings={name: as_text(value) for name, value in record.settings.items()} | varied,
        varied=varied,
        digest=(getattr(record, "result", None) or {}).get("digest"),
    )
    write(path, page.encode(errors="replace"))
    return path
