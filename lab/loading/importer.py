"""Importing a user's modules afresh, and knowing which they are."""

import contextlib
import importlib.util
import linecache
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .file_events import reporting_reads
from .user_code import imported_names, is_users, is_users_module, top_package, users_code

MAIN = "__scenario__"

_read_on_import: dict[str, dict[Path, bytes]] = {}  # by the packages that stay imported between loads


class _FreshLoader(SourceFileLoader):
    """Compiles the source every time: a .pyc can miss an edit made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        source = users_code[self.path] = self.get_data(self.path)
        linecache.cache.pop(self.path, None)
        return compile(source, self.path, "exec", dont_inherit=True)


class Importer:
    """Serves one scenario file. Its own modules lie beside it, or in folders that it puts on `sys.path`.

    The user's other modules, such as an editable install, stay where they are, and are imported again once edited.
    """

    _current: "Importer | None" = None

    def __init__(self, main: Path, note_late: Callable[[str, Path, bool], None]) -> None:
        """`note_late` is told of a module that is imported after loading, and that no import statement names."""
        self.main, self.folder, self._note_late = main, main.parent, note_late
        self.own: dict[str, Path] = {}
        self.others: dict[str, Path] = {}
        self.libraries: set[str] = set()
        self._served: dict[str, ModuleSpec] = {}
        self._own_tops: set[str] = set()
        self._unnamed: set[str] = set()  # only importing these again shows that they are used
        self._paths: list[str] | None = None  # `sys.path` before loading, while that lasts
        self._added: list[str] = []

    @classmethod
    def is_loading(cls) -> bool:
        return cls._current is not None and cls._current._paths is not None

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        """Once loaded, its own modules give way to libraries, and to all when other code than the user's asks."""
        spec, wanted = self._ordinary(name, path, target), self._paths is not None or _asked_by_user()
        may_replace = self._paths is not None or spec is None or (wanted and is_users_module(name, spec))
        if path is None and may_replace and (own := self._own_spec(name, spec)):
            spec = own
            self._own_tops.add(name)
        elif path is None and spec and self._lies_in_added(name, spec):
            self._own_tops.add(name)
        is_own = top_package(name) in self._own_tops
        if spec is None or not (is_own or (wanted and is_users_module(name, spec))):
            return spec and reporting_reads(spec)
        if type(spec.loader) is SourceFileLoader:
            spec.loader = _FreshLoader(name, os.path.abspath(str(spec.origin)))
        self._served[name] = spec
        if self._paths is None and spec.has_location and name not in self.own | self.others:
            self._unnamed.add(name)
            self._note_late(name, _file(spec), is_own)
        return spec

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        self._forget_stale_modules()
        importlib.invalidate_caches()  # a relative entry of `sys.path` would go on meaning an earlier folder
        Importer._current, self._paths = self, (paths := list(sys.path))
        sys.meta_path.insert(0, self)
        try:
            with contextlib.chdir(self.folder):
                yield
        finally:
            self._added, self._paths = self._added_folders(), None
            kept = (entry for entry in sys.path if entry not in paths and not is_users(self.folder / entry))
            sys.path[:] = [*paths, *kept]

    def survey(self, also: Iterable[str] = ()) -> None:
        """Fill in `own`, `others` and `libraries`: what has been imported, and what functions will import."""
        self._follow([MAIN])
        self._unnamed |= self._served.keys() - self.own.keys() - self.others.keys()
        modules = (sys.modules[name] for name in self._served if name in sys.modules)
        held = (value for module in modules for value in vars(module).values() if isinstance(value, ModuleType))
        self._follow([*self._served, *(module.__name__ for module in held), *also])

    def data_of_others(self, module: str | None = None) -> dict[Path, bytes]:
        """What one such module's package has read as it was imported, to add to; or what all that are in use have."""
        if module:
            return {} if top_package(module) in self._own_tops else _read_on_import.setdefault(top_package(module), {})
        return {file: data for name in self.others for file, data in _read_on_import.get(top_package(name), {}).items()}

    def _follow(self, names: list[str]) -> None:
        specs: dict[str, ModuleSpec | None] = {}
        for name in names:  # it grows
            if name not in specs and (spec := self._would_import(name, specs)):
                if top_package(name) not in self._own_tops and not is_users_module(name, spec):
                    self.libraries.add(top_package(name))
                    specs[name] = None
                elif spec.has_location and (file := _file(spec)).is_file():
                    (self.own if top_package(name) in self._own_tops else self.others)[name] = file
                    if file.suffix.lower() == ".py":
                        package = name if spec.submodule_search_locations is not None else name.rpartition(".")[0]
                        names += imported_names(file.read_bytes(), package)

    def _would_import(self, name: str, specs: dict[str, ModuleSpec | None]) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        spec = self._served.get(name) or getattr(sys.modules.get(name), "__spec__", None)
        if spec is None and parent:
            package = specs[parent] if parent in specs else self._would_import(parent, specs)
            if package and package.submodule_search_locations:
                spec = PathFinder.find_spec(last, list(package.submodule_search_locations))
        elif spec is None:
            spec = self._ordinary(name, None)
            if (spec is None or is_users_module(name, spec)) and (own := self._own_spec(name, spec)):
                spec = own
                self._own_tops.add(name)
        specs[name] = spec
        return spec

    def _ordinary(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        finders = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        return next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)

    def _own_spec(self, name: str, ordinary: ModuleSpec | None) -> ModuleSpec | None:
        if name == MAIN:
            return importlib.util.spec_from_file_location(name, self.main, loader=_FreshLoader(name, str(self.main)))
        spec = PathFinder.find_spec(name, [str(self.folder), *self._added])
        if spec is None or spec.origin == str(self.main):
            return None
        if spec.has_location:
            return spec
        bare = ModuleSpec(name, None, is_package=True)  # a mere folder, which shadows nothing
        bare.submodule_search_locations = list(spec.submodule_search_locations or ())
        return None if name in sys.stdlib_module_names or (ordinary and ordinary.origin) else bare

    def _added_folders(self) -> list[str]:
        entries = (entry for entry in sys.path if self._paths is not None and entry not in self._paths)
        return [folder for entry in entries if is_users(folder := os.path.abspath(self.folder / entry))]

    def _lies_in_added(self, name: str, spec: ModuleSpec) -> bool:
        places = spec.submodule_search_locations or [str(spec.origin)]
        folders = {os.path.dirname(os.path.abspath(place)) for place in places}
        return not folders.isdisjoint(self._added_folders()) and is_users_module(name, spec)

    def _forget_stale_modules(self) -> None:
        """The previous scenario's, any of the user's that are named like a file here, and the edited."""
        if previous := Importer._current:
            _forget(previous._own_tops | set(map(top_package, previous._unnamed)))
            if previous in sys.meta_path:
                sys.meta_path.remove(previous)
        namesakes = sys.modules.keys() & {entry.stem for entry in self.folder.iterdir()}
        specs = {name: getattr(sys.modules[name], "__spec__", None) for name in namesakes}
        _forget({name for name, spec in specs.items() if is_users_module(name, spec) and self._own_spec(name, spec)})
        trial = Importer(self.main, self._note_late)
        trial._follow([MAIN])
        imported = [file for name, file in trial.others.items() if name in sys.modules]
        if any(map(_is_edited, imported)) or any(_now(file) != data for file, data in trial.data_of_others().items()):
            _forget(set(map(top_package, trial.others)))


def _is_edited(file: Path) -> bool:
    if str(file) in users_code:
        return _now(file) != users_code[str(file)]
    now = logging.makeLogRecord({})  # it knows when `logging` was imported, which is about when Python started
    return file.stat().st_mtime > now.created - now.relativeCreated / 1000


def _now(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _forget(packages: set[str]) -> None:
    for name in [name for name in sys.modules if top_package(name) in packages]:
        del sys.modules[name]
        _read_on_import.pop(name, None)


def _asked_by_user() -> bool:
    frame: Any = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename in users_code


def _file(spec: ModuleSpec) -> Path:
    return Path(os.path.abspath(str(spec.origin)))
