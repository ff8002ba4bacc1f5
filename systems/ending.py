"""When an arena is over."""

from ..ecs import Arena, Kind, setting, settings, system


@settings
class Ending:
    on_extinction: bool = setting(True, doc="the arena stops when a kind that it watches is gone")


@system
def stop_when_gone(watched: Kind, arena: Arena, ending: Ending) -> None:
    """Bind `watched` to a kind with `using`."""
    if ending.on_extinction and len(watched) == 0:
        arena.stop()
