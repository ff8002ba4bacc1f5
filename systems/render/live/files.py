"""What the view saves: into one folder, under names of its own choosing, and never over a file."""

import itertools
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from ....ecs import EcotopeError


class Files:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self._named, self._folder = Path(folder), Path(folder).expanduser().absolute()

    def write(self, stem: str, suffix: str, write: Callable[[Path], object]) -> tuple[Path, object]:
        """`write` replaces an empty file, or with no suffix fills an empty folder. Gives the path and its result."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._claim(stem, suffix)
        except OSError as error:
            raise EcotopeError(f"cannot write in {self._named}: {error.strerror}.") from None
        try:
            return self._named / path.name, write(path)
        except BaseException:
            if suffix:
                path.unlink(missing_ok=True)
            elif path.is_dir() and not any(path.iterdir()):
                path.rmdir()
            raise

    def genomes(self, kind: str) -> dict[str, Path]:
        """The saved creatures of a kind, by name, from this time or an earlier one."""
        files = sorted(self._folder.glob(f"{kind}-*.json"))
        return {file.stem: file for file in files if re.fullmatch(rf"{kind}(-\d+)+", file.stem)}

    def _claim(self, stem: str, suffix: str) -> Path:
        for number in itertools.count(1):
            path = self._folder / (stem + f"-{number}" * (number > 1) + suffix)
            try:
                path.touch(exist_ok=False) if suffix else path.mkdir()
                return path
            except FileExistsError:
                continue
        raise AssertionError
