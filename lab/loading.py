"""Running a user's scenario file afresh, and noting every file that it depends on."""

import ast
import contextlib
import functools
import importlib.util
import linecache
import os
import site
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ..ecs import EcotopeError, Scenario, read_text
from ..ecs.errors import at_line

_MAIN = "__scenario__"
_OWN_BUSINESS = ("importlib._bootstrap", "_frozen_importlib", "ecotope.ecs.compiler", "numba")  # they read caches
_LOCK = threading.RLock()  # loading changes the process's modules and working folder
_users_code: set[str] = set()


def load_file(file: Path) -> tuple[Scenario, dict[Path, bytes]]:
    """A file's `scenario`, and the contents of the file itself and of all that it imports or reads."""
    read_text(file, "scenario file")
    with _LOCK:
        importer = _Importer(file)
        try:
            with importer.loading():
                module = importlib.import_module(_MAIN)
                scenario = getattr(module, "scenario", None)
                if not isinstance(scenario, Scenario):
                    has = "has none" if scenario is None else f"has a {type(scenario).__name__} there"
                    raise EcotopeError(f"{file} must end with `scenario = Scenario(...)`, and {has}.")
                scenario = _anchored(scenario, importer)
        except (Exception, SystemExit) as error:
            raise EcotopeError(blame(error) or str(error)) from error
        importer.add_late_imports()
        return scenario, importer.files


def blame(error: BaseException) -> str | None:
    """The error as a message that points at the last line of a loaded file that it passed through, if it did."""
    if isinstance(error, SyntaxError) and error.filename in _users_code:
        return at_line(error.filename, error.lineno or 1, f"{type(error).__name__}: {error.msg}")
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    place = next((place for place in reversed(places) if place[0] in _users_code), None)
    if place is None:
        return None
    if not isinstance(error, EcotopeError):
        return at_line(*place, f"{type(error).__name__}: {error}")
    return str(error) if any(f"{file}, line" in str(error) for file in _users_code) else at_line(*place, str(error))


def path_settings(scenario: Scenario) -> dict[str, Path]:
    """The settings that hold a Path."""
    keys = (key.partition(".") for key in scenario.settings.flat())
    values = {f"{group}.{name}": getattr(scenario.settings[group], name) for group, _, name in keys}
    return {key: value for key, value in values.items() if isinstance(value, Path)}


def _anchored(scenario: Scenario, importer: "_Importer") -> Scenario:
    """Files that are only named so far will be read later, from another working folder."""

    def anchor(file: Any) -> Any:
        if not (isinstance(file, str | Path) and Path(file).is_file()):
            return file
        importer.add(file)
        return Path(file).absolute()

    champions = {role: {n: anchor(c) for n, c in named.items()} for role, named in scenario.champions.items()}
    if champions != scenario.champions:
        scenario = scenario.extend(champions=champions)
    return scenario.set({key: anchor(path) for key, path in path_settings(scenario).items()})


class _FreshLoader(SourceFileLoader):
    """Compiles the source every time: a .pyc can miss an edit made within the same second."""

    files: dict[Path, bytes]

    def get_code(self, fullname: str) -> CodeType:
        source = self.files[Path(self.path)] = self.get_data(self.path)
        _users_code.add(self.path)
        linecache.cache.pop(self.path, None)
        return compile(source, self.path, "exec", dont_inherit=True)


