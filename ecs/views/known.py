"""The views that plain Python has made. Each place has one, so that `is` works, and it is seldom made again."""

from typing import Any
from weakref import WeakValueDictionary

MOST = 2**17  # some 80 MB

Key = tuple[Any, int, int]


class _Known(dict[Key, Any]):
    """By class, arena and address. Those three decide all that a view holds, so none is ever stale."""

    def __init__(self) -> None:
        self._still_held: WeakValueDictionary[Key, Any] = WeakValueDictionary()

    def __missing__(self, key: Key) -> Any:
        if len(self) >= MOST:
            self.let_go()
        view = self._still_held.get(key)
        if view is None:
            view = key[0](key[1], key[2])
        self[key] = view
        return view

    def let_go(self) -> None:
        """Keep each view only for as long as something else holds it. Any thread may call this at any time."""
        for key, view in self.copy().items():
            self._still_held[key] = view
            self.pop(key, None)


known = _Known()
