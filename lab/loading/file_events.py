"""Hearing of each file that is opened: through Python, or through pyarrow, whose C++ raises no audit event."""

import functools
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

Listener = Callable[[str, str, FrameType], None]
"""Takes "read", "write" or "run", the path as it was given, and the frame that gave it."""

_ARROW_READERS = {
    "pyarrow": ("OSFile", "input_stream", "memory_map"),
    "pyarrow.csv": ("open_csv", "read_csv"),
    "pyarrow.dataset": ("dataset", "parquet_dataset"),
    "pyarrow.feather": ("read_feather", "read_table"),
    "pyarrow.ipc": ("RecordBatchFileReader", "RecordBatchStreamReader"),
    "pyarrow.json": ("open_json", "read_json"),
    "pyarrow.orc": ("ORCFile", "read_table"),
    "pyarrow.parquet": ("ParquetDataset", "ParquetFile", "read_table"),
}
_SOURCE_KEYWORDS = ("source", "input_file", "path", "path_or_paths", "metadata_path")
_listeners: list[Listener] = []
_wrapped: set[str] = set()


def listen(listener: Listener) -> None:
    """From now on, in place of any earlier listener. An import finder must pass its specs to `reporting_reads`."""
    if not _listeners:
        sys.addaudithook(_audit)
    _listeners[:] = [listener]
    for name in _ARROW_READERS.keys() & sys.modules.keys():
        _wrap_readers(sys.modules[name])


def reporting_reads(spec: ModuleSpec) -> ModuleSpec:
    """Makes a module of pyarrow's report its reads, once it has been imported."""
    if spec.name in _ARROW_READERS and spec.loader:
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            _wrap_readers(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
    return spec


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
        writes = arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
        _tell("write" if writes else "read", os.fsdecode(arguments[0]))
    elif event == "sqlite3.connect" and os.path.isfile(arguments[0]):
        _tell("read", os.fsdecode(arguments[0]))
    elif event == "exec" and not getattr(arguments[0], "co_filename", "<").startswith("<"):
        _tell("run", arguments[0].co_filename)


def _tell(action: str, path: str) -> None:
    if frame := sys._getframe(1).f_back:
        for listener in _listeners:
            listener(action, path, frame)


def _wrap_readers(module: ModuleType) -> None:
    if module.__name__ not in _wrapped:
        _wrapped.add(module.__name__)
        for name in vars(module).keys() & _ARROW_READERS[module.__name__]:
            reader = getattr(module, name)
            if not isinstance(reader, type):
                setattr(module, name, _reporting(reader, 0))
            elif reader.__module__ == "pyarrow.lib":  # compiled, so it cannot be changed
                setattr(module, name, type(name, (reader,), {"__init__": _reporting(lambda *_, **__: None, 1)}))
            else:
                reader.__init__ = _reporting(reader.__init__, 1)  # type: ignore[misc]


def _reporting(reader: Callable[..., Any], position: int) -> Callable[..., Any]:
    @functools.wraps(reader)
    def report(*arguments: Any, **options: Any) -> Any:
        source, *others = *arguments[position:], *filter(None, map(options.get, _SOURCE_KEYWORDS)), None
        writes = options.get("mode", others and others[0]) in ("w", "wb", "a", "ab")
        for given in source if isinstance(source, list | tuple) else [source]:
            if isinstance(given, str | os.PathLike):
                path = os.path.expanduser(os.fspath(given).removeprefix("file://"))
                for file in sorted(Path(path).rglob("[!.]*")) if os.path.isdir(path) else [path]:
                    _tell("write" if writes else "read", str(file))
        return reader(*arguments, **options)

    return report