class _Importer:
    """Finds the modules beside one scenario file."""

    current: "_Importer | None" = None

    def __init__(self, main: Path) -> None:
        self.main, self.folder = main, main.parent
        self.files: dict[Path, bytes] = {}
        self._modules: set[str] = set()
        self._opened: list[str] | None = None

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if path is not None and name.partition(".")[0] not in self._modules:
            return None
        if file := self.main if name == _MAIN else self._file_of(name):
            loader = _FreshLoader(name, str(file))
            loader.files = self.files
            self._modules.add(name)
            return importlib.util.spec_from_file_location(name, file, loader=loader)
        folder = self.folder.joinpath(*name.split("."))
        if folder.is_dir() and (path or not (name in sys.stdlib_module_names or _is_installed(name))):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            self._modules.add(name)
            return spec
        return None

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Files beside the scenario come first while it loads, and last afterwards, so that they shadow no library."""
        _listen_for_opens()
        self._forget_modules()
        _Importer.current, self._opened, known, paths = self, [], set(sys.modules), list(sys.path)
        sys.meta_path.insert(0, self)
        try:
            with contextlib.chdir(self.folder):
                yield
        finally:
            opened, self._opened = self._opened, None
            sys.meta_path.remove(self)
            sys.meta_path.append(self)
        for file in opened:
            self.add(file)
        added = tuple(os.path.abspath(self.folder / entry) for entry in sys.path if entry not in paths)
        for name in sys.modules.keys() - known:  # those of folders that the file put on sys.path itself
            file = os.path.abspath(self.folder / (getattr(sys.modules[name], "__file__", None) or ""))
            if file.startswith(added) and self.add(file):
                self._modules.add(name)
        sys.path[:] = [*paths, *(entry for entry in sys.path if entry not in paths and not _is_users(entry))]

    def add(self, file: str | Path) -> bool:
        path = Path(os.path.abspath(file))
        if wanted := path.is_file() and _is_users(path):
            self.files[path] = self.files.get(path) or path.read_bytes()
        return wanted

    def note_open(self, file: Any, flags: int, frame: FrameType | None) -> None:
        """Keep a file that is read on behalf of the user's top-level code, and not of a library being imported."""
        if self._opened is None or not isinstance(file, str | os.PathLike) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        while frame and frame.f_code.co_name != "<module>":
            if frame.f_globals.get("__name__", "").startswith(_OWN_BUSINESS):
                return
            frame = frame.f_back
        if frame and frame.f_code.co_filename in _users_code:
            self._opened.append(os.path.abspath(file))

    def add_late_imports(self) -> None:
        """Add the modules that functions will import when they run."""
        pending = [file for file in self.files if file.suffix.lower() == ".py"]
        while pending:
            with contextlib.suppress(SyntaxError):  # it is reported if the module is ever imported
                for name in _imported_names(self.files[pending.pop()]):
                    if (file := self._file_of(name)) and file not in self.files and self.add(file):
                        pending.append(file)

    def _file_of(self, name: str) -> Path | None:
        base = self.folder.joinpath(*name.split("."))
        files = (base / "__init__.py", base.with_name(f"{base.name}.py"))
        return next((file for file in files if file != self.main and file.is_file()), None)

    def _forget_modules(self) -> None:
        """Drop those of the previous scenario, and any of this folder that were imported in the ordinary way."""
        stale = set()
        if previous := _Importer.current:
            stale |= previous._modules
            if previous in sys.meta_path:
                sys.meta_path.remove(previous)
        for name in sys.modules.keys() & {entry.stem for entry in self.folder.iterdir()} - {"__main__"}:
            if (file := self._file_of(name)) and getattr(sys.modules[name], "__file__", None) == str(file):
                stale.add(name)
        for name in [name for name in sys.modules if name in stale or name.partition(".")[0] in stale]:
            del sys.modules[name]


def _imported_names(source: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))


def _is_installed(name: str) -> bool:
    spec = PathFinder.find_spec(name)
    return bool(spec and spec.origin)


def _is_users(path: str | Path) -> bool:
    """Whether a file belongs to neither Python, an installed package, ecotope nor the system."""
    ours = [module.__path__[0] for name, module in list(sys.modules.items()) if _is_our_package(name, module)]
    others = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages(), "/proc", "/sys"]
    return not any(Path(path).is_relative_to(folder) for folder in (*ours, *others))


def _is_our_package(name: str, module: Any) -> bool:
    return name.startswith("ecotope.") and hasattr(module, "__path__")


@functools.cache
def _listen_for_opens() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _Importer.current:
            _Importer.current.note_open(arguments[0], arguments[2], sys._getframe(1))

    sys.addaudithook(hook)
